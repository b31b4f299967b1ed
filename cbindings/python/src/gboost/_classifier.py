"""The classifier."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin
from sklearn.dummy import DummyClassifier
from sklearn.metrics import accuracy_score
from sklearn.utils import Tags

from ._columns import fits_doubles
from ._estimator import Estimator, lazy_on_dask
from ._fields import as_doubles, class_names, distinct
from ._initial import is_estimator
from ._library import Array, DataError, ParameterError
from ._model import Model, Output
from ._ranks import gather_objects
from ._settings import remembers_arguments


def _check_whole(y: Array) -> None:
    if not np.isfinite(y).all():
        raise DataError("y contains NaN or infinity")
    if (y != np.trunc(y)).any():
        raise DataError(
            "Unknown label type: y is continuous. Use GradientBoostingRegressor, or "
            "give the classes whole numbers or names"
        )


@remembers_arguments
@dataclass(kw_only=True, eq=False, repr=False)
class GradientBoostingClassifier(ClassifierMixin, Estimator):
    """Stands in for sklearn.ensemble.GradientBoostingClassifier.

    X may hold NaN, text, categories and times. For multi-label, y is rows x labels of
    0 and 1. After a fit, `model_` is the gboost.Model, which saves, exports and
    explains.
    """

    loss: Any = "log_loss"
    class_weight: Mapping[Any, float] | str | None = None

    __metadata_request__predict_proba: ClassVar = {"offset": True}
    __metadata_request__predict_log_proba: ClassVar = {"offset": True}
    __metadata_request__decision_function: ClassVar = {"offset": True}

    _init_method = "predict_proba"
    _metric = accuracy_score
    score = Estimator.score

    @property
    def _is_multilabel(self) -> bool:
        """The library then has no classes, and its values are the probabilities."""
        self._fitted()
        return not self._class_numbers.size

    @property
    def _probability(self) -> Output:
        return "value" if self._is_multilabel else "probability"

    @lazy_on_dask
    def predict(self, X: Any, *, offset: ArrayLike | None = None) -> Array:
        return self._decode(self._predict(X, "value", offset))

    @lazy_on_dask
    def predict_proba(self, X: Any, *, offset: ArrayLike | None = None) -> Array:
        """Rows x classes, in the order of `classes_`."""
        return self._predict(X, self._probability, offset)

    @lazy_on_dask
    def predict_log_proba(self, X: Any, *, offset: ArrayLike | None = None) -> Array:
        return np.log(self.predict_proba(X, offset=offset))

    @lazy_on_dask
    def decision_function(self, X: Any, *, offset: ArrayLike | None = None) -> Array:
        """Raw scores: rows x classes, or with two classes, one for each row."""
        return self._predict(X, "raw", offset)

    def staged_predict(
        self, X: Any, *, offset: ArrayLike | None = None
    ) -> Iterator[Array]:
        """What predict gives after each stage."""
        for labels in self._staged(X, "value", offset):
            yield self._decode(labels)

    def staged_predict_proba(
        self, X: Any, *, offset: ArrayLike | None = None
    ) -> Iterator[Array]:
        yield from self._staged(X, self._probability, offset)

    def staged_decision_function(
        self, X: Any, *, offset: ArrayLike | None = None
    ) -> Iterator[Array]:
        """Rows x raw outputs after each stage; one column for two classes."""
        for scores in self._staged(X, "raw", offset):
            yield scores.reshape(-1, self.model_.n_outputs)

    @lazy_on_dask
    def apply(self, X: Any) -> Array:
        """The index of the leaf that each row reaches: rows x stages x trees."""
        return self._leaves(X)

    def _decode(self, labels: Array) -> Array:
        numbers = self._class_numbers
        if not numbers.size:
            return (labels > 0.5).astype(self._indicator_type)
        two = len(numbers) == 2
        indices = labels == numbers[1] if two else numbers.searchsorted(labels)
        return np.asarray(self.classes_.take(indices))

    def _check_loss(self, model: Model, y: Array) -> None:
        if y.ndim == 2:
            if model.param("loss") != "cross_entropy" or is_estimator(self.init):
                raise ParameterError(
                    "a multi-label y takes loss='log_loss', and no init estimator"
                )
        elif model.task != "classification":
            raise ParameterError(
                f"loss={model.param('loss')} needs GradientBoostingRegressor: a "
                "classifier takes a loss for classes, such as log_loss"
            )

    def _check_model(self, model: Model) -> None:
        numbers = model.get("classes")
        if not numbers.size:
            if model.link != "logit" or model.n_outputs == 1:
                raise ParameterError("the model needs GradientBoostingRegressor")
            self._set_indicators(model, np.dtype(int))
            return
        whole = np.abs(numbers).max() < 2**63 and (numbers == np.trunc(numbers)).all()
        labels = numbers.astype(np.int64) if whole else numbers
        self._set_classes(model, np.array(model.class_names or labels))

    def _labels(self, y: Array) -> tuple[Array, Array | None]:
        if y.dtype.kind == "f":
            _check_whole(y)
        if y.ndim == 2:
            marks = as_doubles(y, "y", 2)
            if not np.isin(marks, (0, 1)).all():
                raise DataError(
                    "y has several columns, so it is multi-label and must hold 0 and 1"
                )
            return (y if y.dtype.kind in "biuf" else marks.astype(int)), None
        if fits_doubles(y):
            return y, None
        classes = distinct(y, "y")
        if any(isinstance(label, float | np.floating) for label in classes.tolist()):
            _check_whole(as_doubles(classes, "y"))
        return y, classes

    def _share_labels(
        self, y: Array, classes: Array | None, comm: Any
    ) -> tuple[Array, Array | None]:
        if any(gather_objects(comm, y.ndim == 2)):
            return y, classes
        shards = [own for own in gather_objects(comm, distinct(y, "y")) if own.size]
        if not shards:
            return y, classes
        found, classes = self._labels(distinct(np.concatenate(shards), "y"))
        return y.astype(found.dtype, copy=False), classes

    def _adapt_params(
        self, named: dict[str, Any], y: Array, classes: Array | None
    ) -> None:
        if y.ndim == 2 and self.loss == "log_loss":
            named["loss"] = "cross_entropy"
        if classes is not None and isinstance(self.class_weight, Mapping):
            names = dict(zip(classes.tolist(), class_names(classes), strict=True))
            weights = self.class_weight.items()
            named["class_weight"] = {names.get(k, f"{k}"): v for k, v in weights}

    def _keep_classes(self, model: Model, y: Array, classes: Array | None) -> None:
        if y.ndim == 2:
            self._set_indicators(model, y.dtype)
            return
        numbers = model.get("classes")
        labels = (
            numbers.astype(y.dtype) if classes is None else classes[numbers.astype(int)]
        )
        self._set_classes(model, labels)

    def _set_indicators(self, model: Model, dtype: np.dtype[Any]) -> None:
        self._indicator_type = dtype
        self._set_classes(model, np.arange(model.n_outputs))

    def _set_classes(self, model: Model, labels: Array) -> None:
        self._class_numbers: Array = model.get("classes")
        self.classes_: Array = labels
        self.n_classes_ = len(labels)

    def _initial_values(self, initial: Any, X: Any) -> Array:
        shares = np.asarray(initial.predict_proba(X), np.float64)
        return shares[:, 1] if shares.shape[1] == 2 else shares

    def _constant_estimator(self, values: Array) -> Any:
        if self._is_multilabel:
            return super()._constant_estimator(values)
        shares = values if len(values) > 1 else [1 - values[0], values[0]]
        rows = np.zeros((self.n_classes_, self.n_features_in_))
        return DummyClassifier().fit(rows, self.classes_, shares)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags
