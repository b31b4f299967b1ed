"""What a caller waits for beside the trees: the folds of a cross-validation, and a cancelled fit."""

import ctypes
import time
from itertools import pairwise

import numpy as np
from scipy import sparse

from . import gboost, synthetic
from .harness import Options, Results, best_seconds, check
from .problem import Rows


class _Results(gboost.Handle):
    destructor = "gb_results_free"


def _cross_validation(options: Options) -> float:
    table = synthetic.dense(options.seed, options.rows(1_000_000), 28).train.data()
    params = f"loss=log_loss n_estimators=10 tree_method=hist n_jobs={options.threads}"
    model = gboost.Model.create(params)

    def once() -> None:
        results = _Results()
        gboost.call("gb_cross_validate", model, table, "cv=5", None, 0, results.out)

    return best_seconds(once, options.repeats)


def _longest_wait(params: str, rows: Rows) -> float:
    """The longest time in a fit for which a cancel would go unseen."""
    model, data = gboost.Model.create(f"n_estimators=2 {params}"), rows.data()
    moments: list[float] = []

    def poll(_: int) -> int:
        moments.append(time.perf_counter())
        return 0

    callback = ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_void_p)(poll)
    gboost.call("gb_set_cancel", model, callback, None)
    poll(0)
    model.fit(data)
    poll(0)
    return max(later - earlier for earlier, later in pairwise(moments))


def run(options: Options) -> Results:
    random, threads = np.random.default_rng(options.seed), f"n_jobs={options.threads}"
    classes = Rows(random.random((10_000, 4)), np.arange(10_000.0))
    x = sparse.random_array((1000, 10_000_000), density=1e-5, format="csr", rng=random)
    waits = {
        "10,000 classes": _longest_wait(f"loss=log_loss {threads}", classes),
        "10M sparse columns": _longest_wait(threads, Rows(x, random.random(1000))),
    }
    for name, wait in waits.items():
        check(f"{name}, longest wait for a cancel in ms", 1000 * wait, high=150)
    folds = _cross_validation(options)
    print(f"Five folds of 10 stages on 1M x 28: {folds:.3g} s")
    return {"cancel_seconds": waits, "cross_validation_seconds": folds}
