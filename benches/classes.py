"""Shared trees for classes: the time to reach the test loss of LightGBM's 100 stages."""

from dataclasses import replace

import numpy as np

from . import gboost, synthetic, tables
from .harness import Options, Report, Results, check, isolated, mean_ratio, times
from .measure import measure
from .problem import Problem
from .trainers import Settings, gboost_params

TABLES = ("covertype", "letter", "mnist_5k")
MOST_STAGES = 600


def _losses_by_stage(problem: Problem, settings: Settings) -> gboost.Array:
    model = gboost.Model.create(gboost_params(problem, settings))
    return model.fit(problem.train.data(), problem.test.data()).get("validation_score")


def _race(options: Options, problem: Problem, settings: Settings) -> Results | None:
    """A first fit finds the stages that are needed, and a fit of so many is timed."""
    peer = measure("lightgbm", problem, settings, options)
    shared = replace(settings, strategy="shared", stages=MOST_STAGES)
    losses = isolated(_losses_by_stage, problem, shared)
    if not peer or losses.min() > peer.loss:
        return None
    stages = int(np.argmax(losses <= peer.loss)) + 1
    ours = measure("gboost", problem, replace(shared, stages=stages), options)
    if not ours:
        return None
    return {
        "stages": stages,
        "seconds": ours.seconds,
        "lightgbm_seconds": peer.seconds,
        "lightgbm_loss": peer.loss,
        "last_loss": float(losses[-1]),
    }


def _growth(options: Options, settings: Settings) -> Results:
    """Time and memory for ten times the classes, on the same rows."""
    found = {}
    for classes in (100, 1000):
        problem = synthetic.clusters(options.seed, options.rows(20_000), 16, classes)
        shared = replace(settings, strategy="shared", stages=20)
        if one := measure("gboost", problem, shared, options):
            print(f"{classes} classes: {one.seconds:.2f} s, {one.megabytes:.0f} MB")
            found[classes] = {"seconds": one.seconds, "megabytes": one.megabytes}
    for what in found.get(1000, ()):
        ratio = found[1000][what] / found[100][what]
        check(f"{what} for ten times the classes", ratio, high=10)
    return {str(classes): one for classes, one in found.items()}


def run(options: Options) -> Results:
    report = Report(
        "Shared trees until they reach LightGBM's test loss, at its depth and rate.",
        ["table    ", "stages", "seconds", "LightGBM", "ratio ", "its loss"]
        + [f"ours at {MOST_STAGES} stages"],
    )
    settings = Settings(threads=options.threads)
    results: Results = {}
    ratios = []
    for name in filter(options.wants, TABLES):
        if not (table := tables.load(options, name)):
            continue
        if not (one := _race(options, table.split(options.seed), settings)):
            print(f"MISSED: {name} has no time, or never reaches that loss")
            continue
        results[name] = one
        ratios.append(one["lightgbm_seconds"] / one["seconds"])
        spent = (f"{one[key]:.3f}" for key in ("seconds", "lightgbm_seconds"))
        losses = (f"{one[key]:.4f}" for key in ("lightgbm_loss", "last_loss"))
        report.row(name, one["stages"], *spent, times(ratios[-1]), *losses)
    check("mean against LightGBM", mean_ratio(ratios), 8)
    check("worst against LightGBM", min(ratios, default=None), 5)
    if options.wants("1000-classes"):
        results["classes"] = _growth(options, settings)
    return results
