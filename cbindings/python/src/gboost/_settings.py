"""The estimators' parameters, and how they reach the library."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator


@dataclass(kw_only=True, eq=False, repr=False)
class Settings(BaseEstimator):
    """Those that both estimators take. The library checks them when a fit starts."""

    loss: Any = "squared_error"
    learning_rate: float = 0.1
    n_estimators: int = 100
    subsample: float = 1.0
    criterion: str = "squared_error"
    min_samples_split: int | float = 2
    min_samples_leaf: int | float = 1
    min_weight_fraction_leaf: float = 0.0
    max_depth: int | None = 3
    min_impurity_decrease: float = 0.0
    init: Any = None
    random_state: int | np.random.RandomState | np.random.Generator | None = None
    max_features: int | float | str | None = None
    verbose: int = 0
    max_leaf_nodes: int | None = None
    warm_start: bool = False
    validation_fraction: float = 0.1
    n_iter_no_change: int | None = None
    tol: float = 1e-4
    ccp_alpha: float = 0.0
    scoring: str | None = None
    tree_method: str = "auto"
    max_bins: int = 255
    tail_bins: float = 0.0
    l2_regularization: float = 0.0
    l1_regularization: float = 0.0
    min_hessian_leaf: float = 0.0
    min_impurity_split: float = 0.0
    max_features_per_tree: int | float | str | None = None
    split_noise: float = 0.0
    random_cuts: int | None = None
    category_smoothing: float = 1.0
    max_split_levels: int | None = None
    categorical_features: Any = None
    monotonic_cst: Any = None
    interaction_cst: Any = None
    n_jobs: int | None = None
    preset: str | None = None


def defaults(estimator: type) -> dict[str, Any]:
    return {field.name: field.default for field in fields(estimator)}


def chosen(estimator: Settings, earlier: tuple[str, ...]) -> dict[str, Any]:
    """The parameters to name: `preset` may choose those that are at their defaults.

    A warm start must also undo what `earlier` named.
    """
    named = {"loss": estimator.loss}
    for name, default in defaults(type(estimator)).items():
        value = getattr(estimator, name)
        if type(value) is not type(default) or value != default or name in earlier:
            named[name] = value
    # The default in scikit-learn, which get_params carries over.
    if isinstance(estimator.criterion, str) and estimator.criterion == "deprecated":
        named["criterion"] = "squared_error"
    if isinstance(estimator.random_state, np.random.RandomState | np.random.Generator):
        named["random_state"] = int.from_bytes(estimator.random_state.bytes(8))
    return named
