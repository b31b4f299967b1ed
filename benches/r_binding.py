"""Fit and predict through the R package, beside C and R's LightGBM."""

import os
import shutil
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from . import synthetic
from .gboost import RAW, Array, Data, Model
from .harness import ROOT, Options, Report, Results, best_seconds, check, times

PARAMS = (
    "loss=log_loss max_depth=6 min_samples_leaf=20 l2_regularization=1"
    " criterion=newton tree_method=hist"
)
NAMES = {"fit": "fit", "predict": "predict", "frame": "predict, data frame"}
SCORED_MODEL_ROWS = 10_000
# Runs for each of --repeats, as most calls here are short.
RUNS = 10

Task = tuple[str, int]


def _quietly(*command: object) -> str:
    words = [str(word) for word in command]
    done = subprocess.run(words, capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(f"{' '.join(words)}:\n{done.stderr}")
    return done.stdout


def _gboost_rscript(home: Path) -> list[object]:
    """Installs the package on $GBOOST_PREFIX, or else on the release build."""
    prefix = os.environ.get("GBOOST_PREFIX")
    if prefix is None:
        prefix = str(home / "prefix")
        _quietly("make", "-C", ROOT, "install-library", f"PREFIX={prefix}")
    with_prefix = [ROOT / "tests/with-prefix.sh", prefix]
    _quietly(*with_prefix, "make", "-C", ROOT / "cbindings/r", "install", f"OUT={home}")
    return ["env", f"R_LIBS={home / 'library'}", *with_prefix, "Rscript"]


def _lightgbm_rscript(home: Path) -> list[object] | None:
    """conda-forge's package, which brings its own R."""
    environment = home / "lightgbm"
    if not (environment / "lib/R/library/lightgbm").exists():
        if not shutil.which("micromamba"):
            print("skipped lightgbm: installing it for R needs micromamba")
            return None
        create = ["micromamba", "create", "-qy", "-p", environment]
        _quietly(*create, "-c", "conda-forge", "r-lightgbm")
    return [environment / "bin/Rscript"]


def _time_c(x: Array, y: Array, tasks: list[Task], options: Options) -> list[float]:
    """On the layout that R has. Python's share is a few microseconds a call."""

    def fit(x: Array, y: Array) -> Model:
        model = Model.create(f"{PARAMS} n_jobs={options.threads}")
        return model.fit(Data(x, label=y))

    model = fit(x[:SCORED_MODEL_ROWS], y[:SCORED_MODEL_ROWS])

    def predict(x: Array, _: Array) -> Array:
        return model.predict(Data(x), RAW)

    seconds = []
    for name, rows in tasks:
        call = fit if name == "fit" else predict
        bound = partial(call, np.asfortranarray(x[:rows]), y[:rows])
        seconds.append(best_seconds(bound, RUNS * options.repeats))
    return seconds


def run(options: Options) -> Results:
    if not shutil.which("Rscript"):
        print("skipped r: no Rscript")
        return {}
    large = options.rows(100_000)
    tasks = [("fit", min(rows, large)) for rows in (150, 5_000, large)]
    for name in ("predict", "frame"):
        tasks += [(name, min(rows, large)) for rows in (1, 100, large)]
    table = synthetic.dense(options.seed, large, 28).train
    x, y = table.x.astype(np.float64), table.label.astype(np.float64)
    home = options.out.resolve() / "r"
    rscripts = {"gboost": _gboost_rscript(home)}
    if options.uses("lightgbm") and (rscript := _lightgbm_rscript(home)):
        rscripts["lightgbm"] = rscript

    seconds = {"c": _time_c(x, y, tasks, options)}
    with tempfile.TemporaryDirectory() as folder:
        x.T.tofile(Path(folder, "x"))
        y.tofile(Path(folder, "y"))
        for library, rscript in rscripts.items():
            command = [*rscript, ROOT / "benches/r_binding.R", library, folder]
            calls = (f"{name}:{rows}" for name, rows in tasks)
            runs = RUNS * options.repeats
            printed = _quietly(*command, options.threads, runs, *calls)
            seconds[library] = [float(word) for word in printed.split()]
    _report(tasks, seconds, large)
    return {"tasks": tasks, "seconds": seconds}


def _report(tasks: list[Task], seconds: dict[str, list[float]], large: int) -> None:
    headings = [f"{'call':19}", "rows  ", "C        ", "R        ", "LightGBM ", "lead"]
    report = Report("R: milliseconds, for 100 trees of depth 6 on 28 columns", headings)
    leads, costs = [], []
    for index, (name, rows) in enumerate(tasks):
        row = {library: values[index] for library, values in seconds.items()}
        lead = row["lightgbm"] / row["gboost"] if "lightgbm" in row else None
        cells = (
            f"{1000 * row[library]:.4g}" if library in row else "-"
            for library in ("c", "gboost", "lightgbm")
        )
        report.row(NAMES[name], rows, *cells, times(lead))
        if lead is not None:
            leads.append(lead)
        if rows == large:
            costs.append(row["gboost"] / row["c"])
    check("Large calls, worst time over C's", max(costs), high=1.1)
    check("Smallest lead over R's LightGBM", min(leads, default=None), low=1)
