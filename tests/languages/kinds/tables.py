"""One random table with every kind of column, and the many ways to spell it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any

DAY = 86_400
NANOSECONDS = {"ns": 1, "us": 10**3, "ms": 10**6, "s": 10**9, "m": 60 * 10**9}
NANOSECONDS |= {"h": 3600 * 10**9, "D": DAY * 10**9, "W": 7 * DAY * 10**9}
INTEGERS = ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
FLOATS = ["float32", "float64"]
GRADES = ["poor", "fair", "good", "best"]
PARAMS = "n_estimators=40; categorical_features=[customer]; monotonic_cst={grade: 1}"

# What each column may hold. Times and durations are in seconds.
CHOICES: dict[str, Sequence[Any]] = {
    "size": [quarter / 4 for quarter in range(-40, 40)],
    "count": range(100),
    "flag": [0, 1],
    "town": ["Bern", "Köln", "Oslo", "oslo", "上海"],
    "branch": [1010, 2020, 3030, 4040],
    "grade": GRADES,
    "day": range(-400 * DAY, 20_000 * DAY, 37 * DAY),
    "moment": range(1_700_000_000, 1_700_100_000, 61),
    "wait": range(-21 * DAY, 140 * DAY, 7 * DAY),
    "customer": range(2**60, 2**60 + 5),
}

Table = dict[str, list[Any]]


@dataclass
class Column:
    """`type` is a NumPy number, or bool, text, coded, ordered, time or duration."""

    name: str
    type: str
    values: list[Any]
    unit: str = "-"
    levels: list[str] = field(default_factory=list)

    def line(self) -> str:
        """As C and R read it."""
        cells = ["NA" if value is None else value for value in self.values]
        head = [self.name, self.type, self.unit, len(self.levels), len(cells)]
        return "\t".join(map(str, head + self.levels + cells)) + "\n"


@dataclass
class Units:
    """Those that a language has."""

    time: list[str]
    duration: list[str]


def draw(random: Random, rows: int) -> Table:
    return {
        name: [
            None if random.random() < 0.1 else random.choice(choices)
            for _ in range(rows)
        ]
        for name, choices in CHOICES.items()
    }


def labels(table: Table) -> list[float]:
    """Every column matters, and so does its being missing."""

    def effect(value: Any, choices: Sequence[Any]) -> float:
        return 0.25 if value is None else choices.index(value) / (len(choices) - 1)

    effects = [[effect(x, CHOICES[name]) for x in table[name]] for name in table]
    return [round(64 * sum(row)) / 64 for row in zip(*effects, strict=True)]


def each(values: list[Any], change: Callable[[Any], Any]) -> list[Any]:
    return [None if value is None else change(value) for value in values]


def _text(random: Random, name: str, values: list[Any], forms: list[str]) -> Column:
    """Strings, or codes into shuffled levels of which one is not used."""
    texts = each(values, random.choice(forms).format)
    if random.random() < 0.5:
        return Column(name, "text", texts)
    levels = sorted({text for text in texts if text is not None} | {"9999"})
    random.shuffle(levels)
    return Column(name, "coded", texts, levels=levels)


def _time(random: Random, name: str, seconds: list[Any], units: Units) -> Column:
    kind = "duration" if name == "wait" else "time"
    present = [x for x in seconds if x is not None]
    exact = [
        unit
        for unit in getattr(units, kind)
        if not any(x * 10**9 % NANOSECONDS[unit] for x in present)
    ]
    unit = random.choice(exact)
    counts = each(seconds, lambda x: x * 10**9 // NANOSECONDS[unit])
    return Column(name, kind, counts, unit)


def spell(random: Random, table: Table, units: Units, to_fit: bool) -> list[Column]:
    """A fit must be told what is ordered or categorical. Scoring takes more."""

    def numbers(name: str, types: list[str]) -> Column:
        return Column(name, random.choice(types), table[name])

    def text(name: str, *forms: str) -> Column:
        return _text(random, name, table[name], ["{}", " {} ", "{}\xa0", *forms])

    columns = {
        "size": numbers("size", FLOATS),
        "count": numbers("count", INTEGERS + FLOATS),
        "flag": numbers("flag", ["bool", "bool", "uint8", "float64"]),
        "town": text("town"),
        "branch": text("branch", "{}.0"),
        "grade": Column("grade", "ordered", table["grade"], levels=GRADES),
        **{x: _time(random, x, table[x], units) for x in ("day", "moment", "wait")},
        "customer": numbers("customer", ["int64", "uint64"]),
    }
    if to_fit:
        return list(columns.values())
    shuffled = random.sample(GRADES, len(GRADES))
    for other in (
        text("branch", "{}.00", "{:e}", "+0{}"),
        numbers("branch", ["int16", "int32", "uint64", *FLOATS]),
        text("grade"),
        Column("grade", "ordered", table["grade"], levels=shuffled),
        text("customer"),
        _time(random, "spare", table["day"], units),
    ):
        if random.random() < 0.5:
            columns[other.name] = other
    return random.sample(list(columns.values()), len(columns))
