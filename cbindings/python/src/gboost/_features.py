"""Reads arrays, sparse matrices and data frames into forms that the library borrows."""

import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from ._arrow import ArrowTable, has_stream
from ._columns import (
    DTYPES,
    TEXT_KINDS,
    Column,
    array_column,
    borrowable,
    cell_column,
    fits_doubles,
    pandas_column,
)
from ._library import Array, DataError


@dataclass
class Table:
    columns: list[Column]
    shape: tuple[int, int]


def is_pandas(X: Any) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(X, pandas.DataFrame)


def is_dict(X: Any) -> bool:
    """SciPy's DOK matrices are dicts too."""
    return isinstance(X, dict) and not hasattr(X, "tocsr")


def is_request(X: Any) -> bool:
    """One row with named cells."""
    return is_dict(X) or (is_pandas(X) and len(X) == 1)


def is_dask(X: Any) -> bool:
    return hasattr(type(X), "to_delayed")


def _is_one_block(frame: Any) -> bool:
    """Whether to_numpy gives a view of numbers, and not a fresh copy each time."""
    # pandas cannot convert Arrow's string views.
    if any(dtype.kind not in "biuf" for dtype in set(frame.dtypes)):
        return False
    # A lone column may be nullable, and then its first row says nothing of the rest.
    head = frame[:1] if min(frame.shape) > 1 else frame
    first = head.to_numpy()
    return first.dtype in DTYPES and np.may_share_memory(first, head.to_numpy())


def column_labels(X: Any) -> list[Any] | None:
    """Those of a pandas, Polars or Arrow table, or a dict's keys."""
    if is_dict(X):
        return list(X)
    if is_pandas(X):
        return list(X.columns.tolist())
    labels = getattr(X, "column_names", None) or getattr(X, "columns", None)
    return None if labels is None else list(labels)


def feature_names(X: Any) -> list[str] | None:
    labels = column_labels(X)
    return labels if labels and all(isinstance(x, str) for x in labels) else None


def _table(
    read: Callable[[Any, str], Column],
    parts: Iterable[Any],
    labels: Sequence[Any],
    rows: int,
) -> Table:
    columns = []
    for label, part in zip(labels, parts, strict=True):
        what = f"column {label!r}"
        try:
            columns.append(read(part, what))
        except TypeError as error:
            raise TypeError(f"{what} is not numbers, text or times: {error}") from error
        except (OverflowError, UnicodeError) as error:
            raise DataError(f"{what} cannot be read: {error}") from error
    return Table(columns, (rows, len(columns)))


def _as_array(X: Any) -> Array:
    if isinstance(X, list | tuple) and np.ma.MaskedArray in map(type, X):
        X = np.ma.array(X)
    array = np.asarray(X)
    if array.dtype.kind in "SUm" and not isinstance(X, np.ndarray):
        # NumPy would make text, or durations, of the numbers in the same rows.
        return np.asarray(X, object)
    if isinstance(X, np.ma.MaskedArray) and np.any(X.mask):
        if array.dtype.kind in "mM":
            return np.where(X.mask, np.array("NaT", array.dtype), array)
        kind = np.result_type(array, 1.0) if fits_doubles(array) else object
        array = array.astype(kind)
        array[X.mask] = np.nan
    return array


def _check_matrix(shape: tuple[int, ...]) -> None:
    if len(shape) != 2:
        raise DataError(
            f"X has shape {shape}, but must be rows x columns. Reshape your data with "
            "reshape(1, -1) for one row, or reshape(-1, 1) for one column"
        )


def is_frame(X: Any) -> bool:
    if type(X) in (np.ndarray, Table):
        return False
    return is_dict(X) or hasattr(X, "columns")


def is_arrow(X: Any) -> bool:
    """pandas has a stream too, but needs pyarrow for it."""
    return not is_pandas(X) and has_stream(X)


def read_features(X: Any, by_name: bool = False) -> Any:
    """A NumPy matrix, a CSR or CSC matrix, a Table or an ArrowTable.

    With `by_name`, a matrix of numbers becomes a Table, so that none is read as a code.
    """
    if type(X) is not np.ndarray:
        if isinstance(X, Table | ArrowTable):
            return X
        if is_dask(X):
            raise DataError(
                "X is a Dask collection, which this call would have to gather in one "
                "place: pass X.compute(), or use an estimator's fit or predict"
            )
        if sparse.issparse(X):
            _check_matrix(X.shape)
            if by_name:
                raise DataError("X is sparse, but the model reads levels or times")
            return X if X.format in ("csr", "csc") else X.tocsr()
        if is_dict(X):
            if feature_names(X) is None:
                raise DataError(
                    "a dict is one row, and needs the features' names as keys"
                )
            return _table(cell_column, X.values(), list(X), 1)
        if is_pandas(X):
            if by_name or not _is_one_block(X):
                parts = (series for _, series in X.items())
                return _table(pandas_column, parts, X.columns.tolist(), len(X))
            X = X.to_numpy()
        elif has_stream(X):
            return ArrowTable(X)
        elif (labels := column_labels(X)) is not None:
            arrays = (np.asarray(X[label]) for label in labels)
            return _table(array_column, arrays, labels, len(X))
        X = _as_array(X)
    _check_matrix(X.shape)
    if by_name or X.dtype.kind in TEXT_KINDS + "mM":
        return _table(array_column, X.T, range(X.shape[1]), len(X))
    return borrowable(X)
