"""The estimators' parameters, and how they reach the library."""

import functools
from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Any, Self, TypeVar

import numpy as np
from sklearn.base import BaseEstimator

from ._foreign import refuse_parameters

# scikit-learn's tools read these from get_params, and no preset chooses them.
_ALWAYS_SHOWN = ("loss", "n_jobs", "random_state")


class _Unset(str):
    """What get_params gives for a parameter that is left to the preset.

    It is the text "unset", so it survives JSON. It prints and compares as the default,
    so that scikit-learn leaves it out of an estimator's repr.
    """

    default: Any

    def __repr__(self) -> str:
        return repr(self.default)

    def __eq__(self, other: object) -> bool:
        return bool(super().__eq__(other) is True or self.default == other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = str.__hash__

    def __deepcopy__(self, memo: Any) -> Self:
        return self


@functools.lru_cache(maxsize=None, typed=True)
def _unset(default: Any) -> _Unset:
    """One for each default, since `clone` compares parameters by identity."""
    mark = _Unset("unset")
    mark.default = default
    return mark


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
    ordered: bool = False
    n_iter_no_change: int | None = None
    tol: float = 1e-4
    ccp_alpha: float = 0.0
    scoring: Any = None
    tree_method: str = "auto"
    multi_strategy: str = "auto"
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
    derived_features: int = 0
    screened_features: int | None = None
    monotonic_cst: Any = None
    interaction_cst: Any = None
    n_jobs: int | None = None
    preset: str | None = None

    # The names that the caller gave. A value alone cannot tell, if it is the default.
    _given = frozenset[str]()
    # Those given as "unset", which get_params must give back as such.
    _left = frozenset[str]()

    def __setattr__(self, name: str, value: Any) -> None:
        if (field := self.__dataclass_fields__.get(name)) is not None:
            if isinstance(value, str) and value == "unset":
                value = field.default
                self._given, self._left = self._given - {name}, self._left | {name}
            elif name in vars(self):
                # Not the constructor, which assigns every parameter once.
                self._given, self._left = self._given | {name}, self._left - {name}
        super().__setattr__(name, value)

    def _set_names(self) -> list[str]:
        """The parameters that a preset must leave alone."""
        return [
            name
            for name, default in defaults(type(self)).items()
            if name in self._given
            or type(value := getattr(self, name)) is not type(default)
            or value != default
        ]

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """With a preset, those left to it are marked, and stay unset if given back."""
        params: dict[str, Any] = super().get_params(deep)
        left = set(self._left)
        if self.preset is not None:
            left |= defaults(type(self)).keys() - {*self._set_names(), *_ALWAYS_SHOWN}
        params.update({name: _unset(params[name]) for name in left & params.keys()})
        return params

    def set_params(self, **params: Any) -> Self:
        self._check_names(name for name in params if "__" not in name)
        super().set_params(**params)
        return self

    def _check_names(self, names: Iterable[str]) -> None:
        if unknown := [name for name in names if name not in self.__dataclass_fields__]:
            refuse_parameters(unknown)

    def __sklearn_clone__(self) -> Self:
        twin: Self = super().__sklearn_clone__()
        twin._given, twin._left = self._given, self._left
        return twin

    def _chosen(self, earlier: tuple[str, ...]) -> dict[str, Any]:
        """The parameters to give the library. A warm start must also undo `earlier`."""
        names = ("loss", *self._set_names(), *earlier)
        named = {name: getattr(self, name) for name in names}
        if isinstance(self.random_state, np.random.RandomState | np.random.Generator):
            named["random_state"] = int.from_bytes(self.random_state.bytes(8))
        return named


def defaults(estimator: type) -> dict[str, Any]:
    return {field.name: field.default for field in fields(estimator)}


Class = TypeVar("Class", bound=type[Settings])


def remembers_arguments(estimator: Class) -> Class:
    """Makes a dataclass's constructor note which parameters it was given."""
    assign = estimator.__init__

    @functools.wraps(assign)
    def __init__(self: Settings, **params: Any) -> None:
        self._check_names(params)
        assign(self, **params)
        for name, value in params.items():
            setattr(self, name, value)

    estimator.__init__ = __init__  # type: ignore[assignment]
    return estimator
