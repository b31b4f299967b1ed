"""Files and streams give the model that a data frame does."""

import gc

import duckdb
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from pyarrow import parquet

import gboost
from gboost import Data, Model

PARAMS = "loss=log_loss n_estimators=5 tree_method=hist"
FIELDS = {"label": "grade", "weight": "weight"}


@pytest.fixture
def table(random):
    frame = pd.DataFrame(
        {
            "area": random.normal(size=500),
            "post code": random.choice(["01234", "1234", "99", None], 500),
            "weight": random.integers(1, 4, 500),
        }
    )
    is_high = (frame["area"] > 1) | (frame["post code"] == "1234")
    return frame.assign(grade=is_high.map({True: "high", False: "low"}))


def in_memory(table):
    return Data(table[["area", "post code"]], table["grade"], weight=table["weight"])


@pytest.mark.parametrize("stream", [False, True])
def test_a_file(table, tmp_path, stream):
    path = tmp_path / "hæs.csv"
    table.to_csv(path, index=False, sep=";", decimal=",")
    data = Data.read(path, stream=stream, **FIELDS)
    model = Model(PARAMS).fit(data)
    assert data.shape == (500, 2)
    assert model.to_bytes() == Model(PARAMS).fit(in_memory(table)).to_bytes()

    # Alone, these would be read as numbers.
    rows = table[table["post code"] == "1234"][["post code", "area"]]
    rows.to_csv(path, index=False)
    scores = model.predict(Data.read(path, model, stream=stream), "raw")
    assert_array_equal(scores, model.predict(rows, "raw"))


def test_a_bad_file_is_named(tmp_path):
    with pytest.raises(OSError, match="absent.csv"):
        Data.read(tmp_path / "absent.csv")
    (path := tmp_path / "ragged.csv").write_text("a,b\n1,2\n3,4\n5\n6,7\n")
    with pytest.raises(gboost.Error, match="line 4"):
        Data.read(path)
    with pytest.raises(gboost.ParameterError, match="lable"):
        Data.read(path, lable="a")


def test_parquet_duckdb_and_tables_as_streams(table, tmp_path):
    table.to_parquet(path := tmp_path / "rows.parquet")
    connection = duckdb.connect()

    def batches():
        file = parquet.ParquetFile(path)
        return pa.RecordBatchReader.from_batches(
            file.schema_arrow, file.iter_batches(37)
        )

    expected = Model(PARAMS).fit(in_memory(table))
    for source in (
        batches,
        lambda: connection.read_parquet(str(path)),
        pa.table(table),
    ):
        data = Data.stream(source, **FIELDS)
        del source
        gc.collect()
        model = Model(PARAMS).fit(data)
        assert model.to_bytes() == expected.to_bytes()
        assert_array_equal(model.predict(data), expected.predict(in_memory(table)))


def test_a_stream_that_fails_or_changes(table):
    whole = pa.table(table)
    sources = iter([whole])
    with pytest.raises(StopIteration):
        Model(PARAMS).fit(Data.stream(lambda: next(sources), **FIELDS))
    # A reader can be read only once.
    with pytest.raises((gboost.Error, OSError), match="stream"):
        Model(PARAMS).fit(Data.stream(whole.to_reader(), **FIELDS))
    with pytest.raises(gboost.DataError, match="a list offers no Arrow stream"):
        Data.stream(list)
