"""The models that the scoring benchmarks share. They are trained once and kept on disk."""

import hashlib
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from . import synthetic, tables
from .gboost import Array
from .harness import Options, isolated
from .problem import Problem

SCORED_ROWS = 50_000
# Generated tables are named stages x depth, then x features unless there are 28. With
# "-gaps", a tenth of the values are missing.
GENERATED = re.compile(r"(\d+)x(\d+)(?:x(\d+))?(-gaps)?")
USUAL = ("100x6", "100x8", "1000x6", "adult", "california", "covertype")
NUMERIC = (
    *("100x4x10", "1000x4-gaps", "100x6", "500x6x100-gaps", "100x6x400"),
    *("300x8", "500x8x400-gaps", "100x9", "100x10x50-gaps"),
    *("200x5x200", "400x7x15-gaps", "1000x6", "1000x10x10"),
)


@dataclass(frozen=True)
class Workload:
    name: str
    problem: Problem
    stages: int
    depth: int
    x: Array
    """Held-out float32 rows, repeated if there are too few."""
    folder: Path

    def file(self, name: str, make: Callable[["Workload", Path], None]) -> Path:
        """A cached file. A child makes it, so that this process can still fork."""
        path = self.folder / name
        if not path.exists():
            partial = path.with_stem("partial")
            isolated(make, self, partial)
            partial.rename(path)
        return path

    def lightgbm(self) -> Path:
        return self.file("lightgbm.txt", _train_lightgbm)

    def xgboost(self) -> Path:
        return self.file("xgboost.ubj", _train_xgboost)

    def catboost(self) -> Path:
        return self.file("catboost.cbm", _train_catboost)

    def tl2cgen(self) -> Path:
        self.lightgbm()
        return self.file("tl2cgen.so", _compile_tl2cgen)

    def outputs(self) -> int:
        """The number of raw scores."""
        return self.problem.classes if self.problem.classes > 2 else 1

    def objective(self, real: str, binary: str, multiclass: str) -> str:
        return {0: real, 2: binary}.get(self.problem.classes, multiclass)

    def feature_types(self) -> dict[str, Any]:
        """The arguments that tell XGBoost and hessboost of the categories."""
        columns, categorical = range(self.x.shape[1]), self.problem.categorical
        types = ["c" if column in categorical else "q" for column in columns]
        return {"feature_types": types, "enable_categorical": True}


def generated(options: Options, features: int, gaps: bool) -> Problem:
    rows = options.rows(100_000 if features <= 50 else 20_000)
    problem = synthetic.dense(options.seed, rows, features)
    random = np.random.default_rng(options.seed)
    for x in (problem.train.x, problem.test.x) if gaps else ():
        x[random.random(x.shape) < 0.1] = np.nan
    return problem


def workloads(options: Options, usual: tuple[str, ...] = USUAL) -> Iterator[Workload]:
    """The usual ones, or those that --only names, which may be any real tables."""
    for name in options.only or usual:
        stages, depth = 100, 6
        if shape := GENERATED.fullmatch(name):
            stages, depth = int(shape[1]), int(shape[2])
            problem = generated(options, int(shape[3] or 28), bool(shape[4]))
        elif table := tables.load(options, name):
            problem = table.split(options.seed)
        else:
            continue
        digest = hashlib.sha256(problem.train.x.tobytes()).hexdigest()[:12]
        folder = options.out / "models" / f"{name}-{digest}"
        folder.mkdir(parents=True, exist_ok=True)
        x = np.resize(problem.test.x, (SCORED_ROWS, problem.test.x.shape[1]))
        yield Workload(name, problem, stages, depth, x, folder)


def _train_lightgbm(work: Workload, path: Path) -> None:
    import lightgbm

    train, classes = work.problem.train, work.problem.classes
    params = {
        "objective": work.objective("l2", "binary", "multiclass"),
        "num_class": classes if classes > 2 else 1,
        "max_depth": work.depth,
        "num_leaves": 2**work.depth,
        "lambda_l2": 1,
        "verbose": -1,
    }
    categorical = list(work.problem.categorical)
    data = lightgbm.Dataset(train.x, train.label, categorical_feature=categorical)
    lightgbm.train(params, data, work.stages).save_model(path)


def _train_xgboost(work: Workload, path: Path) -> None:
    import xgboost

    train, classes = work.problem.train, work.problem.classes
    objectives = ("reg:squarederror", "binary:logistic", "multi:softprob")
    params = {
        "objective": work.objective(*objectives),
        "num_class": classes if classes > 2 else 0,
        "max_depth": work.depth,
        "eta": 0.1,
    }
    data = xgboost.DMatrix(train.x, train.label, **work.feature_types())
    xgboost.train(params, data, work.stages).save_model(path)


def _train_catboost(work: Workload, path: Path) -> None:
    """Category codes are taken as numbers, which is its fastest case."""
    import catboost

    params = {
        "loss_function": work.objective("RMSE", "Logloss", "MultiClass"),
        "iterations": work.stages,
        "depth": work.depth,
        "learning_rate": 0.1,
        "allow_writing_files": False,
        "verbose": False,
    }
    train = work.problem.train
    catboost.CatBoost(params).fit(train.x, train.label).save_model(str(path))


def _compile_tl2cgen(work: Workload, path: Path) -> None:
    import tl2cgen
    import treelite

    model = treelite.frontend.load_lightgbm_model(work.lightgbm())
    tl2cgen.export_lib(model, "gcc", path, {"parallel_comp": 4})
