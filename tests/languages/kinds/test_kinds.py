"""However a language holds a table, it gets the same bits, or an error that names the column."""

import os
import subprocess
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from random import Random
from typing import Any

import gboost
import numpy as np
import pytest
from frames import in_pandas, in_polars, in_pyarrow
from tables import (
    CHOICES,
    NANOSECONDS,
    PARAMS,
    Column,
    Table,
    Units,
    draw,
    each,
    labels,
    spell,
)

HERE = Path(__file__).resolve().parent
SEEDS = range(12)
# A table with a last column "y" is fitted, and any other is scored by the latest fit.
# Each gets one line: "fitted", its predictions' bytes in hexadecimal, or "error: ...".
# C and R save each model beside its table.
Tables = list[list[Column]]


def with_python(build: Callable[..., Any], tables: Tables, _: Path) -> list[str]:
    random, model, lines = Random(0), gboost.Model(PARAMS), []
    for columns in tables:
        try:
            if columns[-1].name == "y":
                model.fit(build(random, columns[:-1]), columns[-1].values)
                lines.append("fitted")
            else:
                lines.append(model.predict(build(random, columns)).tobytes().hex())
        except gboost.DataError as error:
            lines.append(f"error: {error}")
    return lines


def with_program(command: list[str], tables: Tables, folder: Path) -> list[str]:
    files = [folder / f"{index}.tsv" for index in range(len(tables))]
    for file, columns in zip(files, tables, strict=True):
        file.write_text("".join(column.line() for column in columns), "utf-8")
    output = subprocess.check_output([*command, PARAMS, *files], encoding="utf-8")
    return output.splitlines()


def in_r(locale: str) -> tuple[Units, Callable[[Tables, Path], list[str]]]:
    command = ["env", f"LC_ALL={locale}", "Rscript", str(HERE / "run.R")]
    return Units(["D", "s"], ["s", "m", "h", "D", "W"]), partial(with_program, command)


FINE = ["ms", "us", "ns"]
LANGUAGES = {
    "c": (
        Units([*NANOSECONDS], [*NANOSECONDS]),
        partial(with_program, [os.environ["KINDS_IN_C"]]),
    ),
    "pandas": (Units(["D", "s", *FINE], ["s", *FINE]), partial(with_python, in_pandas)),
    "polars": (Units(["D", *FINE], FINE), partial(with_python, in_polars)),
    "pyarrow": (
        Units(["D", "s", *FINE], ["s", *FINE]),
        partial(with_python, in_pyarrow),
    ),
    "r": in_r("C.UTF-8"),
    "r in the C locale": in_r("C"),
}
LEVELED = ["town", "branch", "customer"]


def as_matrix(table: Table) -> Any:
    """Plain numbers, by which the expected bits owe nothing to the kinds of column."""
    columns = [
        each(values, CHOICES[name].index) if name in (*LEVELED, "grade") else values
        for name, values in table.items()
    ]
    return np.array(columns, float).T


def plain_model(train: Table) -> gboost.Model:
    data = gboost.Data(as_matrix(train), labels(train), names=list(train))
    model = gboost.Model(PARAMS, categorical_features=LEVELED).fit(data)
    assert model.get("split_counts").all()
    return model


def mistakes(columns: list[Column]) -> list[Column]:
    """Columns whose values cannot mean what they meant in the fit."""
    by_name = {column.name: column for column in columns}
    small = [row % 4 for row in range(len(columns[0].values))]
    return [
        Column("town", "int32", small),
        Column("grade", "float64", small),
        Column("day", "float64", small),
        Column("wait", "int32", small),
        replace(by_name["town"], name="size"),
        replace(by_name["town"], name="moment"),
        replace(by_name["wait"], name="day"),
        replace(by_name["day"], name="wait"),
        replace(by_name["moment"], name="count"),
    ]


def replaced(columns: list[Column], new: Column) -> list[Column]:
    return [new if column.name == new.name else column for column in columns]


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_spelling_gives_the_same_bits(language: str, tmp_path: Path) -> None:
    units, run = LANGUAGES[language]
    tables, expected = [], []
    for seed in SEEDS:
        random = Random(seed)
        train, test = draw(random, 300), draw(random, 60)
        plain, random = plain_model(train), Random(f"{language} {seed}")
        y = Column("y", "float64", labels(train))
        tables.append([*spell(random, train, units, to_fit=True), y])
        expected.append("fitted")
        for _ in range(3):
            tables.append(spell(random, test, units, to_fit=False))
            expected.append(plain.predict(as_matrix(test)).tobytes().hex())

        # A column with no values is missing, whatever type it was given.
        name, gaps = random.choice(list(test)), [None] * 60
        empty = Column(name, random.choice(["text", "bool", "float64"]), gaps)
        tables.append(replaced(tables[-1], empty))
        expected.append(plain.predict(as_matrix(test | {name: gaps})).tobytes().hex())
    assert run(tables, tmp_path) == expected


@pytest.mark.parametrize("language", LANGUAGES)
def test_another_meaning_gives_the_named_error(language: str, tmp_path: Path) -> None:
    units, run = LANGUAGES[language]
    random = Random(language)
    train = draw(random, 300)
    columns = spell(random, train, units, to_fit=True)
    fitted = [*columns, Column("y", "float64", labels(train))]
    decimals = [f"{random.random():.4f}" for _ in range(299)]
    stray = Column("size", "text", [*decimals, "n/a"])
    wrong = mistakes(columns)
    tables = [fitted, *(replaced(columns, x) for x in wrong), replaced(fitted, stray)]

    first, *errors = run(tables, tmp_path)
    assert first == "fitted"
    for column, error in zip([*wrong, stray], errors, strict=True):
        assert error.startswith("error: ") and f"'{column.name}'" in error, column.name
    assert "n/a" in errors[-1]
