"""The regressor, which also ranks and fits times to an event."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils import Tags

from ._data import Data
from ._estimator import Estimator, lazy_on_dask
from ._fields import as_array, as_doubles, has_several_targets, split_events
from ._library import Array, ParameterError
from ._model import Model
from ._settings import remembers_arguments


@remembers_arguments
@dataclass(kw_only=True, eq=False, repr=False)
class GradientBoostingRegressor(RegressorMixin, Estimator):
    """Stands in for sklearn.ensemble.GradientBoostingRegressor.

    `loss` may be any of the library's that does not classify, or a function from labels
    and raw scores to (gradient, hessian). X may hold NaN, text, categories and times.
    y may have a column for each of several targets.
    After a fit, `model_` is the gboost.Model, which saves, exports and explains.
    """

    alpha: float | Sequence[float] = 0.9
    n_outputs: int | None = None
    tweedie_power: float = 1.5
    ndcg_at: int = 10
    ndcg_gain: str = "auto"
    survival_times: Sequence[float] | None = None

    __metadata_request__fit: ClassVar = {"offset": True, "event": True}
    __metadata_request__score: ClassVar = {"offset": True, "event": True}

    _init_method = "predict"
    _metric = r2_score

    @lazy_on_dask
    def predict(self, X: Any, *, offset: ArrayLike | None = None) -> Array:
        """One value for each row, or rows x targets, levels, or mean and deviation."""
        return self._predict(X, "value", offset)

    @lazy_on_dask
    def predict_survival(
        self, X: Any, times: ArrayLike | None = None, *, offset: ArrayLike | None = None
    ) -> Array:
        """Rows x times: the chance of outliving each of `times` or `survival_times_`."""
        model = self._read_at(times)
        features, offset = self._inputs(X, offset)
        return model.predict(features, "survival", offset=offset)

    @property
    def survival_times_(self) -> Array:
        """The parameter `survival_times`, or else those that the fit chose."""
        if not (times := self._read_at(None).get("survival_times")).size:
            raise AttributeError("survival_times_ needs loss='cox' or loss='aft'")
        return times

    def _read_at(self, times: ArrayLike | None) -> Model:
        chosen = self.survival_times if times is None else np.atleast_1d(times)
        return copy.copy(self._fitted()).set_params(survival_times=chosen)

    def score(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        offset: ArrayLike | None = None,
        event: ArrayLike | None = None,
    ) -> float:
        """R2, or where that has no meaning the library's default, such as concordance."""
        model, (y, event) = self._fitted(), split_events(y, event)
        if event is None and model.task != "survival" and not model.output_names:
            return Estimator.score(self, X, y, sample_weight, offset=offset)
        features, offset = self._inputs(X, offset)
        given = as_array(y, "y")
        labels = given[:, 0] if given.shape[1:] == (1,) else given
        data = Data(features, labels, weight=sample_weight, offset=offset, event=event)
        return model.score(data)

    def staged_predict(
        self, X: Any, *, offset: ArrayLike | None = None
    ) -> Iterator[Array]:
        """What predict gives after each stage."""
        return self._staged(X, "value", offset)

    @lazy_on_dask
    def apply(self, X: Any) -> Array:
        """The index of the leaf that each row reaches: rows x stages.

        With a tree for each of several outputs, there is a third axis for those.
        """
        leaves = self._leaves(X)
        return leaves[:, :, 0] if leaves.shape[2] == 1 else leaves

    def _check_loss(self, model: Model, y: Array) -> None:
        if model.task == "classification":
            loss = model.param("loss")
            raise ParameterError(f"loss={loss} needs GradientBoostingClassifier")

    def _check_model(self, model: Model) -> None:
        if model.get("classes").size:
            raise ParameterError("the model needs GradientBoostingClassifier")

    def _labels(self, y: Array) -> tuple[Array, None]:
        return as_doubles(y, "y", 2), None

    def _initial_values(self, initial: Any, X: Any) -> Array:
        values = np.asarray(initial.predict(X), np.float64)
        return values if has_several_targets(values) else values.reshape(-1)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags
