"""The tall workload on two MPI ranks, beside one process with two threads."""

import json
import os
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from . import synthetic
from .harness import ROOT, Options, Report, Results, check
from .trainers import Settings, gboost_params

MPIRUN = "mpirun --bind-to none --mca btl self,vader --mca oob_tcp_if_include lo"
AS_ROOT = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
# Ranks, threads on each, and the share of the rows.
RUNS = [(1, 2, 1.0), (2, 1, 1.0), (2, 1, 0.25)]


def run(options: Options) -> Results:
    if not shutil.which("mpicc"):
        print("skipped ranks: no mpicc")
        return {}
    report = Report(
        "MPI, depth 8. MB: one rank's peak beyond its shard. Traffic: one rank's.",
        [
            "rows     ",
            "ranks",
            "threads",
            "seconds",
            "MB  ",
            "MB a tree",
            "calls a tree",
        ],
    )
    results: list[Results] = []
    with TemporaryDirectory() as folder:
        program, table = Path(folder, "ranks"), Path(folder, "table")
        library = ROOT / "target/release"
        link = [f"-L{library}", f"-Wl,-rpath,{library}", "-lgboost"]
        source = [f"{ROOT}/benches/ranks.c", f"-I{ROOT}/include"]
        subprocess.run(["mpicc", "-O2", *source, "-o", program, *link], check=True)
        for ranks, threads, share in RUNS:
            rows = options.rows(int(1_000_000 * share))
            problem = synthetic.dense(options.seed, rows, 28)
            table.write_bytes(problem.train.label.tobytes() + problem.train.x.tobytes())
            params = gboost_params(problem, Settings(depth=8, threads=threads))
            command = [*MPIRUN.split(), "-n", ranks, program, table, rows, 28, params]
            runs = [
                json.loads(
                    subprocess.check_output(
                        list(map(str, command)), env=os.environ | AS_ROOT
                    )
                )
                for _ in range(min(options.repeats, 2))
            ]
            found = min(runs, key=lambda run: run["seconds"])
            results.append(found | {"rows": rows, "ranks": ranks, "threads": threads})
            figures = [found["seconds"], found["megabytes"], found["bytes"] / 1e6]
            cells = [f"{figure:.3g}" for figure in figures]
            report.row(f"{rows:,}", ranks, threads, *cells, f"{found['calls']:.1f}")
    ratio = results[1]["seconds"] / results[0]["seconds"]
    check("time of two ranks over two threads", ratio, high=1.3)
    return {"runs": results}
