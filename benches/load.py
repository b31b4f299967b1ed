"""The size of saved models, and the processor time of `gb_load` and `gb_save`.

Format 1 took 59 bytes for a leaf and its split, and 4 more for each level in a set.
"""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from .gboost import Data, Model, call
from .harness import Options, Report, Results, check

ROWS, COLUMNS, LEVELS = 20_000, 20, 30
FORMAT_1_BYTES_PER_LEAF = 59
WORKLOADS = {
    "stumps": "tree_method=hist max_depth=1 n_estimators=5000 subsample=0.5",
    "depth-3": "tree_method=hist max_depth=3 n_estimators=1500",
    "depth-6": "tree_method=hist max_depth=6 n_estimators=1000",
    "deep": "tree_method=hist max_depth=14 n_estimators=100",
    "exact": "tree_method=exact max_depth=8 n_estimators=100 max_features=5",
    "levels": "tree_method=hist max_depth=6 n_estimators=300 categorical_features=[0,1,2,3]",
}


def table(options: Options) -> Data:
    """Weighted rows, since whole node weights would pack smaller."""
    random, rows = np.random.default_rng(options.seed), options.rows(ROWS)
    x = random.normal(size=(rows, COLUMNS))
    x[:, :4] = random.integers(LEVELS, size=(rows, 4))
    y = np.sin(x).sum(axis=1) + x[:, 4] * x[:, 5] + random.normal(size=rows)
    return Data(x, label=y, weight=random.lognormal(size=rows))


def load(path: Path) -> Model:
    model = Model()
    call("gb_load", str(path), model.out)
    return model


def least_cpu_seconds(function: Callable[[], object], repeats: int) -> float:
    """What the function returns is freed outside the timing."""
    times = []
    for _ in range(repeats):
        started = time.process_time()
        kept = function()
        times.append(time.process_time() - started)
        del kept
    return min(times)


def run(options: Options) -> Results:
    headings = [
        "workload",
        "leaves  ",
        "bytes a leaf",
        "load ms",
        "ns a leaf",
        "save ms",
    ]
    report, data = Report("Model files", headings), table(options)
    results: Results = {}
    for name, params in WORKLOADS.items():
        if not options.wants(name):
            continue
        model = Model.create(f"{params} n_jobs={options.threads}").fit(data)
        leaves = int(model.get("split_counts").sum() + model.get("n_stages")[0])
        path = options.out / f"{name}.gboost"
        save = partial(call, "gb_save", model, str(path))
        saving = least_cpu_seconds(save, options.repeats)
        loading = least_cpu_seconds(partial(load, path), options.repeats)
        size = path.stat().st_size / leaves
        figures = [size, 1e3 * loading, 1e9 * loading / leaves, 1e3 * saving]
        report.row(name, leaves, *(f"{figure:.1f}" for figure in figures))
        results[name] = {
            "leaves": leaves,
            "bytes_per_leaf": size,
            "load_seconds": loading,
            "save_seconds": saving,
        }
    largest = max((found["bytes_per_leaf"] for found in results.values()), default=0)
    check("largest share of format 1", largest / FORMAT_1_BYTES_PER_LEAF, high=0.6)
    return results
