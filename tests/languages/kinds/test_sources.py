"""One table gives the same model bytes from a file, a frame, C, R, or a stream of any batch size."""

import csv
import ctypes
import os
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from random import Random
from typing import Any

import gboost
import pyarrow as pa
import pytest
from frames import in_pandas, in_polars, in_pyarrow
from pyarrow import parquet
from tables import GRADES, PARAMS, Column, Table, draw, each, labels, spell
from test_kinds import LANGUAGES

LIBRARY = ctypes.CDLL(str(Path(os.environ["GBOOST_PREFIX"]) / "lib/libgboost.so"))
OPEN = ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_void_p, ctypes.c_void_p)
ROWS = 300


def call(name: str, *arguments: Any) -> None:
    error = ctypes.create_string_buffer(512)
    assert getattr(LIBRARY, name)(*arguments, error) == 0, error.value


def fitted(path: Path, params: str, name: str, *arguments: Any) -> bytes:
    """The model of the data that a C call makes."""
    data, model = ctypes.c_void_p(), ctypes.c_void_p()
    call(name, *arguments, None, ctypes.byref(data))
    call("gb_create", params.encode(), ctypes.byref(model))
    call("gb_fit_data", model, data, None)
    call("gb_save", model, bytes(path))
    LIBRARY.gb_data_free(data)
    LIBRARY.gb_free(model)
    return path.read_bytes()


def streamed(path: Path, params: str, reader: Callable[[], Any]) -> bytes:
    def reopen(stream: int, _: int) -> int:
        reader()._export_to_c(stream)
        return 0

    return fitted(path, params, "gb_data_stream", OPEN(reopen), None, b"label=y")


def parquet_batches(path: Path, rows: int) -> Any:
    file = parquet.ParquetFile(path)
    return pa.RecordBatchReader.from_batches(file.schema_arrow, file.iter_batches(rows))


def write_csv(path: Path, table: Table, sep: str, date: str) -> None:
    def moment(seconds: int) -> datetime:
        return datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=seconds)

    forms: dict[str, Callable[[Any], Any]] = {
        "flag": bool,
        "day": lambda x: moment(x).strftime(date),
        "moment": lambda x: moment(x).isoformat(),
        "wait": lambda x: timedelta(seconds=x),
        "ratio": lambda x: repr(x).replace(".", "," if sep == ";" else "."),
    }
    forms["size"] = forms["y"] = forms["ratio"]
    columns = [each(values, forms.get(name, str)) for name, values in table.items()]
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=sep).writerows([list(table), *zip(*columns)])


def spelled(random: Random, table: Table, language: str) -> list[Column]:
    """A level's name is part of a model, so `branch` keeps one spelling."""
    columns = spell(random, table, LANGUAGES[language][0], to_fit=True)
    branch = Column("branch", "text", each(table["branch"], str))
    columns = [branch if column.name == "branch" else column for column in columns]
    return [*columns, *(Column(x, "float64", table[x]) for x in ("ratio", "y"))]


def table_of(random: Random) -> Table:
    """The ratios have all 17 digits, and the trees split on them."""
    table = draw(random, ROWS)
    ratios = [random.lognormvariate(0, 9) for _ in range(ROWS)]
    y = [label + (ratio > 1) for label, ratio in zip(labels(table), ratios)]
    return table | {"ratio": ratios, "y": y}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("more", ["", "; tree_method=hist; n_iter_no_change=5"])
def test_files_frames_and_streams_agree(seed: int, more: str, tmp_path: Path) -> None:
    random, params, out = Random(seed), PARAMS + more, tmp_path / "model.gboost"
    table, models = table_of(random), {}
    for language, build in [
        ("pandas", in_pandas),
        ("polars", in_polars),
        ("pyarrow", in_pyarrow),
    ]:
        *x, y = spelled(random, table, language)
        gboost.Model(params).fit(build(random, x), y.values).save(out)
        models[language] = out.read_bytes()

    for sep, date, stream in [(",", "%Y-%m-%d", False), (";", "%d.%m.%Y", True)]:
        write_csv(file := tmp_path / "table.csv", table, sep, date)
        options = (
            f"label=y categorical=branch levels={{grade: {GRADES}}} stream={stream}"
        )
        read = ("gb_data_read", bytes(file), options.encode())
        models[f"csv {sep}"] = fitted(out, params, *read)

    arrow = pa.table(in_pyarrow(random, spelled(random, table, "pyarrow")))
    parquet.write_table(arrow, file := tmp_path / "table.parquet", row_group_size=128)
    for rows in (1, 7, 100, ROWS):
        models[f"arrow {rows}"] = streamed(out, params, partial(arrow.to_reader, rows))
        batches = partial(parquet_batches, file, rows)
        models[f"parquet {rows}"] = streamed(out, params, batches)
    assert [name for name, model in models.items() if model != models["pandas"]] == []


@pytest.mark.parametrize("language", ["c", "r"])
def test_c_and_r_agree_with_python(language: str, tmp_path: Path) -> None:
    random = Random(language)
    table = table_of(random)
    *x, y = spelled(random, table, "pandas")
    gboost.Model(PARAMS).fit(in_pandas(random, x), y.values).save(tmp_path / "expected")
    *x, ratio, y = spelled(random, table, language)
    # R's own reading of decimal digits is not always the nearest double.
    ratio = replace(ratio, values=each(ratio.values, float.hex))
    assert LANGUAGES[language][1]([[*x, ratio, y]], tmp_path) == ["fitted"]
    saved = (tmp_path / "0.tsv.gboost").read_bytes()
    assert saved == (tmp_path / "expected").read_bytes()


def test_a_long_stream_is_cut_anywhere(tmp_path: Path) -> None:
    """Its rows are sampled for the bins and the trees, and its checksums have several stretches."""
    random, rows, out = Random(0), 150_000, tmp_path / "model.gboost"
    x = [random.random() for _ in range(rows)]
    town = [f"t{int(row**0.3 * random.random())}" for row in range(rows)]
    few = [row % 3 + 5 * (row == 99_999) for row in range(rows)]
    y = [a + len(b) + c for a, b, c in zip(x, town, few)]
    table = pa.table({"x": x, "town": town, "few": few, "y": y})
    params = "n_estimators=3 n_iter_no_change=2"
    gboost.Model(params).fit(table.drop_columns("y"), y).save(out)
    expected = out.read_bytes()

    def cut_anew() -> Any:
        return table.to_reader(random.choice([999, 50_000, 70_001, rows]))

    assert streamed(out, params, cut_anew) == expected
    changed = table.set_column(1, "town", [[*town[:70_000], "t", *town[70_001:]]])
    versions = iter([table, *[changed] * 9])
    with pytest.raises(AssertionError, match="'town' differs between rows 65536 and"):
        streamed(out, params, lambda: next(versions).to_reader(999))
