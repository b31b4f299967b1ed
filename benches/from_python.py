"""Fit and predict through the Python estimators, beside the C calls and LightGBM."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from timeit import timeit
from typing import Any

import numpy as np
import pandas

from . import gboost as c
from . import synthetic
from .gboost import Array
from .harness import ROOT, Options, Report, Results, check, isolated, seconds, times

COLUMNS = 28
SMALL = 1000
SETTINGS = {"max_depth": 6, "n_estimators": 100, "learning_rate": 0.1}
OUR_SETTINGS = SETTINGS | {
    "min_samples_leaf": 20,
    "criterion": "newton",
    "tree_method": "hist",
}
Call = Callable[[], object]


def install(folder: Path) -> None:
    """Builds the wheel around the library that the other sections load."""
    for link, target in {
        "lib/libgboost.so": Path(c.library()._name),
        "include/gboost.h": ROOT / "include/gboost.h",
    }.items():
        (folder / link).parent.mkdir()
        (folder / link).symlink_to(target.resolve())
    pip = [sys.executable, "-m", "pip", "-q", "--disable-pip-version-check", "install"]
    pip += [
        "--no-deps",
        "--target",
        str(folder),
        "cffi",
        str(ROOT / "cbindings/python"),
    ]
    subprocess.run(pip, env=os.environ | {"GBOOST_PREFIX": str(folder)}, check=True)
    sys.path.insert(0, str(folder))


def race(calls: list[Call], repeats: int) -> list[float]:
    """Each call's best time. They take turns, and quick ones run in batches."""
    best = [seconds(call) for call in calls]
    for _ in range(repeats):
        for index, call in enumerate(calls):
            batch = max(1, round(0.02 / best[index]))
            best[index] = min(best[index], timeit(call, number=batch) / batch)
    return best


@dataclass(frozen=True)
class Job:
    name: str
    train: tuple[Any, Array]
    scored: Any = None
    """The rows to predict, or None to time the fit."""

    @property
    def rows(self) -> int:
        return len(self.train[1] if self.scored is None else self.scored)


def make_jobs(options: Options) -> list[Job]:
    rows = synthetic.dense(options.seed, options.rows(300_000), COLUMNS).train
    x, y = rows.x, rows.label
    frame = pandas.DataFrame(x).add_prefix("x")
    mixed = frame.astype({"x0": float}).assign(x6=frame["x6"].map("size {}".format))
    jobs = [Job("fit", (x[:size], y[:size])) for size in (500, len(x))]
    for name, table in {
        "predict": x,
        "predict frame": frame,
        "predict mixed": mixed.astype({"x6": "category"}),
    }.items():
        train = (table[:20_000], y[:20_000])
        jobs += [Job(name, train, table[:size]) for size in (1, 1000, len(x))]
    return jobs


def time_ours(job: Job, options: Options) -> list[float]:
    """From Python, and for a fit or a large table of numbers, the C calls alone."""
    params = OUR_SETTINGS | {"n_jobs": options.threads}
    estimator = import_module("gboost").GradientBoostingClassifier(**params)
    x, y = job.train
    calls: list[Call]
    if job.scored is None:
        model = c.Model.create(repr(params | {"loss": "log_loss"}))
        calls = [lambda: estimator.fit(x, y), lambda: model.fit(c.Data(x, label=y))]
    else:
        model = c.Model.imported("gboost", estimator.fit(x, y).model_.to_bytes())
        model.set_params(f"n_jobs={options.threads}")
        calls = [
            lambda: estimator.predict_proba(job.scored),
            lambda: model.predict(c.Data(np.asarray(job.scored)), c.PROBABILITY),
        ]
    # Small predictions through ctypes would time ctypes.
    beside_c = job.scored is None or (job.rows > SMALL and "mixed" not in job.name)
    return race(calls if beside_c else calls[:1], options.repeats)


def time_lightgbm(job: Job, options: Options) -> float:
    """It predicts through its bare booster, which is faster than its estimator."""
    import lightgbm

    params: dict[str, Any] = SETTINGS | {"num_leaves": 64, "verbose": -1}
    estimator = lightgbm.LGBMClassifier(n_jobs=options.threads, **params)
    repeats = options.repeats if job.rows <= SMALL else 1
    if job.scored is None:
        return race([lambda: estimator.fit(*job.train)], repeats)[0]
    predict = estimator.fit(*job.train).booster_.predict
    return race([lambda: predict(job.scored, num_threads=options.threads)], repeats)[0]


def run(options: Options) -> Results:
    headings = [
        "call         ",
        "rows   ",
        "Python ms",
        "over C",
        "LightGBM ms",
        "speed-up",
    ]
    results: Results = {}
    with tempfile.TemporaryDirectory() as folder:
        install(Path(folder))
        report = Report("From Python: 100 trees of depth 6", headings)
        import_module("gboost")
        for job in make_jobs(options):
            python, *direct = isolated(time_ours, job, options)
            peer = isolated(time_lightgbm, job, options)
            over_c = python / direct[0] if direct else None
            cells = f"{1e3 * python:.4g}", times(over_c), f"{1e3 * peer:.4g}"
            report.row(job.name, job.rows, *cells, times(peer / python))
            results[f"{job.name} {job.rows}"] = {
                "python": python,
                "over_c": over_c,
                "lightgbm": peer,
            }
    rows = results.values()
    over = [row["over_c"] for row in rows if row["over_c"]]
    check("time over C, at worst", max(over, default=None), high=1.1)
    check(
        "speed-up on LightGBM, at worst",
        min(r["lightgbm"] / r["python"] for r in rows),
        low=1,
    )
    return results
