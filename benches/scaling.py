"""How time and memory follow the number of threads and the size of the table."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, replace

from . import synthetic
from .harness import Options, Report, Results, best_seconds, check, isolated
from .measure import Measurement, measure
from .problem import Problem
from .trainers import Settings, fit_gboost
from .training import WORKLOADS


def _on_two_cores(
    problem: Problem, settings: Settings, repeats: int
) -> dict[str, float]:
    """Seconds for each fit, in three ways of using two cores."""
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])

    def each(threads: int, fits: int = 1) -> float:
        jobs = [replace(settings, threads=threads)] * fits
        with ThreadPoolExecutor(fits) as callers:
            fit_all = lambda: list(callers.map(fit_gboost, [problem] * fits, jobs))
            return best_seconds(fit_all, repeats, budget=3) / fits

    return {
        "1 thread": each(1),
        "2 threads": each(2),
        "two fits at once": each(2, fits=2),
    }


def threads(options: Options) -> Results:
    print("\nThreads, on two cores: seconds for each fit")
    results: Results = {}
    for name in ("tall", "medium"):
        make, settings = WORKLOADS[name]
        if not (options.wants(name) and options.uses("gboost")):
            continue
        found = isolated(_on_two_cores, make(options), settings, options.repeats)
        print(f"{name}: " + ", ".join(f"{way} {s:.3f}" for way, s in found.items()))
        two = found["2 threads"]
        check(f"{name}, speed-up of 2 threads", found["1 thread"] / two, 1.7)
        kept = two / found["two fits at once"]
        check(f"{name}, share of throughput kept by two fits at once", kept, 0.75)
        results[name] = found
    return results


def sizes(options: Options) -> Results:
    report = Report(
        "Large tables. MB: peak memory beyond the caller's arrays.",
        ["table".ljust(36), "library ", "seconds ", "test loss", "MB   "],
    )
    results: Results = {}

    def fit(
        title: str, library: str, problem: Problem, settings: Settings
    ) -> Measurement | None:
        settings = replace(settings, threads=options.threads)
        found = measure(library, problem, settings, options)
        title = "{:,} x {:,}, {}".format(*problem.train.x.shape, title)
        if found:
            report.row(title, library, *found.cells())
            results.setdefault(title, {})[library] = asdict(found)
        return found

    if options.wants("10m"):
        settings = WORKLOADS["tall"][1]
        whole = synthetic.dense(options.seed, options.rows(10_000_000), 28)
        tenth = replace(whole, train=whole.train.take(slice(options.rows(1_000_000))))
        small, large = (fit("depth 8", "gboost", p, settings) for p in (tenth, whole))
        peer = fit("depth 8", "lightgbm", whole, settings)
        if small and large:
            check("time for ten times the rows", large.seconds / small.seconds, high=12)
        if large and peer:
            check("memory over LightGBM's", large.megabytes / peer.megabytes, high=1)
        del whole, tenth
    if options.wants("deep-wide"):
        # A histogram for each leaf would take gigabytes, and grow with the leaves.
        for rows in map(options.rows, (10_000, 40_000)):
            wide = synthetic.dense(options.seed, rows, 700)
            fit("no depth limit", "gboost", wide, Settings(depth=None, stages=3))
            best_first = Settings(depth=None, leaves=max(2, rows // 20), stages=3)
            fit(f"{best_first.leaves:,} leaves", "gboost", wide, best_first)
    if options.wants("huge-sparse"):
        sparse = synthetic.scattered(options.seed, options.rows(1_000_000), 100_000, 30)
        if found := fit("30 a row", "gboost", sparse, Settings()):
            x = sparse.train.x
            held = x.data.nbytes + x.indices.nbytes + x.indptr.nbytes
            check(
                "GB with the caller's matrix",
                found.megabytes / 1e3 + held / 1e9,
                high=2,
            )
    return results
