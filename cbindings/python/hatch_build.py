"""Puts libgboost into the wheel, with declarations that cffi takes from gboost.h."""

import ctypes
import filecmp
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from cffi import FFI
from hatchling.builders.hooks.plugin.interface import BuildHookInterface

HERE = Path(__file__).resolve().parent
# A source archive carries the crate inside it.
TREE = HERE / "library" if (HERE / "library").is_dir() else HERE.parent.parent
MANIFEST = TREE / "Cargo.toml"
NAME = {"win32": "gboost.dll", "darwin": "libgboost.dylib"}.get(
    sys.platform, "libgboost.so"
)
FOLDER = "bin" if sys.platform == "win32" else "lib"


def candidate_folders() -> Iterator[tuple[Path, Path]]:
    """Folders of the library and of its header, in order of preference."""
    if prefix := os.environ.get("GBOOST_PREFIX"):
        yield Path(prefix, FOLDER), Path(prefix, "include")
        return
    yield TREE / FOLDER, TREE / "include"
    if MANIFEST.is_file() and (cargo := shutil.which("cargo")):
        build = [cargo, "build", "--release", "--locked", "--target-dir", "target"]
        subprocess.run(build, cwd=TREE, check=True)
    yield TREE / "target/release", TREE / "include"
    if shutil.which("pkg-config"):
        library, header = (
            subprocess.getoutput(f"pkg-config --variable={name} gboost")
            for name in ("libdir", "includedir")
        )
        yield Path(library), Path(header)


def locate() -> tuple[Path, Path]:
    own_header = TREE / "include/gboost.h"
    for libraries, headers in candidate_folders():
        library, header = libraries / NAME, headers / "gboost.h"
        if not (library.is_file() and header.is_file()):
            continue
        # Another version may lack calls that the package makes.
        if not own_header.is_file() or filecmp.cmp(header, own_header, shallow=False):
            return library.resolve(), header
    raise FileNotFoundError(
        f"no {NAME} of this version was found: install Cargo (https://rustup.rs) to "
        f"build it, or set GBOOST_PREFIX to a folder with {FOLDER}/{NAME} and "
        "include/gboost.h"
    )


def library_version() -> str:
    if MANIFEST.is_file():
        manifest = tomllib.loads(MANIFEST.read_text(encoding="utf-8"))
        return str(manifest["workspace"]["package"]["version"])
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
        # Every system loads a library by its path, whatever the ending.
        files[str(library)] = "gboost/libgboost.so"
        for notice in (TREE / "LICENSE", TREE / "THIRD-PARTY"):
            if notice.is_file():
                build_data["extra_metadata"][str(notice)] = notice.name
        platform = re.sub(r"\W", "_", sysconfig.get_platform())
        build_data.update(pure_python=False, tag=f"py3-none-{platform}")

    def finalize(self, version: str, build_data: dict[str, Any], path: str) -> None:
        self.scratch.cleanup()
