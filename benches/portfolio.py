"""Chooses the preset's recipes, and prints them as src/select/preset/portfolio.rs has them.

Random recipes are tried on every table as the preset tries them. The portfolio then grows
by the recipe that most improves the test loss of the preset's mix, less a charge for its
time. Set-aside tables are never read. Fits are kept under target/bench.

    python -m benches.portfolio TUNING_FOLDER [FOLDER ...]
"""

import ctypes
import hashlib
import pickle
import random
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from . import gboost, public_tables, tables
from .gboost import Array
from .harness import ROOT, Options
from .tables import Table

CANDIDATES, PORTFOLIO, PARTS = 80, 5, 5
# A recipe of mean cost must gain this much, in standard deviations among the recipes.
CHARGE = 0.04
# Every table is cut to the first size, and every fourth large one to the second as well.
ROWS, FEW_ROWS, TEST_ROWS = 6000, 500, 4000
COMMON = """criterion=newton tree_method=hist max_bins=63 tail_bins=0.2
    multi_strategy=shared n_estimators=250"""
DERIVED = 20
SPACE: dict[str, list[Any]] = {
    "max_depth": [2, 3, 4, 5, 6, 6, 7, 16, 32, 64],
    "random_cuts": ["none", "none", 1, 2, 4, 8],
    "max_features": [0.3, 0.5, 0.8, 1.0],
    "subsample": [0.7, 0.9, 1.0],
    "l2_regularization": [0.3, 1.0, 3.0, 10.0],
    "min_samples_leaf": [1, 3, 10],
    "split_noise": [0, 0, 0.7, 1.5],
    "category_smoothing": [0.5, 1, 1, 2, 4],
    "derived_features": [0, DERIVED, DERIVED],
}
OPERATORS = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide}
CACHE = ROOT / "target/bench/portfolio"

Recipe = dict[str, Any]
Progress = ctypes.CFUNCTYPE(
    ctypes.c_int32, ctypes.POINTER(ctypes.c_double), ctypes.c_void_p
)


def draw(seed: int) -> Recipe:
    choice = random.Random(seed).choice
    recipe = {name: choice(values) for name, values in SPACE.items()}
    recipe["learning_rate"] = {2: 0.3, 3: 0.25, 4: 0.2}.get(recipe["max_depth"], 0.15)
    if recipe["max_depth"] > 8:
        recipe |= {"max_depth": 12, "max_leaf_nodes": recipe["max_depth"]}
    if recipe["category_smoothing"] == 4:
        recipe["max_split_levels"] = 4
    return recipe


def spelled(recipe: Recipe) -> str:
    return " ".join(f"{name}={value}" for name, value in recipe.items())


def kept[T](key: str, compute: Callable[[], T]) -> T:
    path = CACHE / hashlib.sha256(key.encode()).hexdigest()
    if not path.exists():
        path.write_bytes(pickle.dumps(compute()))
    result: T = pickle.loads(path.read_bytes())
    return result


@dataclass(frozen=True)
class Trial:
    held_out: Array
    test: Array
    """The mean raw scores of the folds' fits."""
    seconds: float


class Case:
    """Some rows of a table, in folds."""

    def __init__(self, table: Table, rows: int) -> None:
        train, test = table.split_rows(0)
        self.table, self.name = table, f"{table.name} {rows}"
        self.test = np.concatenate([test, train[rows:]])[:TEST_ROWS]
        train = train[:rows]
        if table.classes:
            train = train[np.argsort(table.rows.label[train], kind="stable")]
        fits = 5 if len(train) < 1000 else 3 if len(train) < 3000 else 2
        self.folds = [(np.delete(train, np.s_[k::5]), train[k::5]) for k in range(fits)]
        self.held_out = np.concatenate([held for _, held in self.folds])

    def _formulas(self, fold: int) -> list[str]:
        model = gboost.Model.create(
            f"{self.table.params()} derived_features={DERIVED} n_estimators=1"
        )
        model.fit(self.table.rows.take(self.folds[fold][0]).data())
        return model.texts("derived_features")

    def _data(self, fold: int, derives: bool) -> Iterator[gboost.Data]:
        """Training, held-out and test rows. Derived features are chosen once a fold."""
        key = f"{self.name} {fold} {DERIVED}"
        formulas = kept(key, lambda: self._formulas(fold)) if derives else []
        for rows in map(self.table.rows.take, [*self.folds[fold], self.test]):
            columns = [rows.x]
            for a, symbol, b in map(str.split, formulas):
                parents = (rows.x[:, int(name[2:-1])] for name in (a, b))
                with np.errstate(all="ignore"):
                    columns.append(OPERATORS[symbol](*parents))
            yield gboost.Data(np.column_stack(columns), label=rows.label)

    def _fit(
        self, fold: int, recipe: Recipe
    ) -> tuple[gboost.Model, list[float], list[gboost.Data]]:
        train, *others = self._data(fold, recipe["derived_features"] > 0)
        l2 = recipe["l2_regularization"] / max(1, self.table.classes - 1)
        own = {"derived_features": 0, "l2_regularization": l2, "random_state": fold}
        model = gboost.Model.create(
            f"{self.table.params()} {COMMON} {spelled(recipe | own)}"
        )
        losses: list[float] = []

        def has_stalled(progress: Any, _: object) -> bool:
            losses.append(progress[3])
            since_best = len(losses) - losses.index(min(losses))
            return bool(since_best * recipe["learning_rate"] > 2.5)

        callback = Progress(has_stalled)
        gboost.call("gb_set_progress", model, callback, None)
        return model.fit(train, others[0]), losses, others

    def trial(self, recipe: Recipe) -> Trial:
        """The folds' fits, cut at the stage that is best for all of them."""
        started = time.process_time()
        fits = [self._fit(fold, recipe) for fold in range(len(self.folds))]
        seconds = time.process_time() - started
        most = max(len(losses) for _, losses, _ in fits)
        curves = [np.pad(own, (0, most - len(own)), "edge") for _, own, _ in fits]
        best = 1 + int(np.sum(curves, axis=0).argmin())
        held_out, test = (
            [
                model.predict(data[side], gboost.RAW, min(best, len(losses)))
                for model, losses, data in fits
            ]
            for side in range(2)
        )
        return Trial(np.concatenate(held_out), np.mean(test, axis=0), seconds)

    def log_test_loss(self, trials: list[Trial]) -> float:
        """That of the mix which the held-out rows choose."""
        table, chosen, total = self.table, list[Trial](), np.zeros(1)
        for parts in range(1, PARTS + 1):
            mixes = [(total + trial.held_out) / parts for trial in trials]
            losses = [table.row_losses(self.held_out, mix).sum() for mix in mixes]
            chosen.append(trials[int(np.argmin(losses))])
            total = total + chosen[-1].held_out
        raw = np.mean([trial.test for trial in chosen], axis=0)
        return float(np.log(table.loss(table.row_losses(self.test, raw))))


def cases(folders: list[Path]) -> list[Case]:
    set_aside = {table["name"] for table in public_tables.listed()["set-aside"]}
    found = []
    for folder in folders:
        options = Options(folder, (), (), 0, 1.0, 1, 1, CACHE)
        for name, entry in tables.manifest(options).items():
            is_quick = entry["features"] <= 100 and len(entry.get("classes", ())) <= 10
            is_plain = entry["task"] in tables.PLAIN_TASKS and entry["rows"] >= FEW_ROWS
            if is_quick and is_plain and name not in set_aside:
                found.append(tables.load(options, name))
    large = [table for table in found if table and len(table.frame) > 4 * FEW_ROWS]
    whole = [Case(table, ROWS) for table in found if table]
    return whole + [Case(table, FEW_ROWS) for table in large[::4]]


def main(folders: list[Path]) -> None:
    CACHE.mkdir(parents=True, exist_ok=True)
    recipes, tried = (
        [draw(seed) for seed in range(CANDIDATES)],
        dict[Case, list[Trial]](),
    )
    for case in cases(folders):
        tried[case] = [
            kept(f"{case.name} {COMMON} {spelled(recipe)}", partial(case.trial, recipe))
            for recipe in recipes
        ]
    alone = np.array([[c.log_test_loss([t]) for t in own] for c, own in tried.items()])
    seconds = np.sum([[trial.seconds for trial in own] for own in tried.values()], 0)
    portfolio: list[int] = []
    while len(portfolio) < PORTFOLIO:
        losses = np.array(
            [
                [
                    case.log_test_loss([own[at] for at in (*portfolio, more)])
                    for more in range(CANDIDATES)
                ]
                for case, own in tried.items()
            ]
        )
        losses -= np.median(alone, axis=1, keepdims=True)
        # Each table counts alike, however little the recipes differ on it.
        scores = (losses / alone.std(axis=1, keepdims=True)).mean(axis=0)
        scores[portfolio] = np.inf
        best = int((scores + CHARGE * seconds / seconds.mean()).argmin())
        portfolio.append(best)
        gain = f"{-100 * losses[:, best].mean():.2f}% under the median recipe"
        print(
            f'"{spelled(recipes[best])}", // {gain}, {seconds[best]:.1f} s', flush=True
        )


if __name__ == "__main__":
    main([Path(folder) for folder in sys.argv[1:]])
