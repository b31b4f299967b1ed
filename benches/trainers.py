"""One fit by each library, at equal settings, from the caller's arrays to a model."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np
from scipy import sparse

from . import gboost
from .gboost import Array
from .problem import Problem, Rows

RATE = 0.1
Scorer = Callable[[Rows], Array]
"""Gives the raw scores of rows, offsets included."""


@dataclass(frozen=True)
class Settings:
    loss: str = "log_loss"
    depth: int | None = 6
    leaves: int | None = None
    stages: int = 100
    leaf_rows: int = 20
    l2: float = 1.0
    criterion: str = "newton"
    method: str = "fast"
    strategy: str = "auto"
    bins: int = 255
    alpha: float = 0.9
    subsample: float = 1.0
    max_features: float = 1.0
    validate: bool = False
    threads: int = 2


def gboost_params(problem: Problem, s: Settings) -> str:
    return f"""loss={s.loss} n_estimators={s.stages} learning_rate={RATE}
        max_depth={s.depth} max_leaf_nodes={s.leaves} min_samples_leaf={s.leaf_rows}
        l2_regularization={s.l2} criterion={s.criterion} tree_method={s.method}
        max_bins={s.bins} alpha={s.alpha} subsample={s.subsample} n_jobs={s.threads}
        max_features={s.max_features} multi_strategy={s.strategy}
        categorical_features={list(problem.categorical) or None}"""


def fit_gboost(problem: Problem, settings: Settings) -> Scorer:
    s, params = settings, gboost_params(problem, settings)
    valid = problem.test.data() if s.validate else None
    model = gboost.Model.create(params).fit(problem.train.data(), valid)
    to_log_odds = 2 if s.loss == "exponential" else 1
    return lambda rows: to_log_odds * model.predict(rows.data(), gboost.RAW).squeeze()


def fit_lightgbm(problem: Problem, settings: Settings, **extra: Any) -> Scorer:
    import lightgbm

    s, train = settings, problem.train
    objectives = {
        "log_loss": "multiclass" if problem.classes > 2 else "binary",
        "exponential": "binary",  # The nearest that it has.
        "squared_error": "l2",
        "absolute_error": "l1",
    }
    # With no limit, room for as many leaves as the rows allow; more would only cost.
    most_leaves = 2**s.depth if s.depth else len(train.label) // s.leaf_rows
    params = {
        "objective": objectives.get(s.loss, s.loss),
        "num_class": problem.classes if problem.classes > 2 else 1,
        "learning_rate": RATE,
        "max_depth": s.depth or -1,
        "num_leaves": s.leaves or max(2, most_leaves),
        "min_data_in_leaf": s.leaf_rows,
        "lambda_l2": s.l2,
        "max_bin": s.bins,
        "alpha": s.alpha,
        "bagging_fraction": s.subsample,
        "bagging_freq": int(s.subsample < 1),
        "feature_fraction_bynode": s.max_features,
        "num_threads": s.threads,
        "verbose": -1,
    } | extra
    # Given offsets it fits no intercept, so it is handed the best one.
    intercept = 0.0
    if train.offset is not None:
        intercept = np.log(train.label.sum() / np.exp(train.offset).sum())

    def start(rows: Rows) -> Any:
        return None if rows.offset is None else rows.offset + intercept

    def dataset(rows: Rows, reference: Any = None) -> Any:
        return lightgbm.Dataset(
            rows.x,
            rows.label,
            reference=reference,
            weight=rows.weight,
            group=rows.group_sizes(),
            init_score=start(rows),
            categorical_feature=list(problem.categorical),
        )

    data = dataset(train)
    valid = [dataset(problem.test, data)] if s.validate else None
    # Keeping the booster spares it a round trip through text.
    model = lightgbm.train(params, data, s.stages, valid, keep_training_booster=True)

    def score(rows: Rows) -> Array:
        raw = np.asarray(model.predict(rows.x, raw_score=True))
        return raw if rows.offset is None else np.asarray(raw + start(rows))

    return score


def _xgboost_params(problem: Problem, s: Settings) -> dict[str, Any]:
    """It cannot count a leaf's rows, so its hessian limit stands for as many rows."""
    params: dict[str, Any] = {
        "eta": RATE,
        "max_depth": s.depth,
        "lambda": s.l2,
        "max_bin": s.bins,
        "tree_method": "exact" if s.method == "exact" else "hist",
        "nthread": s.threads,
        "min_child_weight": s.leaf_rows,
    }
    classes = problem.classes
    if classes > 2:
        # Its hessian is 2p(1-p), the others' K/(K-1) p(1-p): these make steps equal.
        factor = 2 * (classes - 1) / classes
        params |= {"eta": RATE * factor, "lambda": s.l2 * factor, "num_class": classes}
        return params | {"objective": "multi:softprob", "min_child_weight": 0.1}
    if classes:
        limit = 0.15 * s.leaf_rows
        return params | {"objective": "binary:logistic", "min_child_weight": limit}
    if s.loss == "quantile":
        # Its smoothed steps are short: it needs this rate to reach LightGBM's loss.
        params["eta"] = 5 * RATE
        return params | {"objective": "reg:quantileerror", "quantile_alpha": s.alpha}
    return params | {"objective": "reg:squarederror"}


def _feature_types(problem: Problem) -> dict[str, Any]:
    if not problem.categorical:
        return {}
    columns = range(problem.train.x.shape[1])
    types = ["c" if column in problem.categorical else "q" for column in columns]
    return {"feature_types": types, "enable_categorical": True}


def fit_xgboost(problem: Problem, settings: Settings, **extra: Any) -> Scorer:
    import xgboost

    train = problem.train
    common = _feature_types(problem) | {"nthread": settings.threads}
    if _binned(problem, settings):
        data: Any = xgboost.QuantileDMatrix(
            train.x, train.label, max_bin=settings.bins, **common
        )
    else:
        data = xgboost.DMatrix(train.x, train.label, **common)
    params = _xgboost_params(problem, settings) | extra
    model = xgboost.train(params, data, settings.stages)
    return lambda rows: model.predict(
        xgboost.DMatrix(rows.x, **common), output_margin=True
    )


def fit_hessboost(problem: Problem, settings: Settings, **extra: Any) -> Scorer:
    import hessboost

    x, types = problem.train.x, _feature_types(problem)
    in_place = not sparse.issparse(x)
    if in_place:
        # It borrows an array only if nothing can write to it.
        for array in (x, x if x.base is None else x.base):
            array.flags.writeable = False
    data = hessboost.DMatrix(x, problem.train.label, copy=not in_place, **types)
    params = _xgboost_params(problem, settings) | extra
    model = hessboost.train(params, data, settings.stages)
    return lambda rows: model.predict(
        hessboost.DMatrix(rows.x, **types), output_margin=True
    )


def fit_onedal(problem: Problem, settings: Settings) -> Scorer:
    import daal4py

    daal4py.daalinit(settings.threads)
    labels = problem.train.label.astype(np.float32)[:, None]
    common = {"nClasses": problem.classes, "fptype": "float"}
    trainer = daal4py.gbt_classification_training(
        splitMethod="inexact",
        maxIterations=settings.stages,
        maxTreeDepth=settings.depth,
        shrinkage=RATE,
        lambda_=settings.l2,
        minObservationsInLeafNode=settings.leaf_rows,
        maxBins=settings.bins,
        **common,
    )
    model = trainer.compute(problem.train.x, labels).model

    def score(rows: Rows) -> Array:
        wanted = "computeClassProbabilities"
        scorer = daal4py.gbt_classification_prediction(
            resultsToEvaluate=wanted, **common
        )
        logs = np.log(scorer.compute(rows.x, model).probabilities.clip(1e-30))
        return np.asarray(logs if problem.classes > 2 else logs[:, 1] - logs[:, 0])

    return score


def fit_scikit_learn(problem: Problem, settings: Settings) -> Scorer:
    from sklearn.ensemble import GradientBoostingRegressor

    model = GradientBoostingRegressor(
        n_estimators=settings.stages,
        max_depth=settings.depth,
        min_samples_leaf=settings.leaf_rows,
        random_state=0,
    ).fit(problem.train.x, problem.train.label)
    return lambda rows: np.asarray(model.predict(rows.x))


def _onedal_takes(problem: Problem, settings: Settings) -> bool:
    """It has no sparse input, missing values in training, or quantile loss."""
    dense = not sparse.issparse(problem.train.x) and not problem.categorical
    return dense and problem.classes > 0 and _binned(problem, settings)


@dataclass(frozen=True)
class Trainer:
    fit: Callable[[Problem, Settings], Scorer]
    module: str = "ctypes"
    takes: Callable[[Problem, Settings], bool] = lambda problem, settings: True
    simd: str | None = None

    def available(self) -> bool:
        """Imports its package, so that the children need not."""
        return bool(find_spec(self.module) and import_module(self.module))

    def enter(self) -> None:
        """Prepares a fresh child process."""
        if self.simd:
            os.environ["GBOOST_SIMD"] = self.simd


def _binned(problem: Problem, settings: Settings) -> bool:
    return settings.method != "exact"


def _changed(
    fit: Callable[[Problem, Settings], Scorer], **changes: Any
) -> Callable[[Problem, Settings], Scorer]:
    return lambda problem, settings: fit(problem, replace(settings, **changes))


_GOSS = partial(fit_lightgbm, data_sample_strategy="goss")
_BY_GRADIENT: dict[str, Any] = {"sampling_method": "gradient_based", "subsample": 0.3}
SHORTCUTS = {
    "lightgbm-64": Trainer(
        _changed(partial(fit_lightgbm, use_quantized_grad=True), bins=63),
        "lightgbm",
        _binned,
    ),
    "lightgbm-goss-64": Trainer(_changed(_GOSS, bins=63), "lightgbm", _binned),
    "xgboost-sampled-64": Trainer(
        _changed(partial(fit_xgboost, **_BY_GRADIENT), bins=64), "xgboost", _binned
    ),
    "hessboost-64": Trainer(_changed(fit_hessboost, bins=64), "hessboost", _binned),
    "hessboost-sampled-64": Trainer(
        _changed(partial(fit_hessboost, **_BY_GRADIENT), bins=64), "hessboost", _binned
    ),
}
"""The peers as a user in a hurry would set them."""

TRAINERS = SHORTCUTS | {
    "lightgbm": Trainer(fit_lightgbm, "lightgbm", _binned),
    "scikit-learn": Trainer(
        fit_scikit_learn, "sklearn", lambda p, s: not _binned(p, s)
    ),
    "lightgbm-quantized": Trainer(
        partial(fit_lightgbm, use_quantized_grad=True), "lightgbm", _binned
    ),
    "xgboost": Trainer(fit_xgboost, "xgboost"),
    "hessboost": Trainer(fit_hessboost, "hessboost"),
    "onedal": Trainer(fit_onedal, "daal4py", _onedal_takes),
    "gboost": Trainer(fit_gboost),
    "gboost-avx2": Trainer(fit_gboost, simd="avx2"),
    "gboost-hist": Trainer(_changed(fit_gboost, method="hist"), takes=_binned),
    "gboost-hist-avx2": Trainer(
        _changed(fit_gboost, method="hist"), takes=_binned, simd="avx2"
    ),
    "gboost-baseline": Trainer(fit_gboost, simd="baseline"),
}
