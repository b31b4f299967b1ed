"""Reading a 1 GB CSV beside LightGBM's loader, and a streamed fit beside one in memory.

The stream's rows are made as they are asked for, so no file and no table holds them.
"""

import ctypes
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from .gboost import Data, Handle, Model, call
from .harness import Options, Report, Results, check, isolated, peak_memory

COLUMNS = 28
CSV_BYTES = 10**9
STREAM_ROWS = 50_000_000
# The in-memory fit that the time a row is compared with has at most so many.
MEMORY_ROWS = 10_000_000
BATCH_ROWS = 1 << 16
OPEN = ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_void_p, ctypes.c_void_p)


class Opened(Data):
    """Data from any call that ends in its options, a model and the handle."""

    def __init__(self, name: str, *arguments: Any) -> None:
        Handle.__init__(self)
        self.arguments = arguments
        call(name, *arguments, None, self.out)


def timed(function: Callable[[], object]) -> dict[str, float]:
    with peak_memory() as added:
        wall, cpu = time.perf_counter(), time.process_time()
        function()
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        return {"seconds": wall, "cpu_seconds": cpu, "megabytes": added()}


class Generated:
    """Float32 batches, each column of which is a window on a pool of its own."""

    def __init__(self, seed: int, rows: int) -> None:
        self.seed, self.rows = seed, rows
        random = np.random.default_rng(seed)
        self.pool = random.standard_normal((COLUMNS + 1, 8 * BATCH_ROWS), np.float32)
        self.pool[6:COLUMNS:7] = np.clip(np.rint(self.pool[6:COLUMNS:7]), -1, 1)

    def batches(self) -> Iterator[list[Any]]:
        """The features, and then the label."""
        random = np.random.default_rng(self.seed)
        for first in range(0, self.rows, BATCH_ROWS):
            rows = min(BATCH_ROWS, self.rows - first)
            starts = random.integers(7 * BATCH_ROWS, size=COLUMNS + 1)
            *x, noise = (p[s : s + rows] for p, s in zip(self.pool, starts))
            signal = x[0] * x[1] + np.abs(x[2]) - x[6] + sum(x[8::2]) / 3
            yield [*x, (signal + noise > 0.8).astype(np.float32)]


NAMES = [*(f"x{column}" for column in range(COLUMNS)), "y"]


def fit_stream(table: Generated, params: str, threads: int) -> dict[str, float]:
    import pyarrow as pa

    schema = pa.schema([(name, pa.float32()) for name in NAMES])

    def reopen(stream: int, _: int) -> int:
        batches = (pa.record_batch(batch, schema=schema) for batch in table.batches())
        pa.RecordBatchReader.from_batches(schema, batches)._export_to_c(stream)
        return 0

    arguments = (OPEN(reopen), None, f"label=y n_jobs={threads}")
    return timed(lambda: Model.create(params).fit(Opened("gb_data_stream", *arguments)))


def fit_in_memory(table: Generated, params: str) -> dict[str, float]:
    x, y = np.empty((table.rows, COLUMNS), np.float32), np.empty(table.rows)
    for first, batch in zip(range(0, table.rows, BATCH_ROWS), table.batches()):
        x[first : first + BATCH_ROWS] = np.stack(batch[:-1], axis=1)
        y[first : first + BATCH_ROWS] = batch[-1]
    return timed(lambda: Model.create(params).fit(Data(x, label=y)))


def show(report: Report, name: str, rows: int, found: dict[str, float]) -> None:
    report.row(name, rows, *(f"{figure:.2f}" for figure in found.values()))


HEADINGS = ["what                  ", "rows     ", "seconds", "CPU seconds", "MB     "]


def run_streams(options: Options) -> Results:
    report, params = Report("A streamed fit", HEADINGS), "loss=log_loss"
    params += f" n_jobs={options.threads}"
    rows = options.rows(STREAM_ROWS)
    held = min(rows, MEMORY_ROWS)
    memory = isolated(fit_in_memory, Generated(options.seed, held), params)
    show(report, "in memory", held, memory)
    table = Generated(options.seed, rows)
    stream = isolated(fit_stream, table, params, options.threads)
    show(report, "streamed", rows, stream)
    share = stream["megabytes"] * 1e6 / (4 * COLUMNS * rows)
    check("share of the float32 values", share, high=0.75)
    for clock in ("seconds", "cpu_seconds"):
        ratio = stream[clock] / rows / (memory[clock] / held)
        check(f"{clock} a row, over those in memory", ratio, high=1.3)
    return {"rows": rows, "stream": stream, "memory_rows": held, "memory": memory}


def write_csv(path: str, options: Options) -> int:
    """The label comes first, and numbers have a float32's shortest digits."""
    import pyarrow as pa
    from pyarrow import csv

    rows, size = 0, options.rows(CSV_BYTES)
    with open(path, "wb") as file:
        file.write(",".join(NAMES[::-1]).encode() + b"\n")
        for batch in Generated(options.seed, size).batches():
            table = pa.table(batch[::-1], names=NAMES[::-1])
            csv.write_csv(table, file, csv.WriteOptions(include_header=False))
            rows += len(table)
            if file.tell() >= size:
                break
    return rows


def load_lightgbm(path: str, threads: int) -> dict[str, float]:
    import lightgbm

    params = {"header": True, "num_threads": threads, "verbose": -1}
    return timed(lightgbm.Dataset(path, params=params).construct)


def load_gboost(path: str, threads: int, bins: bool) -> dict[str, float]:
    """LightGBM's loader also bins, which here is the start of a fit."""

    def load() -> None:
        data = Opened("gb_data_read", path, f"label=y n_jobs={threads}")
        if bins:
            Model.create(f"n_estimators=1 max_depth=1 n_jobs={threads}").fit(data)

    return timed(load)


def run_csv(options: Options) -> Results:
    report, path = Report("Reading a CSV", HEADINGS), str(options.out / "reading.csv")
    rows = isolated(write_csv, path, options)
    results = {
        "lightgbm": isolated(load_lightgbm, path, options.threads),
        "gb_data_read": isolated(load_gboost, path, options.threads, False),
        "and bins, and a stump": isolated(load_gboost, path, options.threads, True),
    }
    (options.out / "reading.csv").unlink()
    for name, found in results.items():
        show(report, name, rows, found)
    for name in list(results)[1:]:
        for clock in ("seconds", "cpu_seconds"):
            ratio = results["lightgbm"][clock] / results[name][clock]
            check(f"{name}: LightGBM's {clock} over ours", ratio, low=2)
    return results
