"""The tall workload on two Dask workers, beside two threads and XGBoost's Dask interface."""

import tempfile
import time
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

from . import synthetic
from .from_python import install
from .harness import Options, Report, Results, check, seconds
from .problem import Problem
from .trainers import RATE, Settings, _xgboost_params

HOST = "127.0.0.1"
PARTITIONS = 4
TALL = Settings(depth=8)


def spread(client: Any, values: Any) -> Any:
    """A Dask array, with an equal run of its chunks on each worker."""
    array, workers = import_module("dask.array"), sorted(client.nthreads())
    chunks = []
    for number in range(PARTITIONS):
        start, stop = (len(values) * at // PARTITIONS for at in (number, number + 1))
        worker = workers[number * len(workers) // PARTITIONS]
        (future,) = client.scatter([values[start:stop]], workers=[worker])
        shape = (stop - start, *values.shape[1:])
        chunks.append(array.from_delayed(future, shape, meta=values[:0]))
    return array.concatenate(chunks)


def make_fits(client: Any, problem: Problem) -> dict[str, Callable[[], Any]]:
    rows = problem.train
    X, y = spread(client, rows.x), spread(client, rows.label)

    def ours(X: Any, y: Any, threads: int) -> Any:
        return (
            import_module("gboost")
            .GradientBoostingClassifier(
                n_estimators=TALL.stages,
                learning_rate=RATE,
                max_depth=TALL.depth,
                min_samples_leaf=TALL.leaf_rows,
                l2_regularization=TALL.l2,
                criterion=TALL.criterion,
                tree_method=TALL.method,
                n_jobs=threads,
            )
            .fit(X, y)
        )

    def xgboost() -> Any:
        peer = import_module("xgboost.dask")
        data = peer.DaskQuantileDMatrix(client, X, y, max_bin=TALL.bins)
        params = _xgboost_params(problem, TALL) | {"nthread": 1}
        tracker = import_module("xgboost.collective").Config(tracker_host_ip=HOST)
        return peer.train(client, params, data, TALL.stages, coll_cfg=tracker)

    return {
        "two threads": lambda: ours(rows.x, rows.label, 2),
        "two workers": lambda: ours(X, y, 1),
        "XGBoost, two workers": xgboost,
    }


def measure(client: Any, fit: Callable[[], Any]) -> tuple[float, float]:
    """Seconds, and CPU seconds of the client, the scheduler and the workers together."""

    def cpu() -> float:
        return time.process_time() + float(sum(client.run(time.process_time).values()))

    before = cpu()
    return seconds(fit), cpu() - before


def run(options: Options) -> Results:
    distributed = import_module("distributed")
    problem = synthetic.dense(options.seed, options.rows(1_000_000), 28)
    with tempfile.TemporaryDirectory() as folder:
        install(Path(folder))
        with distributed.Client(
            n_workers=2,
            threads_per_worker=1,
            host=HOST,
            dashboard_address=f"{HOST}:0",
            scheduler_kwargs={"dashboard": False},
        ) as client:
            fits = make_fits(client, problem)
            alone, shared = fits["two threads"](), fits["two workers"]()
            is_same = alone.model_.to_bytes() == shared.model_.to_bytes()
            runs: dict[str, list[tuple[float, float]]] = {name: [] for name in fits}
            for repeat in range(options.repeats):
                for name, fit in fits.items():
                    if "XGBoost" not in name or (
                        repeat < 2 and options.uses("xgboost")
                    ):
                        runs[name].append(measure(client, fit))
    report = Report(
        f"Dask, {len(problem.train.x):,} rows in worker memory, depth 8",
        ["fit                 ", "seconds", "CPU seconds"],
    )
    best = {name: min(found) for name, found in runs.items() if found}
    for name, (wall, cpu) in best.items():
        report.row(name, f"{wall:.3g}", f"{cpu:.3g}")
    print(f"two workers give the bytes of two threads: {is_same}")
    ours = best["two workers"][0]
    check(
        "time of two workers over two threads", ours / best["two threads"][0], high=1.5
    )
    if peer := best.get("XGBoost, two workers"):
        check("time over XGBoost's Dask interface", ours / peer[0], high=1)
    return {"seconds and CPU seconds": best, "same bytes": is_same}
