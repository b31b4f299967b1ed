"""One column of NumPy or pandas, in a form that the library borrows."""

import sys
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import timedelta
from numbers import Integral
from typing import Any

import numpy as np

from ._library import Array, DataError, lib
from ._times import NOT_A_TIME, has_times, time_array, time_counts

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
LARGEST_EXACT = 2**53


@dataclass
class Column:
    """Numbers or, with `levels`, indices into them."""

    values: Array
    flags: int = lib.GB_BY_NAME
    """What the values mean. A number in a table is never one of the model's codes."""
    missing: int | None = None
    levels: list[str] | None = None


def borrowable(values: Array, what: str = "X") -> Array:
    """The array itself, unless the library has no such element type."""
    if values.dtype in DTYPES:
        return values
    if values.dtype.kind == "c":
        raise DataError(f"Complex data not supported: {what} is {values.dtype}")
    if values.dtype.kind not in "iuf":
        raise DataError(f"{what} has type {values.dtype}: convert it to numbers")
    native = values.dtype.newbyteorder("=")
    return values.astype(native if native in DTYPES else np.float64)


def fits_doubles(values: Array) -> bool:
    """Whether the values are numbers that stay distinct as doubles."""
    if values.dtype.kind in "iu" and values.size:
        return bool(-LARGEST_EXACT <= values.min() and values.max() <= LARGEST_EXACT)
    return values.dtype.kind in "biufc"


def is_missing(value: Any) -> bool:
    """None, NaN, NaT or pandas.NA, which is neither equal nor unequal to itself."""
    equal = value == value  # noqa: PLR0124
    return value is None or not (isinstance(equal, bool | np.bool_) and equal)


def level_name(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, bytes):
        return value.decode()
    if is_missing(value):
        return ""
    # One gap makes pandas turn whole numbers into floats; they keep their names.
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    if isinstance(value, timedelta):
        return f"{value.total_seconds()} s"
    return str(value)


def _coded(codes: Array, levels: Iterable[Any], ordered: bool = False) -> Column:
    names = [level_name(level) for level in levels]
    return Column(codes, lib.GB_ORDERED if ordered else 0, -1, names)


def _is_text(kinds: set[type]) -> bool:
    has_text = any(issubclass(kind, str | bytes) for kind in kinds)
    return has_text and not has_times(kinds)


def _with_gaps(present: Array, gaps: Array) -> Column:
    """64-bit integers, which may be ids that doubles would confuse."""
    spare, taken = np.iinfo(present.dtype).max, set()
    if (present == spare).any():
        taken = set(present.tolist())
    while spare in taken:
        spare -= 1
    values = np.full(len(gaps), spare, present.dtype)
    values[~gaps] = present
    return Column(values, missing=spare)


def _is_blank(cell: Any) -> bool:
    return is_missing(cell) or (isinstance(cell, str) and not cell.strip())


def _object_column(cells: list[Any], what: str) -> Column:
    """Python's numbers, dates or durations."""
    gaps = np.fromiter(map(_is_blank, cells), bool, len(cells))
    present = [cell for cell, gap in zip(cells, gaps, strict=True) if not gap]
    kinds = set(map(type, present))
    if has_times(kinds):
        counts, flags = time_counts(time_array(present, what), what)
        values = np.full(len(cells), NOT_A_TIME)
        values[~gaps] = counts
        return Column(values, flags, NOT_A_TIME)
    if present and all(issubclass(kind, Integral) for kind in kinds):
        least, most = int(min(present)), int(max(present))
        for limits in (np.iinfo(np.int64), np.iinfo(np.uint64)):
            if limits.min <= least and most <= limits.max:
                return _with_gaps(np.array(present, limits.dtype), gaps)
    values = np.full(len(cells), np.nan)
    values[~gaps] = [float(cell) for cell in present]
    return Column(values)


def array_column(values: Array, what: str) -> Column:
    if values.dtype.kind in "mM":
        return Column(*time_counts(values, what), NOT_A_TIME)
    if values.dtype.kind not in TEXT_KINDS:
        return Column(borrowable(values, what))
    cells = values.tolist()
    if values.dtype.kind == "O" and not _is_text(set(map(type, cells))):
        return _object_column(cells, what)
    codes = {cell: code for code, cell in enumerate(dict.fromkeys(cells))}
    return _coded(np.fromiter(map(codes.get, cells), np.int32), codes)


def cell_column(cell: Any, what: str) -> Column:
    """A dict's value, as a column of one row."""
    if isinstance(cell, np.number | np.bool_):
        return array_column(np.array([cell]), what)
    if isinstance(cell, Collection) and not isinstance(cell, str | bytes):
        raise DataError(
            f"{what} holds a {type(cell).__name__}, but a dict is one row: give each "
            "key one value, or make a data frame"
        )
    return array_column(np.fromiter([cell], object), what)


def _pandas_objects(series: Any, what: str) -> Column:
    """Only the distinct cells are looked at in Python."""
    codes, distinct = series.array.factorize()
    cells = distinct.tolist()
    if series.dtype.type is str or _is_text(set(map(type, cells))):
        return _coded(codes, cells)
    column = _object_column([*cells, None], what)
    column.values = column.values[codes]
    return column


def _pandas_numbers(series: Any, what: str) -> Column:
    """The nullable and sparse types."""
    if not series.hasnans:
        return Column(borrowable(series.to_numpy(), what))
    if series.dtype.kind in "iu":
        present = series.dropna().to_numpy()
        if not fits_doubles(present):
            return _with_gaps(present, series.isna().to_numpy())
    return Column(series.to_numpy(np.float64, na_value=np.nan))


def pandas_column(series: Any, what: str) -> Column:
    dtype, pandas = series.dtype, sys.modules["pandas"]
    if isinstance(dtype, np.dtype) and dtype.kind != "O":
        return array_column(series.to_numpy(), what)
    if isinstance(dtype, pandas.CategoricalDtype):
        return _coded(series.array.codes, dtype.categories.tolist(), dtype.ordered)
    if dtype.kind in "biuf":
        return _pandas_numbers(series, what)
    if isinstance(dtype, pandas.DatetimeTZDtype):
        return array_column(series.to_numpy(f"M8[{dtype.unit}]"), what)
    if isinstance(dtype, pandas.PeriodDtype):
        return pandas_column(series.dt.start_time, what)
    if isinstance(dtype, pandas.ArrowDtype) and dtype.kind != "U":
        arrow = series.array.__arrow_array__()
        return pandas_column(arrow.to_pandas(date_as_object=False), what)
    return _pandas_objects(series, what)
