"""SHAP interaction values of XGBoost's models, on one thread."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from . import gboost
from .gboost import Array
from .harness import Options, Results, check, isolated
from .scored_models import Workload, workloads
from .scorers import Maker, Run, at_avx2, imported
from .scoring import checked, ratios, table

ROWS = 500
TARGETS = 8

ModelFile = Callable[[Workload], Path]


def _train_shared(work: Workload, path: Path) -> None:
    """Each target is the label times one of the features."""
    import xgboost

    train = work.problem.train
    features = np.nan_to_num(train.x[:20_000, :TARGETS])
    targets = train.label[:20_000, None] * features / features.std(axis=0)
    data = xgboost.DMatrix(train.x[:20_000], targets, **work.feature_types())
    params = {
        "multi_strategy": "multi_output_tree",
        "max_depth": work.depth,
        "eta": 0.1,
    }
    xgboost.train(params, data, work.stages).save_model(path)


def shared(work: Workload) -> Path:
    return work.file("xgboost.json", _train_shared)


def from_gboost(file: ModelFile, work: Workload, x: Array) -> Run:
    model = imported(file(work))
    return lambda: model.predict(gboost.Data(x), gboost.SHAP_INTERACTION)


def from_xgboost(file: ModelFile, work: Workload, x: Array) -> Run:
    import xgboost

    model = xgboost.Booster({"nthread": 1}, model_file=file(work))
    data = xgboost.DMatrix(x, **work.feature_types())
    return lambda: np.asarray(model.predict(data, pred_interactions=True))


def disagreement(file: ModelFile, work: Workload) -> float:
    """The largest difference on a few rows, in millionths of the largest value."""
    ours, theirs = (
        make(file, work, work.x[:32])().ravel() for make in (from_gboost, from_xgboost)
    )
    return float(1e6 * np.abs(ours - theirs).max() / np.abs(theirs).max())


def compare(
    title: str, file: ModelFile, works: list[Workload], options: Options
) -> Results:
    makers: dict[str, Maker] = {
        "xgboost": partial(from_xgboost, file),
        "gboost": partial(from_gboost, file),
        "gboost-avx2": at_avx2(partial(from_gboost, file)),
    }
    for work in works:
        file(work)
    heading = f"SHAP interaction values of {ROWS} rows, {title}"
    fields = table(heading, makers, works, ROWS, options)
    apart = max((isolated(disagreement, file, work) for work in works), default=None)
    check("largest difference from XGBoost, in millionths", apart, high=100)
    worst = min(ratios(fields, "gboost", ("xgboost",)), default=None)
    summary = checked({"interactions, worst against XGBoost": (worst, 5)})
    return {"interactions": fields, "millionths_apart": apart, "summary": summary}


def run(options: Options) -> Results:
    quick = ("100x6", "100x8", "adult", "california")
    works = [work for work in workloads(options) if options.only or work.name in quick]
    vectors = f"{TARGETS} outputs in each leaf"
    return {
        "scalar": compare("one output a tree", Workload.xgboost, works, options),
        "shared": compare(vectors, shared, works, options),
    }
