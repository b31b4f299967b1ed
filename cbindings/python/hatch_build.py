"""Puts libgboost into the wheel, with declarations that cffi takes from gboost.h."""

import ctypes
import os
import re
import shutil
import subprocess
import sysconfig
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from cffi import FFI
from hatchling.builders.hooks.plugin.interface import BuildHookInterface

TREE = Path(__file__).resolve().parent.parent.parent


def candidate_folders() -> Iterator[tuple[Path, Path]]:
    """Folders of the library and of its header, in order of preference."""
    if prefix := os.environ.get("GBOOST_PREFIX"):
        yield Path(prefix, "lib"), Path(prefix, "include")
        return
    yield TREE / "lib", TREE / "include"
    yield TREE / "target/release", TREE / "include"
    if shutil.which("pkg-config"):
        library, header = (
            subprocess.getoutput(f"pkg-config --variable={name} gboost")
            for name in ("libdir", "includedir")
        )
        yield Path(library), Path(header)


def locate() -> tuple[Path, Path]:
    for libraries, headers in candidate_folders():
        library, header = libraries / "libgboost.so", headers / "gboost.h"
        if library.is_file() and header.is_file():
            return library.resolve(), header
    raise FileNotFoundError(
        "libgboost.so was not found: run `make` at the top of the checkout, or set "
        "GBOOST_PREFIX to a folder with lib/libgboost.so and include/gboost.h"
    )


def library_version() -> str:
    version = ctypes.CDLL(str(locate()[0])).gb_version
    version.restype = ctypes.c_char_p
    return str(version().decode())


def declarations(header: str) -> str:
    """cffi has no preprocessor, and takes only definitions of numbers."""
    header = re.sub(r"#ifdef __cplusplus.*?#endif", "", header, flags=re.DOTALL)
    return re.sub(r"^#(?!define GB_).*", "", header, flags=re.MULTILINE)


class CarryLibrary(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        library, header = locate()
        self.scratch = tempfile.TemporaryDirectory()
        module = str(Path(self.scratch.name, "_header.py"))
        ffi = FFI()
        ffi.cdef(declarations(header.read_text(encoding="utf-8")))
        ffi.set_source("gboost._header", None)
        ffi.emit_python_code(module)

        files = build_data["force_include"]
        files[module] = "gboost/_header.py"
        files[str(library)] = "gboost/libgboost.so"
        for notice in (TREE / "LICENSE", TREE / "THIRD-PARTY"):
            if notice.is_file():
                build_data["extra_metadata"][str(notice)] = notice.name
        platform = re.sub(r"\W", "_", sysconfig.get_platform())
        build_data.update(pure_python=False, tag=f"py3-none-{platform}")

    def finalize(self, version: str, build_data: dict[str, Any], path: str) -> None:
        self.scratch.cleanup()
