"""A spelled table in pandas, Polars or pyarrow, each stored in one of its own ways."""

from datetime import date, timedelta
from random import Random
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from tables import Column, each

ZONES = [None, "UTC", "Asia/Kolkata", "America/St_Johns"]


def _codes(column: Column) -> list[Any]:
    return each(column.values, column.levels.index)


def _arrow_array(random: Random, column: Column) -> Any:
    values, unit = column.values, column.unit
    strings = random.choice([pa.string(), pa.large_string(), pa.string_view()])
    if column.levels:
        index = random.choice([pa.int8(), pa.uint16(), pa.int32(), pa.int64()])
        return pa.DictionaryArray.from_arrays(
            pa.array(_codes(column), index),
            pa.array(column.levels, pa.string()),
            ordered=column.type == "ordered",
        )
    if column.type == "text":
        return pa.array(values, strings)
    if column.type == "bool":
        return pa.array(each(values, bool), pa.bool_())
    if column.type == "duration":
        return pa.array(values, pa.duration(unit))
    if column.type == "time":
        zone = random.choice(ZONES)
        return pa.array(
            values, pa.date32() if unit == "D" else pa.timestamp(unit, zone)
        )
    return pa.array(values, pa.from_numpy_dtype(column.type))


def in_pyarrow(random: Random, columns: list[Column]) -> Any:
    """Each column is cut into chunks at a row of its own."""
    arrays = {}
    for column in columns:
        array, cut = _arrow_array(random, column), random.randrange(len(column.values))
        arrays[column.name] = pa.chunked_array([array[:cut], array[cut:]])
    table = pa.table(arrays)
    return random.choice([table, table.to_reader(), table.combine_chunks()])


def _polars_series(random: Random, column: Column) -> pl.Series:
    if column.type == "ordered":
        return pl.Series(column.values, dtype=pl.Enum(column.levels))
    if column.type == "coded":
        return pl.Series(column.values, dtype=pl.Categorical)
    return pl.Series(_arrow_array(random, column))


def in_polars(random: Random, columns: list[Column]) -> Any:
    frame = pl.DataFrame({x.name: _polars_series(random, x) for x in columns})
    cut = random.randrange(len(frame))
    return pl.concat([frame[:cut], frame[cut:]], rechunk=False)


def _pandas_series(random: Random, column: Column) -> pd.Series:
    values, unit = column.values, column.unit
    if column.levels:
        codes = [-1 if code is None else code for code in _codes(column)]
        is_ordered = column.type == "ordered"
        return pd.Series(pd.Categorical.from_codes(codes, column.levels, is_ordered))
    if column.type == "text":
        return pd.Series(values, dtype=random.choice(["str", "string[python]"]))
    if column.type == "bool":
        return pd.Series(each(values, bool), dtype="boolean")
    if unit == "D":
        return pd.Series(each(values, lambda x: date(1970, 1, 1) + timedelta(x)))
    if column.type == "duration":
        return pd.Series(np.array(values, f"m8[{unit}]"))
    if column.type == "time":
        utc = pd.Series(np.array(values, f"M8[{unit}]")).dt.tz_localize("UTC")
        return utc.dt.tz_convert(random.choice(ZONES))
    nullable = column.type.capitalize().replace("Ui", "UI")
    return pd.Series(pd.array(values, nullable))


def in_pandas(random: Random, columns: list[Column]) -> Any:
    frame = {}
    for column in columns:
        series, way = _pandas_series(random, column), random.randrange(4)
        if way == 0 and column.type != "ordered":
            series = series.astype(object)
        elif way == 1:
            array = _arrow_array(random, column)
            series = pd.Series(pd.arrays.ArrowExtensionArray(array))
        frame[column.name] = series
    return pd.DataFrame(frame)
