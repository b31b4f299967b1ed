"""A live decision, one row a call from C: its SHAP values, and models of many trees."""

import ctypes
import json
import os
from ctypes import byref, c_uint64, c_void_p
from functools import partial
from pathlib import Path

import numpy as np

from . import gboost, scorers
from .gboost import Array
from .harness import Options, Report, Results, best_seconds, check, isolated, times
from .load import load
from .scored_models import Workload, workloads
from .scorers import Run, at_avx2, from_c, imported
from .scoring import checked

EXPLAINED = ("100x4x10", "1000x4-gaps", "100x6", "100x6x400", "100x8", "adult")
SHAP_CALLS = 50
ROW_CALLS = 2_000

LEVELS = (5, 12, 30, 100)
DERIVED = "tree_method=hist learning_rate=0.01 subsample=0.5 max_features=0.3 \
min_samples_leaf=10 derived_features=20"
MANY_TREES = {
    "preset": "preset=auto",
    "1000x4": f"{DERIVED} n_estimators=1000 max_depth=4",
    "2000x6": f"{DERIVED} n_estimators=2000 max_depth=6",
    "3000x8": f"{DERIVED} n_estimators=3000 max_depth=8",
}


def explainer(model: gboost.Model, folder: Path, x: Array, outputs: int) -> Run:
    call = gboost.library().gb_predict_row, model
    return from_c(folder, x, "gboost_shap", call, outputs * (x.shape[1] + 1))


def shap_gboost(peer: str, work: Workload, x: Array) -> Run:
    return explainer(imported(getattr(work, peer)()), work.folder, x, work.outputs())


def shap_xgboost(work: Workload, x: Array) -> Run:
    """Through its C call. Each row's matrix is built beforehand, off the clock."""
    import xgboost

    model = xgboost.Booster({"nthread": 1}, model_file=work.xgboost())
    rows = [xgboost.DMatrix(row[None], **work.feature_types()) for row in x]
    flags = {"training": False, "strict_shape": False}
    stages = {"iteration_begin": 0, "iteration_end": 0}
    contributions = json.dumps({"type": 2, **flags, **stages}).encode()
    predict = xgboost.core._LIB.XGBoosterPredictFromDMatrix
    shape, dimensions, values = c_void_p(), c_uint64(), c_void_p()
    results = byref(shape), byref(dimensions), byref(values)
    out = np.zeros((len(x), work.outputs() * (x.shape[1] + 1)), np.float32)
    places = [row.ctypes.data for row in out]

    def run() -> Array:
        for row, place in zip(rows, places):
            if predict(model.handle, row.handle, contributions, *results):
                raise RuntimeError("xgboost failed to explain a row")
            ctypes.memmove(place, values, out.strides[0])
        return out

    return run


def time_shap(make: scorers.Maker, work: Workload, repeats: int) -> tuple[float, Array]:
    """Microseconds a row, and all the values."""
    run = make(work, work.x[:SHAP_CALLS])
    values = run()
    return 1e6 * best_seconds(run, 4 * repeats, budget=0.3) / SHAP_CALLS, values


def compare_shap(options: Options) -> Results:
    peers: dict[str, scorers.Maker] = {
        "lightgbm": partial(scorers.row_lightgbm, shap=True),
        "xgboost": shap_xgboost,
    }
    headings = ["model".ljust(14), "made by ", "its own ", "gboost  ", "with AVX2"]
    title = "SHAP values of one row, µs. Ratio: its own over gboost with AVX2."
    report, fields = Report(title, [*headings, "ratio"]), {}
    for work in workloads(options, EXPLAINED):
        for peer in filter(options.uses, peers):
            ours = partial(shap_gboost, peer)
            (own, expected), (best, _), (avx2, found) = (
                isolated(time_shap, make, work, options.repeats)
                for make in (peers[peer], ours, at_avx2(ours))
            )
            np.testing.assert_allclose(found, expected, atol=1e-4)
            cells = (f"{time:,.1f}" for time in (own, best, avx2))
            report.row(work.name, peer, *cells, times(own / avx2))
            fields[f"{work.name}, {peer}"] = {"own": own, "best": best, "avx2": avx2}
    worst = min((it["own"] / it["avx2"] for it in fields.values()), default=None)
    summary = checked({"one row's SHAP values with AVX2, worst lead": (worst, 10)})
    return {"microseconds": fields, "summary": summary}


def mixed_table(options: Options) -> tuple[Array, Array]:
    """Thirty columns, of which the first few are categories."""
    random, rows = np.random.default_rng(options.seed), options.rows(8_000)
    x = random.normal(size=(rows + ROW_CALLS, 30))
    x[:, : len(LEVELS)] = random.integers(LEVELS, size=(len(x), len(LEVELS)))
    y = (
        np.sin(x[:, :16]).sum(axis=1)
        + x[:, 7] * x[:, 8]
        + x[:, 9] / (2 + x[:, 10] ** 2)
    )
    return x, y + random.normal(size=len(x))


def time_many(path: Path, x: Array, level: str, repeats: int) -> list[float]:
    """The trees, and the microseconds for a row's value and for its SHAP values."""
    os.environ["GBOOST_SIMD"] = level
    model = load(path)
    call = gboost.library().gb_predict, model
    runs = {
        len(x): from_c(path.parent, x, "gboost", call, 1),
        SHAP_CALLS: explainer(model, path.parent, x[:SHAP_CALLS], 1),
    }
    trees = model.predict(gboost.Data(x[:1]), gboost.LEAF).size
    spent = (best_seconds(run, 4 * repeats, 0.3) / rows for rows, run in runs.items())
    return [trees, *(1e6 * seconds for seconds in spent)]


def fit(params: str, x: Array, y: Array, path: Path) -> None:
    categories = f"categorical_features={list(range(len(LEVELS)))}"
    model = gboost.Model.create(f"{params} {categories}").fit(gboost.Data(x, label=y))
    gboost.call("gb_save", model, str(path))


def many_trees(options: Options) -> Results:
    x, y = mixed_table(options)
    folder = options.out / "models" / f"many-trees-{options.seed}-{len(x)}"
    folder.mkdir(parents=True, exist_ok=True)
    headings = ["model   ", "level   ", "trees   ", "value   ", "SHAP"]
    title = "Models with categories and derived features, µs a row"
    report, fields = Report(title, headings), {}
    for name, params in MANY_TREES.items():
        path = folder / f"{name}.gboost"
        if not path.exists():
            isolated(fit, params, x[ROW_CALLS:], y[ROW_CALLS:], path)
        for level in ("avx512", "avx2", "baseline"):
            field = isolated(time_many, path, x[:ROW_CALLS], level, options.repeats)
            report.row(name, level, field[0], *(f"{it:,.1f}" for it in field[1:]))
            fields[f"{name}, {level}"] = field
    for name in MANY_TREES:
        check(f"{name}, µs for one row with AVX2", fields[f"{name}, avx2"][1], high=10)
    return {"trees_value_shap": fields}


def run(options: Options) -> Results:
    """--only names the peers' models, and leaves out those of many trees."""
    shap = compare_shap(options)
    return {"shap": shap, "many_trees": None if options.only else many_trees(options)}
