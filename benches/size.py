"""The size of the stripped library, and the libraries that it needs."""

import re
import subprocess
import tempfile
from pathlib import Path

from .gboost import library_path
from .harness import Options, Results, check

C_RUNTIME = re.compile(r"(lib(c|m|dl|pthread|rt|gcc_s)|ld-linux[\w-]*)\.so\.\d+")


def run(options: Options) -> Results:
    with tempfile.TemporaryDirectory() as name:
        stripped = Path(name) / "stripped"
        subprocess.check_call(["strip", "-o", stripped, library_path()])
        size = stripped.stat().st_size
    headers = subprocess.check_output(["objdump", "-p", library_path()], text=True)
    needed = re.findall(r"NEEDED\s+(\S+)", headers)
    print(f"\nThe library needs {', '.join(needed)}")
    others = [name for name in needed if not C_RUNTIME.fullmatch(name)]
    check("Libraries beyond the C runtime", len(others), high=0)
    check("Stripped megabytes", size / 1e6, high=6)
    return {"bytes": size, "needed": needed}
