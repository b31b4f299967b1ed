"""The presets beside CatBoost's defaults, each on one thread, over three splits
(two with --repeats 2). benches/public_tables.py writes the tables to judge them on.

CatBoost's losses and CPU seconds are kept under --out and used again. Delete the folder
catboost-VERSION there to measure them anew.
"""

import time
from ctypes import c_int32, c_size_t, c_void_p
from dataclasses import dataclass
from importlib import metadata
from statistics import mean, median, stdev
from typing import Any

import numpy as np

from . import gboost, tables
from .gboost import Array
from .harness import Options, Report, Results, best_seconds, check, isolated
from .tables import Table

SPLITS = 3
TIMED_ROWS = 200


@dataclass(frozen=True)
class Outcome:
    losses: Array
    """Of each test row: squared error or log loss."""
    cpu_seconds: float
    megabytes: float = 0.0
    row_microseconds: float = 0.0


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
    return Outcome(table.row_losses(test, raw), spent)


def catboost_defaults(options: Options, table: Table, seed: int) -> Outcome:
    folder = options.out / f"catboost-{metadata.version('catboost')}"
    path = folder / f"{table.name}-{seed}.npz"
    if not path.exists():
        folder.mkdir(exist_ok=True)
        np.savez(path, **vars(isolated(_fit_catboost, table, seed)))
    with np.load(path) as kept:
        return Outcome(kept["losses"], float(kept["cpu_seconds"]))


def _row_microseconds(model: gboost.Model, table: Table, x: Array, width: int) -> float:
    """One call on each of some rows in turn. It includes ctypes' own time."""
    x, out = x[:TIMED_ROWS].astype(np.float64), np.empty(width)
    x[:, list(table.times)] *= 86_400
    rows = [c_void_p(row.ctypes.data) for row in x]
    shape = (c_int32(0), c_size_t(x.shape[1]), None, c_int32(gboost.RAW))
    ending = (c_void_p(out.ctypes.data), c_size_t(width), None)
    predict = gboost.library().gb_predict_row

    def score() -> None:
        assert not any(predict(model, row, *shape, *ending) for row in rows)

    return 1e6 * best_seconds(score, 5) / len(rows)


def fit_gboost(table: Table, seed: int, params: str) -> Outcome:
    problem = table.split(seed)
    train, test = (
        gboost.DatedData(rows.x, rows.label, table.times)
        if table.times
        else rows.data()
        for rows in (problem.train, problem.test)
    )
    model = gboost.Model.create(f"{params} {table.params()}")
    started = time.process_time()
    model.fit(train)
    spent = time.process_time() - started
    raw = model.predict(test, gboost.RAW)
    return Outcome(
        table.row_losses(table.split_rows(seed)[1], raw),
        spent,
        len(model.export("gboost")) / 1e6,
        _row_microseconds(model, table, problem.test.x, raw.shape[1]),
    )


def _compare(options: Options, table: Table) -> dict[str, Any]:
    seeds = range(options.seed, options.seed + max(2, min(SPLITS, options.repeats)))
    runs = {"catboost": [catboost_defaults(options, table, seed) for seed in seeds]}
    for preset in ("auto", "compact"):
        runs[preset] = [fit_gboost(table, seed, f"preset={preset}") for seed in seeds]
    row: dict[str, Any] = {
        name: {
            "losses": [table.loss(outcome.losses) for outcome in outcomes],
            "cpu_seconds": mean(outcome.cpu_seconds for outcome in outcomes),
            "megabytes": max(outcome.megabytes for outcome in outcomes),
            "row_microseconds": mean(outcome.row_microseconds for outcome in outcomes),
        }
        for name, outcomes in runs.items()
    }
    theirs, ours, compact = (own["losses"] for own in row.values())
    gains = [100 * (a - b) / mean(theirs) for a, b in zip(theirs, ours)]
    return row | {
        "percent_lower": mean(gains),
        "standard_error": stdev(gains) / len(gains) ** 0.5,
        "compact_percent_higher": 100 * (mean(compact) / mean(ours) - 1),
    }


def _summarise(rows: list[dict[str, Any]]) -> None:
    def of(name: str, figure: str) -> Array:
        return np.array([row[name][figure] for row in rows])

    gains = np.array([row["percent_lower"] for row in rows])
    bounds = [max(5, 2 * row["standard_error"]) for row in rows]
    check("percent of tables with a lower loss", 100 * mean(1.0 * (gains > 0)), low=85)
    check("median percent lower", median(gains), low=2)
    check("tables past the bound", sum(-gains > bounds), high=0)
    ours, theirs = of("auto", "cpu_seconds"), of("catboost", "cpu_seconds")
    check("share of CatBoost's CPU time", ours.sum() / theirs.sum(), high=0.2)
    slow = (ours / theirs)[theirs > 5]
    check("largest share where it takes over 5 s", max(slow, default=None), high=1)
    sizes = of("auto", "megabytes")
    check("median MB", median(sizes), high=3)
    check("largest MB", max(sizes), high=15)
    check("median µs a row", median(of("auto", "row_microseconds")), high=10)
    higher = median(row["compact_percent_higher"] for row in rows)
    check("compact: median percent above auto", higher, high=2)
    check(
        "compact: median share of size",
        median(of("compact", "megabytes") / sizes),
        high=0.1,
    )
    check(
        "compact: share of CPU time",
        of("compact", "cpu_seconds").sum() / ours.sum(),
        high=1 / 3,
    )


def run(options: Options) -> Results:
    entries = sorted(tables.manifest(options).items())
    names = [name for name, entry in entries if entry["task"] in tables.PLAIN_TASKS]
    if not any(map(options.wants, names)):
        print("skipped preset: it needs real tables (make bench DATA=folder)")
        return {}
    report = Report(
        "preset=auto and CatBoost's defaults: RMSE or log loss, one thread",
        [
            "table               ",
            "loss      ",
            "lower by",
            "s.e.  ",
            "CPU s ",
            "CatBoost",
        ]
        + ["MB   ", "µs a row", "compact's loss"],
    )
    results: Results = {}
    for name in filter(options.wants, names):
        if table := tables.load(options, name):
            row = results[name] = _compare(options, table)
            report.row(
                name,
                f"{mean(row['auto']['losses']):.5g}",
                f"{row['percent_lower']:+.1f}%",
                f"{row['standard_error']:.1f}%",
                f"{row['auto']['cpu_seconds']:.2f}",
                f"{row['catboost']['cpu_seconds']:.1f}",
                f"{row['auto']['megabytes']:.2f}",
                f"{row['auto']['row_microseconds']:.1f}",
                f"{row['compact_percent_higher']:+.1f}%",
            )
    _summarise(list(results.values()))
    return results
