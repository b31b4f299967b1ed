"""A column means at scoring what it meant at the fit."""

import gc
import pickle
import subprocess
import sys
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from gboost import Data, DataError, GradientBoostingRegressor, Model

pytestmark = pytest.mark.filterwarnings("ignore:X does not have valid feature names")

# One tree that learns every label.
EXACT = {"n_estimators": 1, "learning_rate": 1, "max_depth": None}


@pytest.fixture(params=[Model, GradientBoostingRegressor], ids=["Model", "estimator"])
def fit(request):
    return lambda X, y, **params: request.param(**EXACT | params).fit(X, y)


@pytest.fixture(params=[pd.DataFrame, pl.DataFrame, pa.table], ids=["pd", "pl", "pa"])
def frame(request):
    return lambda **columns: request.param(columns)


def column(values, dtype=None):
    return pd.DataFrame({"x": pd.Series(values, dtype=dtype)})


def test_named_numbers_match_level_names(fit, frame):
    model = fit(column(range(12), "category"), np.arange(12))
    assert_allclose(model.predict(frame(x=[2, 5, 10])), [2, 5, 10])
    assert_allclose(model.predict(frame(x=[2.0, 5.0, 10.0])), [2, 5, 10])
    assert_allclose(model.predict(pd.DataFrame([2, 5, 10])), [2, 5, 10])


def test_a_plain_array_has_names_for_estimators_and_codes_for_a_model():
    X, y = column(range(12), "category"), np.arange(12)
    estimator = GradientBoostingRegressor(**EXACT).fit(X, y)
    assert_allclose(estimator.predict(np.array([[10]])), [10])
    model = estimator.model_
    assert_allclose(model.predict(np.array([[model.level_code("x", "10")]])), [10])
    assert_allclose(model.predict(Data([[10]], names=["x"])), [10])
    assert_allclose(model.predict(Data(pd.DataFrame([10]))), [10])
    assert np.isnan(model.level_code("x", None))


def test_validation_rows_are_read_as_the_training_rows():
    X, y = pd.DataFrame(np.arange(12)).astype("category"), np.arange(12)
    estimator = GradientBoostingRegressor(**EXACT)
    estimator.fit(X, y, X_val=y.reshape(-1, 1), y_val=y)
    assert_allclose(estimator.validation_score_, 0, atol=1e-12)


def test_numbers_for_words_are_refused(fit, frame):
    model = fit(frame(x=list("abcd")), np.arange(4))
    for numbers in (frame(x=[0, 1, 2, 3]), pd.DataFrame([0, 1, 2, 3])):
        with pytest.raises(DataError, match="'x'"):
            model.predict(numbers)


def test_an_estimator_refuses_an_array_of_numbers_for_words():
    model = GradientBoostingRegressor(**EXACT).fit(column(list("abcd")), range(4))
    with pytest.raises(DataError, match="'x'"):
        model.predict(np.zeros((1, 1)))


def test_text_finds_the_number_that_it_spells(fit, frame):
    model = fit(column([1010, 3030, None], "category"), [1, 3, 9])
    assert_allclose(model.predict(frame(x=["3030.0", "1.01e3", "7"])), [3, 1, 9])


def test_a_null_in_an_arrow_dictionary_is_missing(fit):
    letters = pa.array(["a", "b", "c", None]).dictionary_encode()
    table = pa.table({"x": letters})
    for X in (table, table.to_pandas(types_mapper=pd.ArrowDtype)):
        model = fit(X, [1, 2, 3, 9])
        assert_allclose(model.predict(table), [1, 2, 3, 9])
        assert_allclose(model.predict(column(["c", None])), [3, 9])


DAYS = [date(1969, 12, 1), date(2024, 1, 1), date(2024, 2, 1), None]
STAMPS = pd.Series(pd.to_datetime(DAYS))
EAST = timezone(timedelta(hours=14))
SAME_DAYS = {
    "dates": column(DAYS),
    "datetimes": column(STAMPS.dt.to_pydatetime(), object),
    "zoned datetimes": column(
        [x and datetime.combine(x, time(), UTC).astimezone(EAST) for x in DAYS], object
    ),
    "timestamps": column(STAMPS, object),
    "blank text": column([*DAYS[:3], " "]),
    "seconds": column(STAMPS, "M8[s]"),
    "nanoseconds": column(STAMPS, "M8[ns]"),
    "zoned": column(STAMPS.dt.tz_localize("UTC").dt.tz_convert("Pacific/Apia")),
    "periods": column(STAMPS.dt.to_period("M")),
    "arrow in pandas": column(DAYS, "date32[pyarrow]"),
    "polars": pl.DataFrame({"x": DAYS}),
    "pyarrow": pa.table({"x": pa.array(DAYS, pa.date64())}),
    **{
        f"numpy {unit}": np.array(DAYS, "M8[D]").astype(unit).reshape(-1, 1)
        for unit in ("M8[M]", "M8[12h]", ">M8[ms]")
    },
    "masked": np.ma.array(
        np.array([*DAYS[:3], DAYS[0]], "M8[D]").reshape(-1, 1), mask=[0, 0, 0, 1]
    ),
}


@pytest.mark.parametrize("days", SAME_DAYS.values(), ids=SAME_DAYS)
def test_a_point_in_time_is_the_same_in_any_unit_or_zone(fit, days):
    # An hour either side of each day tells whether its zone was heeded.
    hour = pd.Timedelta(hours=1)
    near = column(pd.concat([STAMPS, STAMPS[:3] - hour, STAMPS[:3] + hour]))
    model = fit(near, [1, 2, 3, 9, 0, 0, 0, 0, 0, 0])
    assert_allclose(model.predict(days), [1, 2, 3, 9])


HOURS = [timedelta(hours=2), timedelta(hours=20), None]
SAME_HOURS = {
    "objects": column(HOURS, object),
    "pandas objects": column(pd.to_timedelta(HOURS), object),
    "times of day": column([time(2), time(20), None]),
    "milliseconds": column(HOURS, "m8[ms]"),
    "numpy": np.array([[2], [20], ["NaT"]], "m8[h]"),
    "polars": pl.DataFrame({"x": HOURS}),
    "polars times of day": pl.DataFrame({"x": [time(2), time(20), None]}),
}


@pytest.mark.parametrize("hours", SAME_HOURS.values(), ids=SAME_HOURS)
def test_a_duration_is_the_same_in_any_unit(fit, hours):
    known = column(pd.to_timedelta([*range(24), None], unit="h"))
    assert_allclose(fit(known, [*range(24), 99]).predict(hours), [2, 20, 99])


@pytest.mark.parametrize("times", [SAME_DAYS["zoned"], SAME_HOURS["milliseconds"]])
def test_a_category_of_times_is_found_by_the_times(fit, times):
    y = np.arange(len(times))
    model = fit(times.astype("category"), y)
    for same in (times, pa.table(times), pa.table(times.astype("category"))):
        assert_allclose(model.predict(same), y, atol=1e-9)


def test_each_cell_of_a_list_of_rows_keeps_its_kind():
    rows = [[np.timedelta64(hours, "h"), hours] for hours in (1, 2)]
    assert Model().fit(rows, [1, 2]).feature_kinds == ["duration", "number"]


def test_a_spare_date_is_ignored(frame):
    model = Model(**EXACT).fit(frame(x=[1, 2]), [1, 2])
    assert_allclose(model.predict(frame(day=DAYS[:2], x=[2, 1])), [2, 1])


@pytest.mark.parametrize(
    ("X", "cause"),
    [
        (column([DAYS[0], "n/a"]), "'x' has 'n/a' among dates"),
        (column([HOURS[0], 5]), "'x' has 5 among durations"),
        (column([DAYS[0], HOURS[0]]), "'x' has datetime.timedelta"),
        (column([pd.Timestamp(1, unit="ns"), datetime.max], object), "'x'"),
        (np.array([[1], [2]], "m8[M]"), "no fixed length"),
    ],
)
def test_times_that_are_unclear_are_named(X, cause):
    with pytest.raises(DataError, match=cause):
        Data(X)


def test_plain_numbers_and_times_do_not_stand_for_each_other(fit, frame):
    dates, numbers = frame(x=DAYS[:3]), frame(x=[1, 2, 3])
    for trained, scored in ((dates, numbers), (numbers, dates)):
        with pytest.raises(DataError, match="'x'"):
            fit(trained, [1, 2, 3]).predict(scored)


SIZES = ["small", "medium", "large"]
ORDERED = {
    "pandas": column(SIZES, pd.CategoricalDtype(SIZES, ordered=True)),
    "polars": pl.DataFrame({"x": SIZES}, {"x": pl.Enum(SIZES)}),
    "pyarrow": pa.table(
        {"x": pa.DictionaryArray.from_arrays([0, 1, 2], SIZES, ordered=True)}
    ),
}


@pytest.mark.parametrize("X", ORDERED.values(), ids=ORDERED)
def test_an_ordered_category_keeps_its_order(fit, X):
    fitted = fit(X, [0, 4, 2], monotonic_cst={"x": 1})
    assert_allclose(fitted.predict(column(SIZES)), [0, 3, 3], atol=1e-9)
    model = pickle.loads(pickle.dumps(getattr(fitted, "model_", fitted)))
    assert (model.feature_kinds, model.levels("x")) == (["ordered"], SIZES)
    points = model.dependence_grid(X, ["x"])
    assert_allclose(model.partial_dependence(X, ["x"], points), [0, 3, 3], atol=1e-9)


def test_decimals_with_one_stray_word_are_refused(fit, frame, random):
    y = random.normal(size=3000)
    X = frame(price=[*map(str, y[1:]), "n/a"])
    with pytest.raises(DataError, match="'price'.*n/a|n/a.*'price'"):
        fit(X, y)
    assert fit(X, y, max_depth=1, categorical_features=["price"]).predict(X).std() > 0


@pytest.mark.parametrize("dtype", ["str", "string", object, "category", "M8[s]"])
def test_a_column_with_no_values_is_missing(fit, dtype):
    model = fit(column([1, 2, np.nan]), [1, 2, 9])
    assert_allclose(model.predict(column([None, None], dtype)), [9, 9])


@pytest.mark.parametrize("dtype", ["Int64", "UInt64", object, "int64[pyarrow]"])
def test_large_ids_stay_distinct_beside_a_gap(fit, dtype):
    X = column([2**63 - 1, 2**63 - 2, 2**63 - 3, None], dtype)
    model = fit(X, [1, 2, 3, 9], categorical_features=["x"])
    assert_allclose(model.predict(X), [1, 2, 3, 9])


def test_decimal_objects_are_numbers(fit, frame):
    model = fit(frame(x=[0.5, 1.25, None]), [1, 2, 9])
    decimals = frame(x=[Decimal("1.25"), Decimal("0.50"), None])
    assert_allclose(model.predict(decimals), [2, 1, 9])


class Bare:
    def __init__(self, table):
        self.__arrow_c_stream__ = table.__arrow_c_stream__


def test_anything_with_an_arrow_stream_is_a_table(fit):
    table = pa.table({"a": [1, 2, 3], "b": ["x", "y", "x"]})
    model = fit(Bare(table), [1, 2, 3])
    assert_allclose(model.predict(table.select(["b", "a"]).to_reader()), [1, 2, 3])
    assert_allclose(model.predict(table.to_pandas()), [1, 2, 3])
    names = model.feature_names if isinstance(model, Model) else model.feature_names_in_
    assert list(names) == ["a", "b"]


def test_a_stream_that_fails_says_why():
    batch = pa.record_batch({"a": [1]})

    def batches():
        yield batch
        raise OSError("the disk is gone")

    with pytest.raises((DataError, OSError), match="the disk is gone"):
        Data(pa.RecordBatchReader.from_batches(batch.schema, batches()))


def test_arrow_memory_lives_as_long_as_its_data():
    gc.collect()
    before, y = pa.total_allocated_bytes(), np.arange(1000)
    data = Data(pa.table({"x": pa.array(y.tolist())}), y)
    train, _ = data.fold(y % 2)
    del data, _
    gc.collect()
    assert pa.total_allocated_bytes() >= before + y.nbytes
    assert_allclose(Model(**EXACT).fit(train).predict(train), y[1::2])
    del train
    gc.collect()
    assert pa.total_allocated_bytes() <= before


def test_pandas_needs_no_pyarrow():
    script = """
import sys
sys.modules["pyarrow"] = None
import gboost, pandas as pd
days = pd.date_range("2024", periods=2, tz="Asia/Tokyo")
X = pd.DataFrame({"day": days, "wait": days - days[0], "town": ["a", "b"]})
X["size"] = pd.Categorical(["s", "l"], ["s", "l"], ordered=True)
print(*gboost.Model().fit(X, [1, 2]).feature_kinds)
"""
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert output.split() == ["time", "duration", "names", "ordered"]


def test_polars_and_pandas_give_one_model(shops):
    frame, y = shops[0].astype({"chain": str}), shops[1]
    ours = GradientBoostingRegressor(n_estimators=5).fit(pl.from_pandas(frame), y)
    theirs = GradientBoostingRegressor(n_estimators=5).fit(frame, y)
    assert_array_equal(ours.feature_names_in_, theirs.feature_names_in_)
    assert_array_equal(ours.predict(frame), theirs.predict(frame))
