"""Dates, timestamps and durations, as counts of a unit that the library knows."""

from collections.abc import Iterable
from datetime import date, datetime, time, timedelta
from typing import Any

import numpy as np

from ._library import Array, DataError, lib

NOT_A_TIME = np.iinfo(np.int64).min

_TYPES = date | time | timedelta | np.datetime64 | np.timedelta64
_UNITS = {
    "ns": lib.GB_NANOSECONDS,
    "us": lib.GB_MICROSECONDS,
    "ms": lib.GB_MILLISECONDS,
    "s": lib.GB_SECONDS,
    "m": lib.GB_MINUTES,
    "h": lib.GB_HOURS,
    "D": lib.GB_DAYS,
    "W": lib.GB_WEEKS,
}


def has_times(kinds: Iterable[type]) -> bool:
    return any(issubclass(kind, _TYPES) for kind in kinds)


def time_counts(values: Array, what: str) -> tuple[Array, int]:
    """An array of datetime64 or timedelta64 as integers, with their flags."""
    kind, (unit, _) = values.dtype.kind, np.datetime_data(values.dtype)
    if unit not in _UNITS:
        is_calendar = unit in ("Y", "M", "generic")
        if is_calendar and kind == "m" and not np.isnat(values).all():
            raise DataError(f"{what} has type {values.dtype}, of no fixed length")
        unit = "D" if is_calendar else "ns"
    counts = values.astype(f"{kind}8[{unit}]", copy=False).view(np.int64)
    return counts, _UNITS[unit] | (lib.GB_TIME if kind == "M" else lib.GB_DURATION)


def as_times(counts: Array, flags: int) -> Array:
    """The inverse of time_counts."""
    kind = lib.GB_TIME if flags & lib.GB_TIME else lib.GB_DURATION
    (unit,) = (name for name, code in _UNITS.items() if code | kind == flags)
    return counts.view(f"{'M' if kind == lib.GB_TIME else 'm'}8[{unit}]")


def _scalar(cell: Any) -> Any:
    """NumPy's for the same time, in UTC. Anything else comes back as it is."""
    if isinstance(cell, datetime | timedelta) and hasattr(cell, "to_numpy"):
        return cell.to_numpy()
    if isinstance(cell, datetime):
        shift = np.timedelta64(cell.utcoffset() or timedelta())
        return np.datetime64(cell.replace(tzinfo=None)) - shift
    if isinstance(cell, date):
        return np.datetime64(cell)
    if isinstance(cell, time):
        cell = datetime.combine(date.min, cell, None) - datetime.min
    return np.timedelta64(cell) if isinstance(cell, timedelta) else cell


def time_array(cells: list[Any], what: str) -> Array:
    """Objects, of which some are times and none is missing."""
    scalars = [_scalar(cell) for cell in cells]
    first = next(scalar for scalar in scalars if isinstance(scalar, _TYPES))
    for cell, scalar in zip(cells, scalars, strict=True):
        if type(scalar) is not type(first):
            others = "dates" if isinstance(first, np.datetime64) else "durations"
            raise DataError(f"{what} has {cell!r:.80} among {others}")
    values = np.array(scalars)
    # The finest unit among them may not reach the farthest, and NumPy would wrap round.
    seconds = f"{values.dtype.kind}8[s]"
    if not np.array_equal(values.astype(seconds), np.array(scalars, seconds)):
        raise OverflowError(f"its range is too wide for {values.dtype}")
    return values
