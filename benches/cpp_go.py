"""Fit and predict through the C++ and Go bindings, each beside C in the same process.

A timer takes a folder that holds x, y and model, and parameters. For each line
"name rows calls runs" of its input, it prints C's seconds a call and then its own.
LightGBM has no Go package, and C++ calls its C interface, which `train` and `score` time.
"""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from . import synthetic
from .gboost import Data, Model
from .harness import ROOT, Options, Report, Results, check, times

PARAMS = "loss=log_loss max_depth=6 min_samples_leaf=20 tree_method=hist"
SCORED_MODEL_ROWS = 10_000
# Language: its compiler, and a shell command that builds its timer as $1.
BUILDS = {
    "C++": (
        "c++",
        'c++ -O2 cpp_binding.cpp -o "$1" $(pkg-config --cflags --libs gboost)',
    ),
    "Go": (
        "go",
        'CC=cc CGO_CPPFLAGS=$(pkg-config --cflags gboost) go -C go_binding build -o "$1"',
    ),
}

# Name, rows, calls in a run, runs.
Task = tuple[str, int, int, int]


def _output(*command: object, given: str = "") -> str:
    words = [str(word) for word in command]
    return subprocess.check_output(words, input=given, text=True, cwd=ROOT / "benches")


def _with_prefix(home: Path) -> list[object]:
    """Finds $GBOOST_PREFIX, or else installs the release build."""
    prefix = os.environ.get("GBOOST_PREFIX")
    if prefix is None:
        prefix = str(home / "prefix")
        _output("make", "-C", ROOT, "install-library", f"PREFIX={prefix}")
    return [ROOT / "tests/with-prefix.sh", prefix]


def _write_problem(folder: Path, rows: int, options: Options) -> None:
    table = synthetic.dense(options.seed, rows, 28).train
    x, y = table.x.astype(np.float64), table.label.astype(np.float64)
    x.tofile(folder / "x")
    y.tofile(folder / "y")
    part = slice(SCORED_MODEL_ROWS)
    model = Model.create(PARAMS).fit(Data(x[part], label=y[part]))
    (folder / "model").write_bytes(model.export("gboost"))


def _report(language: str, tasks: list[Task], seconds: list[list[float]]) -> None:
    title = f"{language}: microseconds, for 100 trees of depth 6 on 28 columns"
    report = Report(title, ["call   ", "rows  ", f"{'C':10}", f"{language:10}", "cost"])
    large = max(rows for _, rows, _, _ in tasks)
    costs = {}
    for (name, rows, _, _), (c, bound) in zip(tasks, seconds):
        rows = 1 if name == "row" else rows
        costs[name, rows] = bound / c
        report.row(name, rows, f"{1e6 * c:.6g}", f"{1e6 * bound:.6g}", times(bound / c))
    worst = max(costs["fit", large], costs["predict", large])
    check("Large calls, worst time over C's", worst, high=1.1)
    check("One row, time over C's", costs["row", 1], high=1.5)


def run(options: Options) -> Results:
    large, runs = options.rows(100_000), options.repeats
    tasks = [
        ("fit", min(150, large), 1, 4 * runs),
        ("fit", large, 1, runs),
        ("row", min(1000, large), 5000, 20 * runs),
        ("predict", min(100, large), 100, 10 * runs),
        ("predict", large, 1, 10 * runs),
    ]
    lines = "".join(" ".join(map(str, task)) + "\n" for task in tasks)
    params = f"{PARAMS} n_jobs={options.threads}"
    with_prefix = _with_prefix(options.out.resolve() / "cpp_go")
    seconds = {}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        _write_problem(folder, large, options)
        for language, (compiler, build) in BUILDS.items():
            if not shutil.which(compiler):
                print(f"skipped {language}: no {compiler}")
                continue
            timer = folder / f"timer-{compiler}"
            _output(*with_prefix, "sh", "-c", build, "sh", timer)
            printed = _output(*with_prefix, timer, folder, params, given=lines)
            pairs = (line.split() for line in printed.splitlines())
            seconds[language] = [[float(word) for word in pair] for pair in pairs]
            _report(language, tasks, seconds[language])
    return {"tasks": tasks, "seconds": seconds}
