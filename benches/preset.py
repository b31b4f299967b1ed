"""preset=auto beside CatBoost's defaults, each on one thread, over three splits
(two with --repeats 2).

CatBoost's fits take about an hour, so their losses and CPU seconds are kept under
--out and used again. Delete the folder catboost-VERSION there to measure them anew.
"""

import time
from dataclasses import dataclass
from importlib import metadata
from statistics import median
from typing import Any

import numpy as np
from scipy import special

from . import gboost, tables
from .gboost import Array
from .harness import Options, Report, Results, check, isolated
from .tables import Table

SPLITS = 3
TASKS = ("regression", "binary", "multiclass")
# The preset's rules were set without these. They are every third name in alphabetical
# order, less adult and king_county, whose first results led to a change of the rules.
HELD_OUT = {"beijing_pm25", "california", "flights_late", "mnist_5k"}


@dataclass(frozen=True)
class Outcome:
    losses: Array
    """Of each test row: squared error or log loss."""
    cpu_seconds: float


def _row_losses(table: Table, test: Array, raw: Array) -> Array:
    y, raw = table.rows.label[test], raw.squeeze()
    losses: Array
    if table.task == "regression":
        losses = (y - raw) ** 2
    elif table.task == "binary":
        losses = np.logaddexp(0, raw) - y * raw
    else:
        losses = special.logsumexp(raw, axis=1) - raw[np.arange(len(y)), y.astype(int)]
    return losses


def _fit_catboost(table: Table, seed: int) -> Outcome:
    from catboost import CatBoostClassifier, CatBoostRegressor

    # It refuses a missing category, so that becomes one more level.
    columns = table.frame.columns[list(table.categorical)]
    x = table.frame.assign(**{c: table.frame[c].cat.codes for c in columns})
    train, test = table.split_rows(seed)
    model = (CatBoostClassifier if table.classes else CatBoostRegressor)(
        cat_features=list(columns), thread_count=1, verbose=0, allow_writing_files=False
    )
    rows, labels = x.iloc[train], table.rows.label[train]
    started = time.process_time()
    model.fit(rows, labels)
    spent = time.process_time() - started
    raw = model.predict(x.iloc[test], prediction_type="RawFormulaVal", thread_count=1)
    return Outcome(_row_losses(table, test, raw), spent)


def catboost_defaults(options: Options, table: Table, seed: int) -> Outcome:
    folder = options.out / f"catboost-{metadata.version('catboost')}"
    path = folder / f"{table.name}-{seed}.npz"
    if not path.exists():
        folder.mkdir(exist_ok=True)
        np.savez(path, **vars(isolated(_fit_catboost, table, seed)))
    with np.load(path) as kept:
        return Outcome(kept["losses"], float(kept["cpu_seconds"]))


def fit_gboost(table: Table, seed: int, params: str = "preset=auto") -> Outcome:
    problem = table.split(seed)
    model = gboost.Model.create(
        f"""{params} n_jobs=1 loss={"log_loss" if table.classes else "squared_error"}
        categorical_features={list(table.categorical) or None}"""
    )
    started = time.process_time()
    model.fit(problem.train.data())
    spent = time.process_time() - started
    raw = model.predict(problem.test.data(), gboost.RAW)
    return Outcome(_row_losses(table, table.split_rows(seed)[1], raw), spent)


def _compare(options: Options, table: Table) -> dict[str, Any]:
    splits = max(2, min(SPLITS, options.repeats))
    seeds = range(options.seed, options.seed + splits)
    theirs = [catboost_defaults(options, table, seed) for seed in seeds]
    ours = [fit_gboost(table, seed) for seed in seeds]
    loss, reference = (np.mean([o.losses for o in side]) for side in (ours, theirs))
    gaps = [a.losses.mean() - b.losses.mean() for a, b in zip(ours, theirs)]
    error = np.std(gaps, ddof=1) / splits**0.5
    allowed = max(0.05 * reference, 2 * error, 0.005 if table.classes else 0)
    return {
        "splits": splits,
        "held_out": table.name in HELD_OUT,
        "loss": float(loss),
        "catboost_loss": float(reference),
        "percent_lower": float(100 * (1 - loss / reference)),
        "standard_error_percent": float(100 * error / reference),
        "within_bound": bool(loss - reference <= allowed),
        "cpu_seconds": sum(o.cpu_seconds for o in ours) / splits,
        "catboost_cpu_seconds": sum(o.cpu_seconds for o in theirs) / splits,
    }


def _summarise(title: str, rows: list[dict[str, Any]]) -> None:
    if not rows:
        return
    print(f"\n{title} ({len(rows)})")
    gains = [row["percent_lower"] for row in rows]
    wins = sum(gain > 0 for gain in gains)
    check("percent of tables with a lower loss", 100 * wins / len(rows), low=70)
    check("median percent lower", median(gains), low=1)
    check("tables past the bound", sum(not r["within_bound"] for r in rows), high=0)
    ours = sum(row["cpu_seconds"] for row in rows)
    theirs = sum(row["catboost_cpu_seconds"] for row in rows)
    check("share of CatBoost's CPU time", ours / theirs, high=0.5)


def run(options: Options) -> Results:
    entries = sorted(tables.manifest(options).items())
    names = [n for n, entry in entries if entry["task"] in TASKS and options.wants(n)]
    if not names:
        print("skipped preset: it needs real tables (make bench DATA=folder)")
        return {}
    report = Report(
        "preset=auto and CatBoost's defaults: means over splits, one thread",
        ["table         ", "held out", "loss      ", "CatBoost  ", "lower by", "s.e.  "]
        + ["CPU s  ", "CatBoost"],
    )
    results: Results = {}
    for name in names:
        if table := tables.load(options, name):
            row = results[name] = _compare(options, table)
            report.row(
                name,
                "yes" if row["held_out"] else "",
                f"{row['loss']:.5g}",
                f"{row['catboost_loss']:.5g}",
                f"{row['percent_lower']:+.1f}%",
                f"{row['standard_error_percent']:.1f}%",
                f"{row['cpu_seconds']:.3g}",
                f"{row['catboost_cpu_seconds']:.3g}",
            )
    rows = list(results.values())
    _summarise(
        "Tables that the rules were tuned on", [r for r in rows if not r["held_out"]]
    )
    _summarise("Held-out tables", [r for r in rows if r["held_out"]])
    _summarise("All tables", rows)
    return results
