"""SHAP interaction values of XGBoost's models, on one thread."""

import numpy as np

from . import gboost
from .gboost import Array
from .harness import Options, Results, check, isolated
from .scored_models import Workload, workloads
from .scorers import Maker, Run, at_avx2, imported
from .scoring import checked, ratios, table

ROWS = 1_000
SHAP_INTERACTION = 5


def from_gboost(work: Workload, x: Array) -> Run:
    model = imported(work.xgboost())
    return lambda: model.predict(gboost.Data(x), SHAP_INTERACTION)


def from_xgboost(work: Workload, x: Array) -> Run:
    import xgboost

    model = xgboost.Booster({"nthread": 1}, model_file=work.xgboost())
    data = xgboost.DMatrix(x, **work.feature_types())
    return lambda: np.asarray(model.predict(data, pred_interactions=True))


MAKERS: dict[str, Maker] = {
    "xgboost": from_xgboost,
    "gboost": from_gboost,
    "gboost-avx2": at_avx2(from_gboost),
}


def disagreement(work: Workload) -> float:
    """The largest difference on a few rows, in millionths of the largest value."""
    x = work.x[:32]
    ours, theirs = from_gboost(work, x)().ravel(), from_xgboost(work, x)().ravel()
    return float(1e6 * np.abs(ours - theirs).max() / np.abs(theirs).max())


def run(options: Options) -> Results:
    quick = ("100x6", "100x8", "adult", "california")
    works = [work for work in workloads(options) if options.only or work.name in quick]
    title = f"SHAP interaction values of {ROWS:,} rows"
    fields = table(title, MAKERS, works, ROWS, options)
    apart = max((isolated(disagreement, work) for work in works), default=None)
    check("largest difference from XGBoost, in millionths", apart, high=100)
    worst = min(ratios(fields, "gboost", ("xgboost",)), default=None)
    summary = checked({"interactions, worst against XGBoost": (worst, 5)})
    return {"interactions": fields, "millionths_apart": apart, "summary": summary}
