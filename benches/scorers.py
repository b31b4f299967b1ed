"""Each library, ready to score on one thread: values, or class probabilities.

LightGBM's model is scored by every library that can read it. XGBoost and CatBoost
score models of their own, with as many stages and the same depth.
"""

import ctypes
import os
import subprocess
from collections.abc import Callable
from ctypes import byref, c_int32, c_size_t, c_void_p
from pathlib import Path
from typing import Any

import numpy as np

from . import gboost
from .gboost import Array
from .scored_models import Workload

Run = Callable[[], Array]
"""Scores the rows that it was made for."""
Maker = Callable[[Workload, Array], Run]


def imported(path: Path) -> gboost.Model:
    model = gboost.Model.imported(path.stem, path.read_bytes())
    model.set_params("n_jobs=1")
    return model


def batch_gboost(work: Workload, x: Array) -> Run:
    model = imported(work.lightgbm())
    kind = gboost.PROBABILITY if work.problem.classes else gboost.VALUE
    return lambda: model.predict(gboost.Data(x), kind)


def batch_gboost_doubles(work: Workload, x: Array) -> Run:
    return batch_gboost(work, x.astype(np.float64))


def batch_lightgbm(work: Workload, x: Array) -> Run:
    import lightgbm

    model = lightgbm.Booster(model_file=work.lightgbm())
    return lambda: np.asarray(model.predict(x, num_threads=1))


def batch_xgboost(work: Workload, x: Array) -> Run:
    import xgboost

    model = xgboost.Booster({"nthread": 1}, model_file=work.xgboost())
    return lambda: np.asarray(model.inplace_predict(x))


def batch_hessboost(work: Workload, x: Array) -> Run:
    os.environ["RAYON_NUM_THREADS"] = "1"
    import hessboost

    model = hessboost.Booster(work.lightgbm())
    # Its matrix is built beforehand, off the clock.
    data = hessboost.DMatrix(x, **work.feature_types())
    return lambda: np.asarray(model.predict(data, validate_features=False))


def batch_onedal(work: Workload, x: Array) -> Run:
    import daal4py
    import lightgbm

    daal4py.daalinit(1)
    model = daal4py.mb.convert_model(lightgbm.Booster(model_file=work.lightgbm()))
    predict = model.predict_proba if work.problem.classes else model.predict
    return lambda: np.asarray(predict(x))


def batch_catboost(work: Workload, x: Array) -> Run:
    import catboost

    model = catboost.CatBoost().load_model(str(work.catboost()))
    kind = "Probability" if work.problem.classes else "RawFormulaVal"
    # Its pool is built beforehand, off the clock.
    pool = catboost.Pool(x)
    return lambda: np.asarray(model.predict(pool, kind, thread_count=1))


def batch_tl2cgen(work: Workload, x: Array) -> Run:
    import tl2cgen

    model = tl2cgen.Predictor(work.tl2cgen(), nthread=1)
    # Its matrix is built beforehand, off the clock.
    data = tl2cgen.DMatrix(x.astype(np.float64))
    return lambda: np.asarray(model.predict(data))


class Job(ctypes.Structure):
    """The struct of one_row.c."""

    _fields_ = (
        ("function", c_void_p),
        ("model", c_void_p),
        ("x", c_void_p),
        ("rows", c_size_t),
        ("cols", c_size_t),
        ("out", c_void_p),
        ("width", c_size_t),
    )


def from_c(folder: Path, x: Array, loop: str, call: tuple[Any, Any], width: int) -> Run:
    """One row a call, by a loop of one_row.c. `call` is a function and its model."""
    built = folder / "one_row.so"
    source = Path(__file__).with_name("one_row.c")
    subprocess.run(["cc", "-O2", "-shared", "-fPIC", "-o", built, source], check=True)
    run_loop = ctypes.CDLL(str(built))[f"run_{loop}"]
    doubles, out = x.astype(np.float64), np.zeros((len(x), width))

    def run() -> Array:
        pointers = (ctypes.cast(it, c_void_p) for it in call)
        job = Job(*pointers, doubles.ctypes.data, *x.shape, out.ctypes.data, width)
        if run_loop(byref(job)):
            raise RuntimeError(f"{loop} failed to score a row")
        return out

    return run


def row_gboost(work: Workload, x: Array) -> Run:
    name = "gb_predict_proba" if work.problem.classes else "gb_predict"
    call = gboost.library()[name], imported(work.lightgbm())
    return from_c(work.folder, x, "gboost", call, max(1, work.problem.classes))


def row_lightgbm(work: Workload, x: Array, shap: bool = False) -> Run:
    import lightgbm

    library = lightgbm.basic._LIB
    booster, config, stages = c_void_p(), c_void_p(), c_int32()
    path, kind, float64 = bytes(work.lightgbm()), 3 if shap else 0, 1
    if library.LGBM_BoosterCreateFromModelfile(
        path, byref(stages), byref(booster)
    ) or library.LGBM_BoosterPredictForMatSingleRowFastInit(
        booster, kind, 0, -1, float64, x.shape[1], b"num_threads=1", byref(config)
    ):
        raise RuntimeError(library.LGBM_GetLastError())
    call = library.LGBM_BoosterPredictForMatSingleRowFast, config
    width = work.outputs() * (x.shape[1] + 1 if shap else 1)
    return from_c(work.folder, x, "lightgbm", call, width)


def row_tl2cgen(work: Workload, x: Array) -> Run:
    function = ctypes.CDLL(str(work.tl2cgen())).predict
    return from_c(work.folder, x, "tl2cgen", (function, None), work.outputs())


def shap_gboost(work: Workload, x: Array) -> Run:
    model = imported(work.xgboost())
    return lambda: model.predict(gboost.Data(x), gboost.SHAP)


def shap_xgboost(work: Workload, x: Array) -> Run:
    import xgboost

    model = xgboost.Booster({"nthread": 1}, model_file=work.xgboost())
    data = xgboost.DMatrix(x, **work.feature_types())
    return lambda: np.asarray(model.predict(data, pred_contribs=True))


def at_avx2(make: Maker) -> Maker:
    """For a process that has not called gboost yet."""

    def capped(work: Workload, x: Array) -> Run:
        os.environ["GBOOST_SIMD"] = "avx2"
        return make(work, x)

    return capped
