"""Each loss, option and layout beside LightGBM doing the same: none may be slower."""

from collections.abc import Callable
from dataclasses import asdict, replace

import numpy as np

from .gboost import Array
from .harness import Options, Report, Results, check, times
from .measure import measure
from .problem import Problem, Rows
from .synthetic import dense as generate
from .synthetic import scattered, with_ids
from .trainers import Settings
from .training import Maker, dense

ROWS, COLUMNS = 60_000, 28


def usual(target: str = "binary") -> Maker:
    return dense(ROWS, COLUMNS, target)


def altered(change: Callable[[Rows, np.random.Generator], Rows]) -> Maker:
    def make(options: Options) -> Problem:
        plain = generate(options.seed, options.rows(ROWS), COLUMNS)
        random = np.random.default_rng(options.seed)
        train, test = change(plain.train, random), change(plain.test, random)
        return replace(plain, train=train, test=test)

    return make


def stored_as(convert: Callable[[Array], Array]) -> Maker:
    return altered(lambda rows, _: replace(rows, x=convert(rows.x)))


def with_weights(rows: Rows, random: np.random.Generator) -> Rows:
    return replace(rows, weight=random.gamma(4, 0.25, len(rows.label)))


def with_gaps(rows: Rows, random: np.random.Generator) -> Rows:
    return replace(rows, x=np.where(random.random(rows.x.shape) < 0.2, np.nan, rows.x))


def tiny(options: Options) -> Problem:
    return generate(options.seed, 150, 4, classes=3)


CASES: dict[str, tuple[Maker, Settings]] = {
    "squared_error": (usual("real"), Settings("squared_error")),
    "absolute_error": (usual("real"), Settings("absolute_error")),
    "huber": (usual("real"), Settings("huber")),
    "quantile": (usual("real"), Settings("quantile")),
    "log_loss": (usual(), Settings()),
    "exponential": (usual(), Settings("exponential")),
    "poisson": (usual("counts"), Settings("poisson")),
    "gamma": (usual("amounts"), Settings("gamma")),
    "tweedie": (usual("claims"), Settings("tweedie")),
    "lambdarank": (usual("grades"), Settings("lambdarank")),
    "default-criterion": (usual(), Settings(criterion="squared_error")),
    "weights": (altered(with_weights), Settings()),
    "subsample": (usual(), Settings(subsample=0.5)),
    "max_features": (usual(), Settings(max_features=0.3)),
    "255-leaves": (usual(), Settings(depth=None, leaves=255)),
    "unlimited-depth": (usual(), Settings(depth=None, stages=20)),
    "26-classes": (dense(20_000, 16, classes=26), Settings(stages=30)),
    "validation": (usual(), Settings(validate=True)),
    "missing": (altered(with_gaps), Settings()),
    "f64": (stored_as(lambda x: x.astype(np.float64)), Settings()),
    "column-major": (stored_as(np.asfortranarray), Settings()),
    "100k-columns": (lambda o: scattered(o.seed, 20_000, 100_000, 50), Settings()),
    "100k-ids": (lambda o: with_ids(o.seed, o.rows(500_000), 100_000), Settings()),
    "1000-stages": (usual(), Settings(stages=1000)),
    "150-rows": (tiny, Settings()),
    "150-rows-auto": (tiny, Settings(method="auto")),
}


def run(options: Options) -> Results:
    report = Report(
        "No cliff: seconds, test loss and MB. *: loss over 1% above LightGBM's.",
        [
            "case".ljust(17),
            "gboost   ",
            "loss    ",
            "MB ",
            "LightGBM",
            "loss    ",
            "MB ",
        ]
        + ["ratio   "],
    )
    results: Results = {}
    ratios = []
    for name, (make, settings) in CASES.items():
        if not options.wants(name) or not (problem := make(options)):
            continue
        settings = replace(settings, threads=options.threads)
        ours = measure("gboost", problem, settings, options)
        peer = measure("lightgbm", problem, settings, options)
        verdict = "-"
        if ours and peer:
            ratios.append(peer.seconds / ours.seconds)
            verdict = times(ratios[-1]) + ("" if ours.matches(peer) else " *")
        pair = {"gboost": ours, "lightgbm": peer}
        cells = [
            c for found in pair.values() for c in (found.cells() if found else "---")
        ]
        report.row(name, *cells, verdict)
        results[name] = {lib: asdict(found) for lib, found in pair.items() if found}
    check("worst against LightGBM", min(ratios, default=None), 1)
    for name in ("100k-columns", "100k-ids"):
        if len(pair := results.get(name, {})) == 2:
            check(name, pair["lightgbm"]["seconds"] / pair["gboost"]["seconds"], 3)
    return results
