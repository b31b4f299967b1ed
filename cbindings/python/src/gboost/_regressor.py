"""The regressor, which also ranks."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin
from sklearn.dummy import DummyRegressor

from ._data import as_doubles
from ._estimator import Estimator
from ._library import Array, DataError, ParameterError
from ._model import CLASSIFIER_LOSSES, Model

_LOG_LINK_LOSSES = ("poisson", "gamma", "tweedie")


@dataclass(kw_only=True, eq=False, repr=False)
class GradientBoostingRegressor(RegressorMixin, Estimator):
    """Stands in for sklearn.ensemble.GradientBoostingRegressor.

    `loss` may also be "poisson", "gamma", "tweedie", "lambdarank", or a function from
    labels and raw scores to (gradient, hessian). X may hold NaN, text and categories.
    After a fit, `model_` is the gboost.Model, which saves, exports and explains.
    """

    alpha: float = 0.9
    tweedie_power: float = 1.5
    ndcg_at: int = 10

    _init_method = "predict"

    def predict(self, X: Any, *, offset: ArrayLike | None = None) -> Array:
        return self._predict(X, "value", offset)

    def staged_predict(
        self, X: Any, *, offset: ArrayLike | None = None
    ) -> Iterator[Array]:
        """What predict gives after each stage."""
        return self._staged(X, "value", offset)

    def apply(self, X: Any) -> Array:
        """The index of the leaf that each row reaches: rows x stages."""
        return self._leaves(X)[:, :, 0]

    def _check_loss(self, loss: str) -> None:
        if loss in CLASSIFIER_LOSSES:
            raise ParameterError(f"loss={loss} needs GradientBoostingClassifier")

    def _check_model(self, model: Model) -> None:
        if model.get("classes").size:
            raise ParameterError("the model needs GradientBoostingClassifier")

    def _labels(self, y: Array) -> tuple[Array, None]:
        return as_doubles(y, "y"), None

    def _initial_scores(self, initial: Any, X: Any, loss: str) -> Array:
        values = np.asarray(initial.predict(X), np.float64).reshape(-1)
        if loss not in _LOG_LINK_LOSSES:
            return values
        if (values <= 0).any():
            raise DataError(f"init predicts {values.min()}: loss={loss} needs above 0")
        return np.log(values)

    def _constant_estimator(self, start: Array) -> DummyRegressor:
        value = np.exp(start) if self.model_.loss in _LOG_LINK_LOSSES else start
        return DummyRegressor().fit(np.zeros((1, self.n_features_in_)), value)
