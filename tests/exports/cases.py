"""A small fit for each row of the tables in docs/export.md."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from gboost import Data, GradientBoostingRegressor, Model

ROWS = 400
random = np.random.default_rng(0)


def with_gaps(values):
    return pd.Series(values).mask(random.random(ROWS) < 0.1)


a, b, c = random.normal(size=(3, ROWS))
NUMBERS = pd.DataFrame({"a": with_gaps(a), "b": b, "c": c.round()})
signal = a + b * c + 3 * NUMBERS["a"].isna().to_numpy()
positive = np.exp(signal / 3)
two = np.column_stack([1e9 + signal, 1e-3 * b])
three_classes = np.array(["low", "middle", "top"])[np.digitize(signal, [-1, 1])]
level = random.integers(0, 90, ROWS)


@dataclass
class Case:
    params: dict
    y: np.ndarray
    X: pd.DataFrame = field(default_factory=lambda: NUMBERS)
    fields: dict = field(default_factory=dict)

    def fit(self):
        params = {"n_estimators": 12, "max_depth": 4, **self.params}
        if callable(params.get("loss")):
            return GradientBoostingRegressor(**params).fit(self.X, self.y).model_
        return Model(**params).fit(Data(self.X, self.y, **self.fields))


def loss(name, y=signal, fields=None, **params):
    return Case({"loss": name, **params}, y, fields=fields or {})


def column(values, **params):
    """The label depends on the column's level, and on whether it is missing."""
    values = pd.Series(values)
    effect = random.normal(size=ROWS + 1)[pd.factorize(values)[0]]
    return Case(params, 3 * effect + b, NUMBERS.assign(own=values))


def ids(values):
    return column(values, categorical_features=["own"])


def squared(y, raw):
    return raw - y, np.ones_like(y)


events = {"event": c > -1}
dates = pd.Timestamp("2020-01-01") + pd.to_timedelta(level, unit="D")
when = pd.to_datetime(np.random.default_rng(1).uniform(-4e9, 5e9, ROWS), unit="s")
sizes = pd.Categorical.from_codes(level % 5 - 1, ["S", "M", "L", "XL"], ordered=True)

CASES = {
    "`squared_error`": loss("squared_error", 1e60 * signal, {"weight": positive / 1e3}),
    "`absolute_error`": loss("absolute_error"),
    "`huber`": loss("huber"),
    "`quantile`": loss("quantile", alpha=0.2),
    "`expectile`": loss("expectile"),
    "`quantile` or `expectile`, several levels": loss(
        "quantile", alpha=[0.49, 0.5, 0.51]
    ),
    "`normal`": loss("normal"),
    "`log_loss`, two classes": loss("log_loss", np.where(signal > 0, 7, -2)),
    "`log_loss`, more classes": loss("log_loss", three_classes),
    "`exponential`": loss("exponential", signal > 0),
    "`cross_entropy`": loss("cross_entropy", positive / (1 + positive)),
    "`cross_entropy`, several labels": loss(
        "cross_entropy", 1.0 * (np.column_stack([signal, b]) > 0)
    ),
    "`poisson`": loss("poisson", positive.round()),
    "`gamma`": loss("gamma", positive),
    "`tweedie`": loss("tweedie", positive, tweedie_power=1.3),
    "`lambdarank`": loss(
        "lambdarank", np.digitize(signal, [0, 1]), {"group": np.arange(ROWS) // 10}
    ),
    "`cox`": loss("cox", positive, events),
    "`aft`": loss("aft", positive, events),
    "`custom`": loss(squared),
    "several targets": loss("squared_error", two - [1e9 - 1e4, 0]),
    "several targets, with a log link": loss(
        "poisson", np.column_stack([positive, b * b])
    ),
    "classes in shared trees": loss("log_loss", three_classes, multi_strategy="shared"),
    "fitted with offsets": loss("poisson", positive, {"offset": b / 5}),
    "`preset=auto derived_features=0`": Case(
        {"preset": "auto", "derived_features": 0}, signal
    ),
    "numbers, with gaps and infinities": column(
        np.array([-np.inf, -1, 1, 5, np.inf, np.nan])[level % 6]
    ),
    "numbers within 1e-35 of zero": column(1e-40 * (level % 4)),
    "dates and durations": Case(
        {},
        np.sin(level / 9),
        NUMBERS.assign(day=with_gaps(dates), wait=pd.to_timedelta(level % 7, unit="h")),
    ),
    "named levels": column(with_gaps([f"town {number}" for number in level])),
    "ordered levels": column(sizes),
    "ids from 0 to 99,999": ids(with_gaps(np.array([0, 3, 31, 32, 99_999])[level % 5])),
    "other ids": ids(with_gaps(np.array([-3, 0, 0.5, 100_000, 5e9])[level % 5])),
    "ids that no double equals": ids(2**60 + level % 5),
    "derived features": Case(
        {"derived_features": 8},
        b / np.where(c.round() == 0, 0.1, c.round())
        + 4 * (a + b > 0)
        + a * c
        + (a > c),
    ),
    "calendar parts": Case(
        {"derived_features": 4},
        np.asarray(
            when.hour / 6 + when.day_of_week / 2 + when.day / 8 + when.month / 3
        ),
        pd.DataFrame({"when": with_gaps(when)}),
    ),
}
