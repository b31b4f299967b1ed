"""The regressor, which also ranks."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin
from sklearn.dummy import DummyRegressor
from sklearn.metrics import r2_score

from ._estimator import Estimator
from ._fields import as_doubles
from ._library import Array, ParameterError
from ._model import Model
from ._settings import remembers_arguments


@remembers_arguments
@dataclass(kw_only=True, eq=False, repr=False)
class GradientBoostingRegressor(RegressorMixin, Estimator):
    """Stands in for sklearn.ensemble.GradientBoostingRegressor.

    `loss` may be any of the library's that does not classify, or a function from labels
    and raw scores to (gradient, hessian). X may hold NaN, text, categories and times.
    After a fit, `model_` is the gboost.Model, which saves, exports and explains.
    """

    alpha: float = 0.9
    tweedie_power: float = 1.5
    ndcg_at: int = 10

    _init_method = "predict"
    _metric = r2_score
    score = Estimator.score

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

    def _check_loss(self, model: Model) -> None:
        if model.task == "classification":
            loss = model.param("loss")
            raise ParameterError(f"loss={loss} needs GradientBoostingClassifier")

    def _check_model(self, model: Model) -> None:
        if model.get("classes").size:
            raise ParameterError("the model needs GradientBoostingClassifier")

    def _labels(self, y: Array) -> tuple[Array, None]:
        return as_doubles(y, "y"), None

    def _initial_values(self, initial: Any, X: Any) -> Array:
        return np.asarray(initial.predict(X), np.float64).reshape(-1)

    def _constant_estimator(self, values: Array) -> DummyRegressor:
        return DummyRegressor().fit(np.zeros((1, self.n_features_in_)), values)
