"""The models that the scoring benchmarks share. They are trained once and kept on disk."""

import hashlib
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
# Name: stages and depth. The generated tables have 28 features.
GENERATED = {"100x6": (100, 6), "100x8": (100, 8), "1000x6": (1000, 6)}
REAL = ("adult", "california", "covertype")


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

    def objective(self, real: str, binary: str, multiclass: str) -> str:
        return {0: real, 2: binary}.get(self.problem.classes, multiclass)

    def feature_types(self) -> dict[str, Any]:
        """The arguments that tell XGBoost and hessboost of the categories."""
        columns, categorical = range(self.x.shape[1]), self.problem.categorical
        types = ["c" if column in categorical else "q" for column in columns]
        return {"feature_types": types, "enable_categorical": True}


def workloads(options: Options) -> Iterator[Workload]:
    """The usual six, or those that --only names, which may be any real tables."""
    names = options.only or (*GENERATED, *REAL)
    for name in names:
        if name in GENERATED:
            problem = synthetic.dense(options.seed, options.rows(100_000), 28)
        elif table := tables.load(options, name):
            problem = table.split(options.seed)
        else:
            continue
        digest = hashlib.sha256(problem.train.x.tobytes()).hexdigest()[:12]
        folder = options.out / "models" / f"{name}-{digest}"
        folder.mkdir(parents=True, exist_ok=True)
        x = np.resize(problem.test.x, (SCORED_ROWS, problem.test.x.shape[1]))
        stages, depth = GENERATED.get(name, (100, 6))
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
