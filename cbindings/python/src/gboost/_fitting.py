"""How the two estimators fit."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_array, column_or_1d
from sklearn.utils.validation import validate_data

from . import _initial
from ._arrow import ArrowTable
from ._data import Data
from ._features import Table, feature_names, is_dask, is_dict, is_frame, read_features
from ._fields import as_array, as_doubles, has_several_targets, split_events
from ._foreign import advises
from ._hooks import Progress
from ._library import Array, DataError, ParameterError, lib
from ._links import to_raw
from ._model import Model
from ._ranks import as_communicator, together
from ._rows import Rows
from ._settings import Settings
from ._trees import tree_params

Monitor = Callable[[int, Any, dict[str, Any]], Any]

_HISTORY = ("train_score", "validation_score", "oob_scores", "oob_improvement")


@dataclass
class _Fit:
    """What an estimator remembers of its fit, beside the model."""

    names: list[str] | None = None
    is_wrapped: bool = False
    """Whether the model came from elsewhere, so that the library must match names."""
    named: tuple[str, ...] = ()
    n_jobs: int | None = None
    history: tuple[tuple[int, str], ...] = ()
    """The first stage and the trees' parameters of each fit in a run of warm starts."""
    initial: Any = None
    trees: Array | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"trees": None}


def _needs_names(features: Any, names: list[str] | None) -> bool:
    """Whether validation rows must say that their numbers are not codes."""
    if isinstance(features, Table):
        return any(column.flags != lib.GB_BY_NAME for column in features.columns)
    return isinstance(features, ArrowTable) and names is None


class Fitting(Settings, ABC):
    _init_method: ClassVar[str]
    _fit: _Fit
    model_: Model

    @abstractmethod
    def _check_loss(self, model: Model, y: Array) -> None: ...

    @abstractmethod
    def _labels(self, y: Array) -> tuple[Array, Array | None]:
        """The labels for Data, and their classes if they must go by name."""

    def _share_labels(
        self, y: Array, classes: Array | None, comm: Any
    ) -> tuple[Array, Array | None]:
        """What _labels gave, in terms that all ranks share."""
        return y, classes

    @abstractmethod
    def _initial_values(self, initial: Any, X: Any) -> Array:
        """An init estimator's predictions: values, or shares of classes."""

    def _adapt_params(
        self, named: dict[str, Any], y: Array, classes: Array | None
    ) -> None:
        """Rewrites parameters that speak of the caller's labels."""

    def _keep_classes(self, model: Model, y: Array, classes: Array | None) -> None:
        """Takes what _labels gave."""

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    @advises
    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        monitor: Monitor | None = None,
        *,
        offset: ArrayLike | None = None,
        group: ArrayLike | None = None,
        event: ArrayLike | None = None,
        X_val: Any = None,
        y_val: ArrayLike | None = None,
        sample_weight_val: ArrayLike | None = None,
        offset_val: ArrayLike | None = None,
        group_val: ArrayLike | None = None,
        event_val: ArrayLike | None = None,
        comm: Any = None,
    ) -> Self:
        """Fits the model. If that fails or is interrupted, the estimator is unchanged.

        `monitor(i, estimator, state)` is called after each stage, and stops the fit by
        returning true. `offset` is added to the raw scores, and `group` holds each
        row's query or group id. For survival, `y` is the time and `event` is 1, or 0 if
        it is censored. The `_val` arguments give validation rows. Dask collections
        are fitted by the workers that hold them. With `comm`, an mpi4py communicator or
        any Communicator, every rank makes this call on its own rows.
        """
        train = Rows(X, y, sample_weight, offset, group, event)
        valid = Rows(X_val, y_val, sample_weight_val, offset_val, group_val, event_val)
        before = dict(vars(self))
        try:
            self.__dict__.pop("partitions_", None)
            if comm is None and (is_dask(X) or is_dask(X_val)):
                self._train_on_workers(train, valid, monitor)
            else:
                self._train(train, valid, monitor, as_communicator(comm))
        except BaseException:
            self.__dict__.clear()
            self.__dict__.update(before)
            raise
        return self

    def _train_on_workers(
        self, train: Rows, valid: Rows, monitor: Monitor | None
    ) -> None:
        from ._dask import fitting

        sets = [train.arguments("")]
        if valid.are_given():
            sets.append(valid.arguments("_val"))
        fitted, self.partitions_ = fitting.fit(self, sets, monitor)
        own = {*self.__dataclass_fields__, "_given", "_left", "partitions_"}
        kept = {name: value for name, value in vars(self).items() if name in own}
        self.__dict__.clear()
        self.__dict__.update(vars(fitted) | kept)
        self.model_.set_params(n_jobs=self.n_jobs)
        self._fit.n_jobs = self.n_jobs

    def _train(
        self, train: Rows, valid: Rows, monitor: Monitor | None, comm: Any
    ) -> None:
        warm = bool(self.warm_start) and self.__sklearn_is_fitted__()
        first = self.n_estimators_ if warm else 0
        with together(comm):
            if warm:
                self._fit, features = copy.copy(self._fit), self._features(train.X)
                by_name = self.model_._has_codes()
            else:
                features = self._learn_columns(train.X, may_be_empty=comm is not None)
                by_name = _needs_names(features, self._fit.names)
            labels, classes = self._read_labels(train)
        if comm is not None:
            labels, classes = self._share_labels(labels, classes, comm)

        with together(comm):
            data = self._data(features, labels, classes, train)
            valid_data = self._validation_data(valid, by_name)
            model = self._configured(warm, labels, classes)
            if _initial.is_estimator(self.init) or self._fit.initial is not None:
                if comm is not None:
                    raise ParameterError(
                        "an init estimator cannot be fitted across ranks: give its scores as offset"
                    )
                folds = None
                if valid_data is None and self.n_iter_no_change is not None:
                    folds = _initial.held_out(model, data, labels, train.weight)
                if not warm:
                    self._fit_initial(train, labels, folds)
                for part, rows in ((data, train), (valid_data, valid)):
                    if part is not None and self._fit.initial is not None:
                        part.set_offset(self._offset(rows.X, rows.offset, model))
                if folds is not None:
                    data, valid_data = data.fold(folds)
        if warm and self.n_estimators == first and comm is None:
            return

        progress = None if monitor is None else self._watch(monitor, first)
        model.fit(data, valid=valid_data, progress=progress, comm=comm)
        if not warm:
            self._keep_classes(model, labels, classes)
            if isinstance(features, ArrowTable) and self._fit.names is None:
                self._keep_names(model.feature_names or None)
        self._adopt(model, first)

    def _configured(self, warm: bool, y: Array, classes: Array | None) -> Model:
        named = self._chosen(self._fit.named)
        self._adapt_params(named, y, classes)
        if _initial.is_estimator(self.init):
            _initial.check_methods(self, self.init, self._init_method)
            named["init"] = "zero"
        model = (copy.copy(self.model_) if warm else Model()).set_params(**named)
        self._check_loss(model, y)
        self._fit.named, self._fit.n_jobs = tuple(named), self.n_jobs
        return model

    def _learn_columns(self, X: Any, may_be_empty: bool) -> Any:
        features = read_features(X)
        names = None if features is X else feature_names(X)
        if 0 in features.shape and not may_be_empty:
            check_array(np.empty(features.shape), estimator=self)
        if names is None and hasattr(X, "columns"):
            # Refuses labels of which only some are text.
            validate_data(self, X, skip_check_array=True)
        self._keep_columns(features.shape[1], names)
        return features

    def _keep_columns(self, count: int, names: list[str] | None) -> None:
        self._fit = _Fit()
        self.n_features_in_ = count
        self._keep_names(names)

    def _keep_names(self, names: list[str] | None) -> None:
        self._fit.names = names
        self.__dict__.pop("feature_names_in_", None)
        if names is not None:
            self.feature_names_in_ = np.array(names, object)

    def _features(self, X: Any, by_name: bool | None = None) -> Any:
        """Checked against the fit. Only a mismatch pays for scikit-learn's checks."""
        if is_dict(X):
            if self._fit.names is None:
                raise DataError("X is a dict, but the fit's columns had no names")
            # Its keys have no order to check, and the library matches them.
            return X
        by_name = self.model_._has_codes() if by_name is None else by_name
        features = read_features(X, by_name)
        names = None
        if features is not X:
            names = feature_names(X)
            # The library matches the names of a bare stream, which only it can see.
            if names is None and isinstance(features, ArrowTable):
                return features
            if self._fit.is_wrapped and names and self._fit.names not in (names, None):
                return X
        if names != self._fit.names or features.shape[1] != self.n_features_in_:
            validate_data(self, X, reset=False, skip_check_array=True)
        return features

    def _read_labels(self, rows: Rows) -> tuple[Array, Array | None]:
        rows.y, rows.event = split_events(rows.y, rows.event)
        if rows.y is None:
            name = type(self).__name__
            raise DataError(f"{name} requires y to be passed, but the target y is None")
        labels = as_array(rows.y, "y")
        if labels.ndim != 1 and not has_several_targets(labels):
            labels = column_or_1d(labels, warn=True)
        return self._labels(labels)

    def _data(self, features: Any, y: Array, classes: Array | None, rows: Rows) -> Data:
        if isinstance(rows.weight, int | float | np.number):
            rows.weight = np.full(features.shape[0], rows.weight)
        fields = {"weight": rows.weight, "offset": rows.offset, "group": rows.group}
        # scikit-learn takes a blank name, which the library refuses.
        names = self._fit.names if all(map(str.strip, self._fit.names or ())) else None
        if is_frame(features):
            names = None
        return Data(
            features, y, names=names, classes=classes, event=rows.event, **fields
        )

    def _validation_data(self, rows: Rows, by_name: bool) -> Data | None:
        if not rows.are_given():
            return None
        features = self._features(rows.X, by_name)
        return self._data(features, *self._read_labels(rows), rows)

    def _fit_initial(self, train: Rows, y: Array, folds: Array | None) -> None:
        weight = None if train.weight is None else as_doubles(train.weight, "weight")
        self._fit.initial = _initial.fit_initial(self.init, train.X, y, weight, folds)

    def _offset(self, X: Any, offset: ArrayLike | None, model: Model) -> Array:
        scores = to_raw(self._initial_values(self._fit.initial, X), model)
        if offset is None:
            return scores
        return scores + as_doubles(offset, "offset", 2).reshape(scores.shape)

    def _watch(self, monitor: Monitor, first: int) -> Callable[[Progress], Any]:
        """Monitors written for scikit-learn read the scores from the estimator."""
        fields = {"train_score_": "train_loss"}
        if self.subsample < 1:
            fields["oob_improvement_"] = "oob_improvement"
        so_far = {name: getattr(self, name, np.zeros(first))[:first] for name in fields}

        def progress(state: Progress) -> Any:
            for name, source in fields.items():
                # A preset learns how many stages it needs as it goes.
                if (lacking := max(state.stages, state.stage) - len(so_far[name])) > 0:
                    so_far[name] = np.pad(so_far[name], (0, lacking))
                    setattr(self, name, so_far[name])
                so_far[name][state.stage - 1] = getattr(state, source)
            return monitor(state.stage - 1, self, state._asdict())

        return progress

    def _adopt(self, model: Model, first: int) -> None:
        self.model_ = model
        self._fit.history = (*self._fit.history, (first, tree_params(model)))
        self._fit.trees = None
        self.n_estimators_: int = model.n_stages
        self.n_trees_per_iteration_ = int(model.get("n_trees_per_stage")[0])
        for name in (*_HISTORY, "oob_score", "validation_scores"):
            self.__dict__.pop(f"{name}_", None)
        for name in _HISTORY:
            if (scores := model.get(name)).size:
                setattr(self, f"{name}_", scores)
        if by_metric := model.validation_scores:
            self.validation_scores_ = by_metric
        if hasattr(self, "oob_scores_"):
            # scikit-learn has 0 for the stages of an earlier fit that used every row.
            for scores in (self.oob_scores_, self.oob_improvement_):
                scores[np.isnan(scores)] = 0
            self.oob_score_ = self.oob_scores_[-1]
