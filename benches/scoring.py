"""Scoring and SHAP on one thread: in batches, and one row a call from C."""

from collections import deque
from importlib.util import find_spec

import numpy as np

from . import gboost, scorers
from .gboost import Array
from .harness import (
    Options,
    Report,
    Results,
    best_seconds,
    check,
    isolated,
    mean_ratio,
    times,
)
from .scored_models import NUMERIC, SCORED_ROWS, Workload, workloads
from .scorers import Maker, at_avx2

Field = dict[str, float]
"""Nanoseconds a row, by library."""

# The first of each gives the answers that the others are checked against.
BATCH: dict[str, Maker] = {
    "lightgbm": scorers.batch_lightgbm,
    "xgboost": scorers.batch_xgboost,
    "onedal": scorers.batch_onedal,
    "hessboost": scorers.batch_hessboost,
    "tl2cgen": scorers.batch_tl2cgen,
    "catboost": scorers.batch_catboost,
    "gboost": scorers.batch_gboost,
    "gboost-f64": scorers.batch_gboost_doubles,
    "gboost-avx2": at_avx2(scorers.batch_gboost),
}
ONE_ROW: dict[str, Maker] = {
    "lightgbm": scorers.row_lightgbm,
    "tl2cgen": scorers.row_tl2cgen,
    "gboost": scorers.row_gboost,
    "gboost-avx2": at_avx2(scorers.row_gboost),
}
SHAP: dict[str, Maker] = {
    "xgboost": scorers.shap_xgboost,
    "gboost": scorers.shap_gboost,
    "gboost-avx2": at_avx2(scorers.shap_gboost),
}
NUMERIC_BATCH: dict[str, Maker] = {
    **{name: BATCH[name] for name in ("hessboost", "xgboost", "onedal", "gboost")},
    "gboost-avx2": BATCH["gboost-avx2"],
    "gboost-avx2-f64": at_avx2(scorers.batch_gboost_doubles),
}
COUNTED = ("lightgbm", "xgboost", "onedal", "hessboost", "tl2cgen")
ONE_ROW_CALLS = 10_000
SHAP_ROWS = 10_000
# Compiling the larger models to C takes minutes.
MOST_COMPILED_LEAVES = 10_000


def takes(library: str, work: Workload, options: Options) -> bool:
    if not options.uses(library):
        return False
    if library == "onedal":
        return bool(find_spec("daal4py")) and not work.problem.categorical
    if library == "tl2cgen" and not options.libraries:
        trees = work.stages * work.outputs()
        return trees << work.depth <= MOST_COMPILED_LEAVES
    return True


def time_one(
    make: Maker, work: Workload, x: Array, repeats: int
) -> tuple[float, Array]:
    """Nanoseconds a row, and the last column of the answers."""
    run = make(work, x)
    answers: deque[Array] = deque(maxlen=1)
    best = best_seconds(lambda: answers.append(run()), 4 * repeats, budget=0.4)
    return 1e9 * best / len(x), answers[0].reshape(len(x), -1)[:, -1]


def compare(
    makers: dict[str, Maker], work: Workload, rows: int, options: Options
) -> Field:
    field, reference = {}, None
    for library, make in makers.items():
        if not takes(library, work, options):
            continue
        x = work.x[:rows]
        field[library], answers = isolated(time_one, make, work, x, options.repeats)
        if makers is not SHAP and library in ("xgboost", "catboost"):
            continue
        reference = answers if reference is None else reference
        agreeing = np.isclose(answers, reference, rtol=1e-4, atol=1e-5).mean()
        if agreeing < 1:
            print(f"({work.name}: {library} differs on {1 - agreeing:.2%} of rows)")
    return field


def speedup(field: Field, ours: str, peers: tuple[str, ...]) -> float | None:
    rivals = [field[peer] for peer in peers if peer in field]
    return min(rivals) / field[ours] if rivals and ours in field else None


def ratios(fields: dict[str, Field], ours: str, peers: tuple[str, ...]) -> list[float]:
    return [
        ratio for field in fields.values() if (ratio := speedup(field, ours, peers))
    ]


def table(
    title: str,
    makers: dict[str, Maker],
    works: list[Workload],
    rows: int,
    options: Options,
) -> dict[str, Field]:
    headings = ["model".ljust(14), *(name.ljust(8) for name in makers), "ratio"]
    report = Report(
        f"{title}, ns a row. Ratio: fastest counted peer over gboost.", headings
    )
    fields = {}
    for work in works:
        field = fields[work.name] = compare(makers, work, rows, options)
        cells = (f"{field[name]:,.0f}" if name in field else "-" for name in makers)
        report.row(work.name, *cells, times(speedup(field, "gboost", COUNTED)))
    return fields


def checked(figures: dict[str, tuple[float | None, float]]) -> Results:
    for claim, (value, target) in figures.items():
        check(claim, value, target)
    return {claim: value for claim, (value, _) in figures.items()}


def run(options: Options) -> Results:
    works = list(workloads(options))
    title = "Batches of float32 rows (CatBoost's symmetric trees are not counted)"
    batch = table(title, BATCH, works, len(works[0].x) if works else 0, options)
    single = table("One row a call from C", ONE_ROW, works, ONE_ROW_CALLS, options)
    best, avx2 = (ratios(batch, ours, COUNTED) for ours in ("gboost", "gboost-avx2"))
    fast_path = ratios(single, "gboost", ("lightgbm",))
    compiled = ratios(single, "gboost", ("tl2cgen",))
    figures: dict[str, tuple[float | None, float]] = {
        "batch, mean against the fastest peer": (mean_ratio(best), 2),
        "batch, worst against the fastest peer": (min(best, default=None), 1),
        "batch with AVX2, mean against the fastest peer": (mean_ratio(avx2), 1),
        "batch with AVX2, worst against the fastest peer": (min(avx2, default=None), 1),
        "one row, mean against LightGBM": (mean_ratio(fast_path), 8),
        "one row, worst against LightGBM": (min(fast_path, default=None), 8),
        "one row, mean against TL2cgen": (mean_ratio(compiled), 5),
        "one row, worst against TL2cgen": (min(compiled, default=None), 5),
    }
    apart = {}
    for kind, has_levels in (("numeric", False), ("categorical", True)):
        names = [it.name for it in works if bool(it.problem.categorical) == has_levels]
        for ours in ("gboost", "gboost-avx2"):
            means = apart[f"{kind}, {ours}"] = [
                mean_ratio(ratios({name: fields[name] for name in names}, ours, peers))
                for fields, peers in ((batch, COUNTED), (single, ("lightgbm",)))
            ]
            leads = "batch {}, one row {}".format(*map(times, means))
            print(f"{kind} models, {ours}: {leads}")
    summary = checked(figures)
    return {"batch": batch, "one_row": single, "apart": apart, "summary": summary}


def run_numeric(options: Options) -> Results:
    """Models of many shapes without categories, which the peers score fastest."""
    works = list(workloads(options, NUMERIC))
    batch = table("Batches", NUMERIC_BATCH, works, SCORED_ROWS, options)
    makers = {name: make for name, make in ONE_ROW.items() if name != "tl2cgen"}
    single = table("One row a call from C", makers, works, ONE_ROW_CALLS, options)
    avx2 = ratios(batch, "gboost-avx2", COUNTED)
    avx2 += ratios(batch, "gboost-avx2-f64", COUNTED)
    fast_path = ratios(single, "gboost-avx2", ("lightgbm",))
    figures: dict[str, tuple[float | None, float]] = {
        "batch with AVX2, mean against the fastest peer": (mean_ratio(avx2), 3.5),
        "batch with AVX2, worst against the fastest peer": (
            min(avx2, default=None),
            2.5,
        ),
        "one row with AVX2, mean against LightGBM": (mean_ratio(fast_path), 12),
        "one row with AVX2, worst against LightGBM": (min(fast_path, default=None), 6),
    }
    return {"batch": batch, "one_row": single, "summary": checked(figures)}


def time_shared(outputs: int, options: Options) -> Field:
    """XGBoost's 100 trees of depth 5 with vector leaves, scored by both libraries."""
    import xgboost

    random = np.random.default_rng(options.seed)
    x = random.standard_normal((4096, 16), np.float32)
    labels = x[:500] @ random.standard_normal((16, outputs))
    params = {"multi_strategy": "multi_output_tree", "max_depth": 5, "max_bin": 32}
    params |= {"eta": 0.05, "nthread": 1}
    theirs = xgboost.train(params, xgboost.DMatrix(x[:500], labels), 100)
    ours = gboost.Model.imported("xgboost", bytes(theirs.save_raw()))
    ours.set_params("n_jobs=1")
    runs: dict[str, scorers.Run] = {
        "xgboost": lambda: np.asarray(theirs.inplace_predict(x)),
        "gboost": lambda: ours.predict(gboost.Data(x)),
    }
    np.testing.assert_allclose(runs["gboost"](), runs["xgboost"](), atol=1e-3)
    return {
        name: 1e9 * best_seconds(run, 4 * options.repeats) / len(x)
        for name, run in runs.items()
    }


def run_shared(options: Options) -> Results:
    report = Report(
        "Shared trees, ns a row", ["outputs", "xgboost ", "gboost  ", "ratio"]
    )
    fields = {}
    for outputs in (2, 7, 26, 1000):
        field = fields[str(outputs)] = isolated(time_shared, outputs, options)
        cells = (f"{time:,.0f}" for time in field.values())
        report.row(outputs, *cells, times(speedup(field, "gboost", COUNTED)))
    worst = min(ratios(fields, "gboost", COUNTED))
    figures = checked({"shared trees, worst against XGBoost": (worst, 2)})
    return {"shared": fields, "summary": figures}


def run_shap(options: Options) -> Results:
    """Without --only, leaves out the models on which XGBoost takes ten seconds or more."""
    quick = ("100x6", "adult", "california")
    works = [work for work in workloads(options) if options.only or work.name in quick]
    fields = table(
        f"SHAP values of {SHAP_ROWS:,} rows", SHAP, works, SHAP_ROWS, options
    )
    worst = min(ratios(fields, "gboost", ("xgboost",)), default=None)
    return {
        "shap": fields,
        "summary": checked({"SHAP, worst against XGBoost": (worst, 3)}),
    }
