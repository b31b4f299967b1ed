"""Several targets beside XGBoost's two strategies, and many quantiles beside LightGBM.

On the tables in the folder multi/ of --data, every fit stops early on validation rows,
and that whole fit is timed. Quantiles are fitted for 100 stages at equal settings.
"""

import json
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from statistics import mean
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from . import gboost, tables
from .gboost import Array
from .harness import Options, Report, Results, check, isolated
from .problem import Problem, Rows
from .trainers import RATE, Scorer, Settings, fit_lightgbm, gboost_params

MOST_STAGES, PATIENCE = 2000, 30
LEAF_ROWS = 5
SMALL = 5000
"""A table with fewer rows is split three times, and the figures are means."""
LEVELS = [level / 20 for level in range(1, 20)]
QUANTILE_TABLES = ("california", "diamonds", "beijing_pm25")

Fit = Callable[[Rows, Rows, Settings], tuple[Scorer, int]]
"""From training and validation rows, a scorer and the stages that it keeps."""


def _fit_gboost(
    strategy: str, train: Rows, valid: Rows, settings: Settings
) -> tuple[Scorer, int]:
    params = gboost_params(Problem(train, valid), replace(settings, strategy=strategy))
    model = gboost.Model.create(f"{params} n_iter_no_change={PATIENCE} tol=0").fit(
        *(gboost.Data(rows.x, labels=rows.label) for rows in (train, valid))
    )
    stages = int(model.get("n_stages")[0])
    return lambda rows: model.predict(gboost.Data(rows.x), gboost.RAW), stages


def _fit_xgboost(
    strategy: str, train: Rows, valid: Rows, s: Settings
) -> tuple[Scorer, int]:
    import xgboost

    is_logistic = s.loss == "cross_entropy"
    params = {
        "objective": "binary:logistic" if is_logistic else "reg:squarederror",
        "multi_strategy": strategy,
        "eta": RATE,
        "max_depth": s.depth,
        "lambda": s.l2,
        "nthread": s.threads,
        # It cannot count a leaf's rows. Under log loss it keeps its own default.
        "min_child_weight": 1 if is_logistic else s.leaf_rows,
    }
    data = xgboost.QuantileDMatrix(train.x, train.label, nthread=s.threads)
    held = xgboost.QuantileDMatrix(valid.x, valid.label, ref=data, nthread=s.threads)
    model = xgboost.train(
        params,
        data,
        s.stages,
        evals=[(held, "valid")],
        early_stopping_rounds=PATIENCE,
        verbose_eval=False,
    )
    stages = model.best_iteration + 1
    score = partial(
        model.inplace_predict, iteration_range=(0, stages), predict_type="margin"
    )
    return lambda rows: np.asarray(score(rows.x)), stages


FITS: dict[str, Fit] = {
    "gboost": partial(_fit_gboost, "shared"),
    "gboost-separate": partial(_fit_gboost, "separate"),
    "xgboost-shared": partial(_fit_xgboost, "multi_output_tree"),
    "xgboost-separate": partial(_fit_xgboost, "one_output_per_tree"),
}


def _measure(fit: Fit, rows: Rows, settings: Settings, seed: int) -> dict[str, float]:
    """Trains on three fifths of the rows, stops on one and tests on the last."""
    order = np.random.default_rng(seed).permutation(len(rows.label))
    fifth = len(order) // 5
    test, valid, train = map(rows.take, np.split(order, [fifth, 2 * fifth]))
    started = time.perf_counter()
    score, stages = fit(train, valid, settings)
    spent = time.perf_counter() - started
    raw, label = score(test).astype(np.float64), test.label
    is_logistic = settings.loss == "cross_entropy"
    losses = np.logaddexp(0, raw) - label * raw if is_logistic else (raw - label) ** 2
    return {"seconds": spent, "loss": float(losses.mean()), "stages": stages}


def _targets(options: Options, entry: dict[str, Any], table: Array) -> Results:
    x, label = np.hsplit(table, [entry["features"]])
    is_sparse = np.count_nonzero(x) < x.size / 10
    rows = Rows(sparse.csr_matrix(x) if is_sparse else x, label)
    settings = Settings(
        loss="cross_entropy" if entry["task"] == "multi-label" else "squared_error",
        stages=MOST_STAGES,
        leaf_rows=LEAF_ROWS,
        threads=options.threads,
    )
    seeds = range(options.seed, options.seed + (3 if len(x) < SMALL else 1))
    title = f"{entry['name']}: {len(x)} rows, {entry['targets']} targets"
    report = Report(title, ["library         ", "seconds", "test loss", "stages"])
    results: Results = {}
    for name, fit in FITS.items():
        if options.uses(name.split("-")[0]):
            runs = [isolated(_measure, fit, rows, settings, seed) for seed in seeds]
            one = results[name] = {k: mean(run[k] for run in runs) for k in runs[0]}
            cells = f"{one['seconds']:.2f}", f"{one['loss']:.5f}", round(one["stages"])
            report.row(name, *cells)
    rivals = [one for name, one in results.items() if name.startswith("xgboost")]
    if rivals and "gboost" in results:
        better = min(rivals, key=lambda one: one["loss"])
        _compare(results["gboost"], better, "XGBoost's better strategy", 4)
    return results


def _compare(ours: Results, theirs: Results, rival: str, speed: float) -> None:
    check(f"loss against {rival}, %", 100 * ours["loss"] / theirs["loss"], high=101)
    check("times as fast", theirs["seconds"] / ours["seconds"], low=speed)


def _measure_levels(name: str, problem: Problem, settings: Settings) -> Results:
    """LightGBM's values are sorted too, which can only lower its loss."""
    started = time.perf_counter()
    if name == "lightgbm":
        fits = [fit_lightgbm(problem, replace(settings, alpha=a)) for a in LEVELS]
        spent = time.perf_counter() - started
        values = np.sort(np.column_stack([score(problem.test) for score in fits]))
    else:
        model = gboost.Model.create(gboost_params(problem, settings))
        strategy = "shared" if name == "gboost" else "separate"
        model.set_params(f"alpha={LEVELS} multi_strategy={strategy}")
        model.fit(problem.train.data())
        spent = time.perf_counter() - started
        values = model.predict(problem.test.data())
    residuals = problem.test.label[:, None] - values
    pinball = residuals * (np.array(LEVELS) - (residuals < 0))
    return {"seconds": spent, "loss": float(pinball.mean())}


def _levels(options: Options, table: tables.Table) -> Results:
    problem = table.split(options.seed)
    settings = Settings(loss="quantile", threads=options.threads)
    title = f"{table.name}: {len(table.frame)} rows, {len(LEVELS)} quantiles"
    report = Report(title, ["library         ", "seconds", "pinball loss"])
    results: Results = {}
    for name in ("gboost", "gboost-separate", "lightgbm"):
        if options.uses(name.split("-")[0]):
            one = results[name] = isolated(_measure_levels, name, problem, settings)
            report.row(name, f"{one['seconds']:.2f}", f"{one['loss']:.5g}")
    if {"gboost", "lightgbm"} <= results.keys():
        _compare(results["gboost"], results["lightgbm"], "LightGBM's fits", 5)
    return results


def run(options: Options) -> Results:
    # Imported once here, so that no timing includes it.
    for library in filter(options.uses, ("xgboost", "lightgbm")):
        __import__(library)
    results: Results = {}
    folder = options.data / "multi" if options.data else None
    if folder and folder.is_dir():
        for entry in json.loads((folder / "manifest.json").read_text()):
            if options.wants(name := entry["name"]):
                frame = pd.read_csv(folder / f"{name}.csv.gz")
                results[name] = _targets(options, entry, frame.to_numpy(np.float32))
    else:
        print("skipped several targets: no multi/ (make bench DATA=folder)")
    for name in filter(options.wants, QUANTILE_TABLES):
        if table := tables.load(options, name):
            results[name] = _levels(options, table)
    return results
