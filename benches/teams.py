"""How work is shared in teams larger than the machine, by a build that times its threads."""

import json
import os
import subprocess
import tempfile
from dataclasses import replace

from .harness import ROOT, Options, Report, Results, check, isolated
from .problem import Problem
from .trainers import Settings, fit_gboost
from .training import WORKLOADS

TARGET = ROOT / "target/thread-times"
SIZES = (1, 2, 16, 64)


def _work(problem: Problem, settings: Settings) -> Results:
    """CPU seconds of one fit. The library reports on stderr, unless it has one thread."""
    os.environ["GBOOST_LIBRARY"] = str(TARGET / "release/libgboost.so")
    with tempfile.TemporaryFile() as log:
        os.dup2(log.fileno(), 2)
        before = sum(os.times()[:2])
        fit_gboost(problem, settings)
        spent = sum(os.times()[:2]) - before
        log.seek(0)
        line = log.read().partition(b"thread-times:")[2]
    if not line:
        return {"threads": 1, "serial": spent, "work": spent, "critical_path": spent}
    found = json.loads(line)
    return {
        "threads": len(found["serial"]) - 1,
        "serial": sum(found["serial"]),
        "work": sum(found["serial"]) + sum(found["parallel"]),
        "critical_path": found["critical_path"],
    }


def run(options: Options) -> Results:
    build = ["cargo", "build", "--quiet", "--release", "--features", "thread-times"]
    subprocess.run([*build, "--target-dir", TARGET], cwd=ROOT, check=True)
    report = Report(
        "Teams: CPU time, waits aside. The last column is an upper bound, not a measurement.",
        ["workload   ", "n_jobs", "threads", "work, s", "over 1 thread's", "serial"]
        + ["estimated speed-up"],
    )
    results: Results = {}
    for name in filter(options.wants, ("tall", "medium", "small")):
        make, settings = WORKLOADS[name]
        if not (problem := make(options)):
            continue
        for method in ("fast", "hist"):
            found = results[f"{name} {method}"] = {}
            for size in SIZES:
                chosen = replace(settings, threads=size, method=method)
                one = found[size] = isolated(_work, problem, chosen)
                work, serial, alone = one["work"], one["serial"], found[1]["work"]
                shared = serial + (work - serial) / one["threads"]
                bound = alone / max(shared, one["critical_path"])
                cells = f"{work:.3f}", f"{work / alone:.2f}", f"{serial / work:.1%}"
                report.row(
                    f"{name} {method}", size, one["threads"], *cells, f"{bound:.1f}x"
                )
    if tall := results.get("tall fast"):
        share = 100 * tall[16]["serial"] / tall[16]["work"]
        check("tall, 16 threads: serial work, %", share, high=3)
        check("work over one thread's", tall[16]["work"] / tall[1]["work"], high=1.2)
    return results
