"""Real tables: a folder of NAME.csv.gz files, target first, listed in manifest.json."""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .gboost import Array
from .harness import Options
from .problem import Problem, Rows

# The tasks that are judged by RMSE or log loss.
PLAIN_TASKS = ("regression", "binary", "multiclass")


@dataclass(frozen=True)
class Table:
    name: str
    task: str
    """regression, binary, multiclass, poisson or ranking."""
    frame: pd.DataFrame
    """The features, with categorical columns as pandas categories."""
    rows: Rows
    """The same as float32, with categories as codes."""
    categorical: tuple[int, ...]
    classes: int
    times: tuple[int, ...]
    """The columns of dates, which hold days since 1970."""

    def split_rows(self, seed: int) -> tuple[Any, Any]:
        """Row numbers for training and for testing (a fifth); queries stay whole."""
        random = np.random.default_rng(seed)
        if self.rows.group is None:
            order = random.permutation(len(self.frame))
            return order[len(order) // 5 :], order[: len(order) // 5]
        queries = random.permutation(np.unique(self.rows.group))
        held = np.isin(self.rows.group, queries[: len(queries) // 5])
        return np.flatnonzero(~held), np.flatnonzero(held)

    def split(self, seed: int) -> Problem:
        train, test = map(self.rows.take, self.split_rows(seed))
        return Problem(train, test, self.categorical, self.classes)

    def row_losses(self, rows: Array, raw: Array) -> Array:
        """Squared error or log loss, from these rows' raw scores."""
        y, raw = self.rows.label[rows], raw.reshape(len(rows), -1)
        losses: Array
        if self.task == "regression":
            losses = np.square(y - raw[:, 0])
        elif self.task == "binary":
            losses = np.logaddexp(0, raw[:, 0]) - y * raw[:, 0]
        else:
            raw = raw - raw.max(axis=1, keepdims=True)
            own = raw[np.arange(len(y)), y.astype(int)]
            losses = np.log(np.exp(raw).sum(axis=1)) - own
        return np.asarray(losses)

    def loss(self, row_losses: Array) -> float:
        """RMSE or log loss."""
        return float(row_losses.mean() ** (1 if self.classes else 0.5))

    def params(self) -> str:
        """What gboost must be told about it, on one thread."""
        loss = "log_loss" if self.classes else "squared_error"
        categorical = list(self.categorical) or None
        return f"n_jobs=1 loss={loss} categorical_features={categorical}"


def manifest(options: Options) -> dict[str, dict[str, Any]]:
    """Each table's entry by name; empty without --data."""
    if options.data is None:
        return {}
    entries = json.loads((options.data / "manifest.json").read_text())
    return {entry["name"]: entry for entry in entries}


def load(options: Options, name: str) -> Table | None:
    """The table, or None after saying that it is skipped.

    A count table's exposure becomes its offset, and a ranking table's query its group.
    """
    entry = manifest(options).get(name)
    if entry is None or options.data is None:
        print(f"skipped {name}: no such real table (make bench DATA=folder)")
        return None
    frame = pd.read_csv(
        options.data / f"{name}.csv.gz",
        dtype=dict.fromkeys(entry["categorical"], "category"),
        keep_default_na=False,
        na_values=[""],
        low_memory=False,
    )
    offset = group = None
    if entry["task"] == "ranking":
        frame = frame.sort_values("query", kind="stable", ignore_index=True)
        group = frame.pop("query").to_numpy(np.float64)
    if entry["task"] == "poisson":
        offset = np.log(frame.pop("exposure").to_numpy(np.float64))
    label = frame.pop("target").to_numpy(np.float64)
    dates = entry.get("times", ())
    for column in dates:
        frame[column] = frame[column].to_numpy("datetime64[D]").astype(np.float64)
    times = tuple(i for i, column in enumerate(frame) if column in dates)
    codes = {c: frame[c].cat.codes.replace(-1, np.nan) for c in entry["categorical"]}
    x = np.ascontiguousarray(frame.assign(**codes).to_numpy(np.float32))
    categorical = tuple(i for i, column in enumerate(frame) if column in codes)
    rows = Rows(x, label, offset=offset, group=group)
    classes = len(entry.get("classes", ()))
    return Table(name, entry["task"], frame, rows, categorical, classes, times)
