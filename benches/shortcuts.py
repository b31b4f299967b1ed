"""What `fast` costs in test loss beside `hist`, at 100 stages and with early stopping."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from statistics import fmean

from . import gboost, synthetic, tables
from .harness import Options, Report, Results, check, isolated
from .measure import test_loss
from .problem import Problem
from .trainers import Settings, gboost_params

LOSSES = {"regression": "squared_error", "poisson": "poisson", "ranking": "lambdarank"}
STOPPING = "n_estimators=3000 n_iter_no_change=20"
FAST_ROWS = 2000
"""On fewer rows the two methods are one."""
Case = tuple[str, str, int, Callable[[int], Problem]]


def _cases(options: Options) -> Iterator[Case]:
    """Each table's name, loss and number of seeds, and its problem for a seed."""
    for name in filter(options.wants, tables.manifest(options)):
        table = tables.load(options, name)
        if table and len(table.frame) > FAST_ROWS:
            seeds = 2 if len(table.frame) > 50_000 else 4
            yield name, LOSSES.get(table.task, "log_loss"), seeds, table.split
    for name in filter(options.wants, synthetic.TRAPS):
        loss = "log_loss" if name.startswith("rare") else "squared_error"
        yield name, loss, 2, partial(synthetic.trap, name, options.rows(100_000))


def _loss(problem: Problem, settings: Settings, seed: int, stopping: str) -> float:
    model = gboost.Model.create(gboost_params(problem, settings))
    model.set_params(f"random_state={seed} {stopping}")
    raw = model.fit(problem.train.data()).predict(problem.test.data(), gboost.RAW)
    return test_loss(settings, problem.test, raw.squeeze())


def _excesses(options: Options, case: Case) -> list[float]:
    _, loss, seeds, make = case
    fast = Settings(loss, threads=options.threads)
    problems = {seed: make(seed) for seed in range(options.seed, options.seed + seeds)}

    def mean_loss(settings: Settings, stopping: str) -> float:
        return fmean(_loss(p, settings, seed, stopping) for seed, p in problems.items())

    def excess(stopping: str) -> float:
        hist = mean_loss(replace(fast, method="hist"), stopping)
        return 100 * (mean_loss(fast, stopping) - hist) / abs(hist)

    return [excess(""), excess(STOPPING)]


def run(options: Options) -> Results:
    columns = ["100 stages", "early stopping"]
    report = Report("Test loss of fast above hist's, %.", ["table".ljust(16), *columns])
    results: Results = {}
    for case in _cases(options):
        found = results[case[0]] = isolated(_excesses, options, case)
        report.row(case[0], *(f"{excess:+.2f}" for excess in found))
    for title, excesses in zip(columns, zip(*results.values())):
        check(f"{title}, mean", fmean(excesses), high=0.5)
        check(f"{title}, worst", max(excesses), high=2)
    return results
