"""Reads what comes beside the features: labels, events, weights, offsets, groups and folds."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._columns import TEXT_KINDS, borrowable, fits_doubles, is_missing
from ._library import NULL, Array, DataError, Pointer, ffi


def as_array(values: Any, what: str) -> Array:
    """NumPy would uncover whatever lies under a mask, or under one of Arrow's nulls."""
    if isinstance(values, list | tuple) and np.ma.MaskedArray in map(type, values):
        values = np.ma.array(values)
    if np.ma.isMaskedArray(values) and np.ma.is_masked(values):
        row = np.argwhere(np.atleast_1d(values.mask))[0, 0]
        raise DataError(f"{what} has missing values: row {row} is masked")
    for column in values.columns if hasattr(values, "column_names") else [values]:
        if isinstance(nulls := getattr(column, "null_count", 0), int) and nulls:
            raise DataError(f"{what} has missing values")
    return np.asarray(values)


def as_doubles(values: ArrayLike, what: str, dimensions: int = 1) -> Array:
    array = as_array(values, what)
    if not 1 <= array.ndim <= dimensions:
        raise DataError(f"{what} has shape {array.shape}: expected one for each row")
    if array.dtype.kind not in TEXT_KINDS:
        array = borrowable(array, what)
    try:
        return np.require(array, np.float64, ["C", "A"])
    except (TypeError, ValueError) as error:
        raise DataError(f"{what} must be numbers: {error}") from error


def has_several_targets(y: Array) -> bool:
    return y.ndim == 2 and y.shape[1] > 1


def split_events(y: Any, event: ArrayLike | None) -> tuple[Any, ArrayLike | None]:
    """Labels and events, also from scikit-survival's records of (event, time)."""
    if not isinstance(y, np.ndarray) or (names := y.dtype.names) is None:
        return y, event
    if len(names) != 2 or y.dtype[0].kind != "b":
        raise DataError("y has records: expected a boolean event and then a time")
    if event is not None:
        raise DataError("the events are both in y and in event")
    return y[names[1]], y[names[0]]


def distinct(values: Array, what: str) -> Array:
    """Sorted. Hashing first spares a sort of every row's text."""
    if values.dtype.kind in "mM" and np.isnat(values).any():
        raise DataError(f"{what} has missing values")
    if values.dtype.kind != "O":
        return np.unique(values)
    found = set(values.tolist())
    if any(map(is_missing, found)):
        raise DataError(f"{what} has missing values")
    try:
        return np.fromiter(sorted(found), object)
    except TypeError as error:
        raise DataError(f"{what} mixes types that cannot be ordered") from error


def positions(values: Array, among: Array, what: str) -> Array:
    position = {value: index for index, value in enumerate(among.tolist())}
    try:
        return np.fromiter(map(position.__getitem__, values.tolist()), np.float64)
    except KeyError as error:
        raise DataError(f"{what} has {error}, which is not in classes") from None


def class_names(classes: Array) -> list[str]:
    """Quoted if the library, which ignores surrounding space, would confuse them."""
    labels = classes.tolist()
    names = [str(label).strip() for label in labels]
    if len(set(names)) == len(names) and all(
        name and "\0" not in name for name in names
    ):
        return names
    return [repr(label) for label in labels]


def group_numbers(group: ArrayLike) -> Array:
    """Ids of any type, as doubles that are equal only where the ids are."""
    ids = as_array(group, "group")
    if ids.ndim == 1 and not fits_doubles(ids):
        among = distinct(ids, "group")
        is_objects = ids.dtype.kind == "O"
        ids = positions(ids, among, "group") if is_objects else among.searchsorted(ids)
    return as_doubles(ids, "group")


def fold_numbers(folds: ArrayLike | None) -> tuple[Pointer, int]:
    if folds is None:
        return NULL, 0
    given = as_array(folds, "folds")
    numbers = np.ascontiguousarray(given, np.int32)
    if given.ndim != 1 or not np.array_equal(given, numbers):
        raise DataError("folds must hold a fold number for each row")
    return ffi.from_buffer("int32_t[]", numbers), numbers.size
