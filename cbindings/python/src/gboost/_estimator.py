"""What the two estimators offer once fitted."""

import copy
import functools
import inspect
import math
from abc import abstractmethod
from collections.abc import Callable, Iterator
from typing import Any, ClassVar, Self, cast

import numpy as np
from numpy.typing import ArrayLike
from sklearn.dummy import DummyRegressor
from sklearn.utils import Tags

from ._data import Data
from ._features import is_dask, is_dict, is_request
from ._fields import as_array
from ._fitting import Fitting
from ._foreign import Method, advises
from ._library import Array, NotFittedError
from ._links import from_raw
from ._model import Model, Output
from ._notebook import Report
from ._rows import Rows
from ._settings import defaults
from ._shap import explanation
from ._trees import decision_trees

# The most numbers (1 GiB) that a staged generator computes ahead.
_STAGED_NUMBERS = 2**27


def lazy_on_dask(method: Method) -> Method:
    """Makes a scoring method answer a Dask collection with a Dask array."""

    @functools.wraps(method)
    def wrapper(self: Any, X: Any, *arguments: Any, **options: Any) -> Any:
        if not is_dask(X):
            return method(self, X, *arguments, **options)
        from ._dask import scoring

        bound = inspect.signature(method).bind(self, X, *arguments, **options)
        rest = dict(list(bound.arguments.items())[2:])
        return scoring.predict(self, method.__name__, X, rest)

    return advises(cast(Method, wrapper))


def _row_blocks(data: Data, count: int) -> list[Data]:
    count = min(count, len(data))
    if count < 2:
        return [data]
    blocks = np.arange(len(data)) * count // len(data)
    return [data.fold(blocks, block)[1] for block in range(count)]


def _stages(model: Model, data: Data, output: Output, window: slice) -> Array:
    every = model.predict_staged(data, output)
    return every if len(every[window]) == len(every) else every[window].copy()


class Estimator(Fitting):
    # A model fitted with offsets cannot be scored without them, so each is routed.
    __metadata_request__fit: ClassVar = {"offset": True}
    __metadata_request__predict: ClassVar = {"offset": True}
    __metadata_request__score: ClassVar = {"offset": True}

    _metric: ClassVar[Callable[..., float]]

    def _constant_estimator(self, values: Array) -> Any:
        """A fitted dummy that predicts these values, or these shares of classes."""
        y = values if len(values) == 1 else [values]
        return DummyRegressor().fit(np.zeros((1, self.n_features_in_)), y)

    @abstractmethod
    def predict(self, X: Any, *, offset: ArrayLike | None = None) -> Array: ...

    def score(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        offset: ArrayLike | None = None,
    ) -> float:
        """Accuracy for the classifier, and R2 for the regressor."""
        if is_dask(X):
            from ._dask import scoring

            lazy = self.predict(X, offset=offset)
            return scoring.measure(type(self)._metric, lazy, y, sample_weight)
        if sample_weight is not None:
            sample_weight = as_array(sample_weight, "sample_weight")
        labels, predicted = as_array(y, "y"), self.predict(X, offset=offset)
        return type(self)._metric(labels, predicted, sample_weight=sample_weight)

    @classmethod
    def from_model(cls, model: Model) -> Self:
        """A fitted estimator around a model that was loaded, imported or searched for."""
        usual, params = Model().params, model.fitted_params
        names = params.keys() & defaults(cls).keys()
        # Under a preset, the library lists only those that were set.
        if params.get("preset") is None:
            names = {name for name in names if params[name] != usual[name]}
        estimator = cls(**{name: params[name] for name in names})
        estimator._check_model(model)
        estimator._keep_columns(model.n_features, model.feature_names or None)
        estimator._fit.is_wrapped = True
        estimator._adopt(copy.copy(model), 0)
        return estimator

    @abstractmethod
    def _check_model(self, model: Model) -> None:
        """Refuses a model of the other kind, and learns a classifier's classes."""

    def _fitted(self) -> Model:
        if not self.__sklearn_is_fitted__():
            name = type(self).__name__
            raise NotFittedError(f"This {name} is not fitted yet: call fit first")
        if self.n_jobs != self._fit.n_jobs:
            self.model_.set_params(n_jobs=self.n_jobs)
            self._fit.n_jobs = self.n_jobs
        return self.model_

    def _inputs(self, X: Any, offset: ArrayLike | None) -> tuple[Any, ArrayLike | None]:
        features = self._features(X)
        if self._fit.initial is not None:
            offset = self._offset(X, offset, self.model_)
        return features, offset

    def _predict(self, X: Any, output: Output, offset: ArrayLike | None) -> Array:
        model = self._fitted()
        if type(X) is not np.ndarray and self._takes_as_request(X):
            answer = model._predict_request(X, output, offset)
            if answer is not None:
                return answer
        features, offset = self._inputs(X, offset)
        return model.predict(features, output, offset=offset)

    def _takes_as_request(self, X: Any) -> bool:
        """Whether X is one row that _inputs would pass as it is."""
        names = self._fit.names
        if names is None or self._fit.initial is not None or not is_request(X):
            return False
        return is_dict(X) or bool(X.columns.tolist() == names)

    def _staged(
        self, X: Any, output: Output, offset: ArrayLike | None
    ) -> Iterator[Array]:
        model = copy.copy(self._fitted())
        features, offset = self._inputs(X, offset)
        data, stages = Data(features, offset=offset), model.n_stages
        width = model.width(output)
        ahead = max(1, _STAGED_NUMBERS // max(1, len(data) * width))
        # The library scores every stage at once, so too many stages mean fewer rows.
        parts = _row_blocks(data, -(-stages // ahead))
        for first in range(0, stages, ahead):
            window = slice(first, first + ahead)
            blocks = [_stages(model, part, output, window) for part in parts]
            # Copies, so that keeping one stage does not keep them all.
            yield from map(np.concatenate, zip(*blocks, strict=True))
            del blocks

    def _leaves(self, X: Any) -> Array:
        leaves = self._fitted().predict(self._features(X), "leaf")
        return leaves.reshape(-1, self.n_estimators_, self.n_trees_per_iteration_)

    @lazy_on_dask
    def shap_values(self, X: Any, *, offset: ArrayLike | None = None) -> Array:
        """Each feature's share of the raw score, and last the expected value.

        Rows x (features + 1), or with several raw scores, rows x scores x that.
        """
        return self._by_score(self._predict(X, "shap", offset), 1)

    @lazy_on_dask
    def shap_interaction_values(
        self, X: Any, *, offset: ArrayLike | None = None
    ) -> Array:
        """shap_values with one more axis of features + 1, along which they add up."""
        return self._by_score(self._predict(X, "shap_interaction", offset), 2)

    def shap_explanation(self, X: Any, *, offset: ArrayLike | None = None) -> Any:
        """A shap.Explanation of the raw scores, for that package's plots."""
        values = self._predict(X, "shap", offset)
        return explanation(self.model_, X, values)

    def report(
        self,
        X: Any = None,
        y: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        *,
        offset: ArrayLike | None = None,
        group: ArrayLike | None = None,
        event: ArrayLike | None = None,
    ) -> Report:
        """A page on the model and, given test rows, on how well it predicts them."""
        model = self._fitted()
        if X is None:
            return model.report()
        features, offset = self._inputs(X, offset)
        if y is None:
            return model.report(Data(features, offset=offset))
        rows = Rows(X, y, sample_weight, offset, group, event)
        return model.report(self._data(features, *self._read_labels(rows), rows))

    def _by_score(self, values: Array, feature_axes: int) -> Array:
        sides = (self.n_features_in_ + 1,) * feature_axes
        scores = self.model_.n_outputs
        return values.reshape((-1, *sides) if scores == 1 else (-1, scores, *sides))

    @property
    def feature_importances_(self) -> Array:
        return self._fitted().get("feature_importances")

    @property
    def is_categorical_(self) -> Array | None:
        marks = self._fitted().get("is_categorical").astype(bool)
        return marks if marks.any() else None

    @property
    def max_features_(self) -> int:
        rule, count = self._fitted().param("max_features"), self.n_features_in_
        if rule is None or isinstance(rule, int):
            return rule or count
        functions = {"sqrt": math.sqrt, "log2": math.log2}
        return max(
            1, int(functions[rule](count) if rule in functions else rule * count)
        )

    @property
    def init_(self) -> Any:
        model = self._fitted()
        if self._fit.initial is not None:
            return self._fit.initial
        if model.param("init") == "zero":
            return "zero"
        return self._constant_estimator(from_raw(model.get("start"), model))

    @property
    def estimators_(self) -> Array:
        """Copies of the trees, stages x raw outputs, made on first use."""
        model = self._fitted()
        if self._fit.trees is None:
            self._fit.trees = decision_trees(model, self._fit.history)
        return self._fit.trees

    def __len__(self) -> int:
        return self._fitted().n_stages

    def __bool__(self) -> bool:
        return True

    def __getitem__(self, index: Any) -> Any:
        return self.estimators_[index]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = True
        return tags
