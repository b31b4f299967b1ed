"""Reads arrays, sparse matrices and data frames into forms that the library borrows."""

import re
import sys
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from ._library import Array, DataError, lib

DTYPES: dict[np.dtype[Any], int] = {
    np.dtype(np.float64): lib.GB_F64,
    np.dtype(np.float32): lib.GB_F32,
    np.dtype(np.int8): lib.GB_I8,
    np.dtype(np.int16): lib.GB_I16,
    np.dtype(np.int32): lib.GB_I32,
    np.dtype(np.int64): lib.GB_I64,
    np.dtype(np.bool_): lib.GB_U8,
    np.dtype(np.uint8): lib.GB_U8,
    np.dtype(np.uint16): lib.GB_U16,
    np.dtype(np.uint32): lib.GB_U32,
    np.dtype(np.uint64): lib.GB_U64,
}
TEXT_KINDS = "OSTU"
_NUMBER = re.compile(r"\s*(-?\d[\d.e+-]*|True|False)\s*")


@dataclass
class Column:
    """Numbers, or with `levels`, signed indices into them in which -1 is missing."""

    values: Array
    levels: list[str] | None = None


@dataclass
class Table:
    columns: list[Column]
    shape: tuple[int, int]


def borrowable(values: Array, what: str = "X") -> Array:
    """The array itself, unless the library has no such element type."""
    if values.dtype in DTYPES:
        return values
    if values.dtype.kind == "c":
        raise DataError(f"Complex data not supported: {what} is {values.dtype}")
    if values.dtype.kind not in "iuf":
        raise DataError(
            f"{what} has type {values.dtype}: convert it to numbers or text"
        )
    native = values.dtype.newbyteorder("=")
    return values.astype(native if native in DTYPES else np.float64)


def is_missing(value: Any) -> bool:
    """None, NaN, NaT or pandas.NA, which is neither equal nor unequal to itself."""
    equal = value == value  # noqa: PLR0124
    return value is None or not (isinstance(equal, bool | np.bool_) and equal)


def _level_name(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, bytes):
        return value.decode()
    if is_missing(value):
        return ""
    # One gap makes pandas turn whole numbers into floats; they stay the same levels.
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return str(value)


def has_numbers(levels: Iterable[str]) -> bool:
    """Whether a column of these levels might later arrive as plain numbers."""
    return any(map(_NUMBER.fullmatch, levels))


def _has_text(cells: list[Any]) -> bool:
    return any(issubclass(kind, str | bytes) for kind in set(map(type, cells)))


def _coded(codes: Array, levels: Iterable[Any]) -> Column:
    return Column(codes, [_level_name(level) for level in levels])


def _array_column(values: Array, what: str, as_levels: bool) -> Column:
    if values.dtype.kind in TEXT_KINDS:
        cells = values.tolist()
        if as_levels or values.dtype.kind != "O" or _has_text(cells):
            codes = {cell: code for code, cell in enumerate(dict.fromkeys(cells))}
            return _coded(np.fromiter(map(codes.get, cells), np.int32), codes)
        try:
            return Column(
                np.array([np.nan if is_missing(x) else float(x) for x in cells])
            )
        except TypeError as error:
            raise TypeError(f"{what} is neither numbers nor text: {error}") from error
    values = borrowable(values, what)
    if as_levels:
        levels, indices = np.unique(values, return_inverse=True)
        return _coded(indices, levels.tolist())
    return Column(values)


def _pandas_column(series: Any, what: str, as_levels: bool) -> Column:
    dtype = series.dtype
    if isinstance(dtype, np.dtype) and dtype.kind != "O":
        return _array_column(series.to_numpy(), what, as_levels)
    if dtype.name == "category":
        return _coded(series.array.codes, dtype.categories.tolist())
    if dtype.kind in TEXT_KINDS or as_levels:
        codes, distinct = series.array.factorize()
        levels = distinct.tolist()
        if as_levels or dtype.type is str or _has_text(levels):
            return _coded(codes, levels)
    if dtype.kind in "mM":
        raise DataError(f"{what} has type {dtype}: convert it to numbers or text")
    if dtype.kind in "biuf" and not series.hasnans:
        return Column(borrowable(series.to_numpy(), what))
    if dtype.kind == "O":
        return _array_column(series.to_numpy(object), what, as_levels=False)
    return Column(series.to_numpy(np.float64, na_value=np.nan))


def _is_pandas(X: Any) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(X, pandas.DataFrame)


def _is_one_block(frame: Any) -> bool:
    """Whether to_numpy gives a view of numbers, and not a fresh copy each time."""
    head = frame[:1] if len(frame) > 1 else frame
    first = head.to_numpy()
    return first.dtype in DTYPES and np.may_share_memory(first, head.to_numpy())


def column_labels(X: Any) -> list[Any] | None:
    """Those of a pandas, Polars or Arrow table."""
    if _is_pandas(X):
        return list(X.columns.tolist())
    labels = getattr(X, "column_names", getattr(X, "columns", None))
    return None if labels is None else list(labels)


def feature_names(X: Any) -> list[str] | None:
    labels = column_labels(X)
    return labels if labels and all(isinstance(x, str) for x in labels) else None


def _read_frame(X: Any, labels: list[Any], leveled: Collection[int]) -> Array | Table:
    if not _is_pandas(X):
        reader: Any = _array_column
        parts = (np.asarray(X[label]) for label in labels)
    elif not leveled and _is_one_block(X):
        return np.asarray(X.to_numpy())
    else:
        reader, parts = _pandas_column, (series for _, series in X.items())
    columns = [
        reader(part, f"column {label!r}", index in leveled)
        for index, (label, part) in enumerate(zip(labels, parts, strict=True))
    ]
    return Table(columns, (len(X), len(labels)))


def _as_array(X: Any) -> Array:
    array = np.asarray(X)
    if array.dtype.kind in "SU" and not isinstance(X, np.ndarray):
        # NumPy would spell out the numbers of rows that also hold text.
        return np.asarray(X, object)
    if isinstance(X, np.ma.MaskedArray) and np.any(X.mask):
        kind = object if array.dtype.kind in TEXT_KINDS else np.result_type(array, 1.0)
        array = array.astype(kind)
        array[X.mask] = np.nan
    return array


def _check_matrix(shape: tuple[int, ...]) -> None:
    if len(shape) != 2:
        raise DataError(
            f"X has shape {shape}, but must be rows x columns. Reshape your data with "
            "reshape(1, -1) for one row, or reshape(-1, 1) for one column"
        )


def read_features(X: Any, leveled: Collection[int] = ()) -> Any:
    """A NumPy matrix, a CSR or CSC matrix, or a Table.

    Numbers in the columns that `leveled` lists are the names of levels.
    """
    if type(X) is not np.ndarray:
        if isinstance(X, Table):
            return X
        if sparse.issparse(X):
            _check_matrix(X.shape)
            if leveled:
                raise DataError("X is sparse, but the model has columns of levels")
            return X if X.format in ("csr", "csc") else X.tocsr()
        if (labels := column_labels(X)) is not None:
            return _read_frame(X, labels, leveled)
        X = _as_array(X)
    _check_matrix(X.shape)
    if not leveled and X.dtype.kind not in TEXT_KINDS:
        return borrowable(X)
    columns = [_array_column(x, f"column {i}", i in leveled) for i, x in enumerate(X.T)]
    return Table(columns, X.shape)
