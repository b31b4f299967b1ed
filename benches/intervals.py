"""What the preset's 90% intervals cover on real tables, with and without calibration.

Calibration is a constant in the last stage, so the stages before it, all but one of
hundreds, stand for the model without it.
"""

from typing import Any

import numpy as np
from scipy import stats

from . import gboost, tables
from .gboost import Array
from .harness import Options, Report, Results, check
from .tables import Table

LEVELS = np.array([0.05, 0.5, 0.95])
LOSSES = {"quantile": f"loss=quantile alpha={LEVELS.tolist()}", "normal": "loss=normal"}
# Training rows of each table. Few rows are the harder case, and cost little.
SIZES = (400, 3_000)
MOST_TEST_ROWS = 4_000


def _judge(loss: str, values: Array, y: Array) -> tuple[float, float]:
    """The share of labels inside the interval, and the mean pinball loss."""
    if loss == "normal":
        values = values[:, :1] + values[:, 1:] * stats.norm.ppf(LEVELS)
    gap = y[:, None] - values
    pinball = np.maximum(LEVELS * gap, (LEVELS - 1) * gap).mean()
    return float(np.mean((gap[:, 0] >= 0) & (gap[:, -1] <= 0))), float(pinball)


def _measure(table: Table, loss: str, rows: int, seed: int) -> dict[str, Any]:
    problem = table.split(seed)
    train = problem.train.take(slice(rows))
    test = problem.test.take(slice(MOST_TEST_ROWS))
    model = gboost.Model.create(
        f"""preset=auto n_jobs=1 {LOSSES[loss]}
        categorical_features={list(table.categorical) or None}"""
    ).fit(train.data())
    stages = int(model.get("n_stages")[0])
    before, after = (
        _judge(loss, model.predict(test.data(), stages=first), test.label)
        for first in (stages - 1, stages)
    )
    return {
        "loss": loss,
        "test_rows": len(test.label),
        "covered_before": before[0],
        "covered": after[0],
        "pinball_ratio": after[1] / before[1],
    }


def _summarise(loss: str, rows: list[dict[str, Any]]) -> None:
    def pooled(name: str) -> float:
        sizes = [row["test_rows"] for row in rows]
        return 100 * float(np.average([row[name] for row in rows], weights=sizes))

    change = 100 * (stats.gmean([row["pinball_ratio"] for row in rows]) - 1)
    print(f"\nloss={loss}: {pooled('covered_before'):.1f}% covered with no calibration")
    check("percent of test rows covered", pooled("covered"), low=88, high=92)
    check("percent change in pinball loss", change, high=0.5)


def run(options: Options) -> Results:
    entries = sorted(tables.manifest(options).items())
    names = [n for n, it in entries if it["task"] == "regression" and options.wants(n)]
    if not names:
        print("skipped intervals: it needs real tables (make bench DATA=folder)")
        return {}
    report = Report(
        "Test rows inside the preset's 90% interval, before and after calibration",
        ["table         ", "rows  ", "loss     ", "before", "after ", "pinball loss"],
    )
    results: Results = {}
    for table in filter(None, (tables.load(options, name) for name in names)):
        most = len(table.split_rows(options.seed)[0])
        for rows in (size for size in map(options.rows, SIZES) if size <= most):
            for loss in LOSSES:
                row = _measure(table, loss, rows, options.seed)
                results[f"{table.name} {rows} {loss}"] = row
                report.row(
                    table.name,
                    str(rows),
                    loss,
                    f"{row['covered_before']:.1%}",
                    f"{row['covered']:.1%}",
                    f"{row['pinball_ratio'] - 1:+.1%}",
                )
    for loss in LOSSES:
        if measured := [row for row in results.values() if row["loss"] == loss]:
            _summarise(loss, measured)
    return results
