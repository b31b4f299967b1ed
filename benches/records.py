"""A record with text fields, beside the same row given as codes."""

import subprocess
import tempfile
from pathlib import Path

from .gboost import library_path
from .harness import ROOT, Options, Report, Results, check, times

# Trees, and their depth.
MODELS = [(100, 3), (100, 6), (500, 6)]


def run(options: Options) -> Results:
    title = "Microseconds for one row with 8 text fields among 14"
    headings = ["trees", "depth", "codes ", "C     ", "ratio", "C++   ", "ratio"]
    report, seconds = Report(title, headings), {}
    with tempfile.TemporaryDirectory() as name:
        # The program asks for the library by its SONAME.
        timer, library = Path(name) / "timer", Path(name) / "libgboost.so.0"
        library.symlink_to(library_path().resolve())
        sources = [ROOT / "benches/records.cpp", f"-I{ROOT}/include", library]
        flags = ["-O2", "-o", timer, f"-Wl,-rpath,{name}"]
        subprocess.check_call(["c++", *map(str, sources + flags)])
        for trees, depth in MODELS:
            params = f"n_estimators={trees} max_depth={depth} tree_method=hist"
            printed = subprocess.check_output([timer, f"{params} n_jobs=1"])
            codes, c, cpp = seconds[params] = [float(word) for word in printed.split()]
            micros = [f"{1e6 * time:.3f}" for time in (codes, c, cpp)]
            ratios = times(c / codes), times(cpp / codes)
            report.row(trees, depth, *micros[:2], ratios[0], micros[2], ratios[1])
    worst = max(max(c, cpp) / codes for codes, c, cpp in seconds.values())
    check("A record, worst time over its codes'", worst, high=2)
    return {"seconds": seconds}
