"""Writes models whose meaning depends on the release that saved them, and its own predictions.

    pip install --no-deps --target old xgboost==1.2.1
    PYTHONPATH=old python tests/imports/releases.py xgboost

That writes the cases that KEPT lists for the release. With a folder as a second argument it writes
every case there. Releases before XGBoost 2.1 and LightGBM 4.1 need Python 3.8, NumPy 1.19,
pandas 1.3 and scikit-learn 0.24, and XGBoost 3.1 needs pandas 2.
"""

from __future__ import annotations

import importlib
import json
import re
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

KEPT = {
    "xgboost-1.2.1": "logitraw forest stopped names binary-tweedie",
    "xgboost-1.3.0": "logitraw",
    "xgboost-1.3.1": "logitraw",
    "xgboost-1.3.3": "binary-logitraw",
    "xgboost-1.5.2": "forest stopped binary-stopped zero-missing own-missing",
    "xgboost-1.6.2": "rare codes binary-stopped targets binary-targets labels",
    "xgboost-1.7.2": "codes",
    "xgboost-1.7.3": "codes",
    "xgboost-2.0.3": "vector unsorted",
    "xgboost-3.0.5": "frame binary-dart",
    "xgboost-3.1.3": "rare accents vector-softmax",
    "xgboost-3.2.0": "rare vector",
    "xgboost-3.3.0": "accents quantiles",
    "xgboost-3.4.0": "accents quantiles",
    "xgboost-3.4.1": "quantile tweedie weighted two-softmax absolute huber",
    "xgboost-3.5.0": "accents targets vector-labels vector-quantiles vector-codes"
    " cox aft aft-logistic linear-gains"
    " vector-dart vector-stopped normal expectile expectiles",
    "lightgbm-2.3.1": "binary rf frame",
    "lightgbm-3.3.5": "codes",
    "lightgbm-4.7.0": "quantile tweedie weighted unbalanced gains frame ova"
    " stars-unseen stars-plain stars-share",
}

LIBRARY = sys.argv[1]
lib: Any = importlib.import_module(LIBRARY)
VERSION = tuple(int(part) for part in lib.__version__.split(".")[:3])
RELEASE = "{}-{}.{}.{}".format(LIBRARY, *VERSION)
OUT = Path(sys.argv[2]) if len(sys.argv) > 2 else Path(__file__).parent / "releases"
ROWS, PROBES = 400, 24

rng = np.random.RandomState(7)
X = rng.normal(size=(ROWS, 2)).round(1)
REAL = X[:, 0] + np.sign(X[:, 1]) + rng.normal(size=ROWS)
X[rng.rand(ROWS) < 0.15, 1] = np.nan
POSITIVE, BINARY = np.exp(REAL / 3), (REAL > 0).astype(int)
CLASSES = np.digitize(REAL, [-1, 1])
CODES = rng.choice([0, 1, 2, 5, 40, 70, np.nan], ROWS)
ODD_CODES = np.c_[[0, 1, 2, 3, 5, 31, 32, 40, 63, 64, 70, 96, 999, -1, 2.5, np.nan]]
STARS = rng.randint(0, 5, ROWS)
TARGETS = np.c_[REAL, 1 - POSITIVE, X[:, 0]]


def record(file: Path, rows: Any, prediction: Any, **more: Any) -> None:
    def listed(values: Any) -> list[Any]:
        return [None if pd.isna(value) else value for value in values.tolist()]

    columns: Any
    if isinstance(rows, pd.DataFrame):
        columns = {name: listed(rows[name].astype(object)) for name in rows}
        more["coded"] = list(rows.select_dtypes("category"))
    else:
        columns = [listed(column) for column in rows.T]
    case = {
        "files": [f"{OUT.name}/{file.name}"],
        "columns": columns,
        "prediction": [float(f"{value:.10g}") for value in np.ravel(prediction)],
    }
    text = json.dumps({**case, **more}, separators=(",", ":"))
    file.with_suffix(".expected").write_text(text + "\n")


def xgboost(
    file: Path, label: Any, x: Any = X, rows: Any = None, **params: Any
) -> None:
    """Predicts with the saved model, which in some releases differs from the trained one."""
    rows = x[:PROBES] if rows is None else rows
    kinds: dict[str, Any] = {}
    if isinstance(x, pd.DataFrame) or rows is ODD_CODES:
        kinds["enable_categorical"] = True
        kinds["feature_types"] = ["c"] if rows is ODD_CODES else None
        params["tree_method"] = "hist"
    train = lib.DMatrix(x, label, **kinds)
    if params.get("objective", "").startswith("rank"):
        train.set_group([20] * (ROWS // 20))
    if params["objective"] == "survival:aft":
        train.set_float_info("label_lower_bound", label)
        train.set_float_info("label_upper_bound", label)
    usual = {"max_depth": 2, "nthread": 1, "verbosity": 0}
    lib.train({**usual, **params}, train, 3).save_model(str(file))
    saved = lib.Booster(model_file=str(file))
    record(file, rows, saved.predict(lib.DMatrix(rows, **kinds)))


def estimator(
    file: Path, kind: str, label: Any, stop: bool = False, **params: Any
) -> None:
    x = np.nan_to_num(X, nan=params.get("missing", np.nan))
    fit: dict[str, Any] = {}
    if stop:
        fit = {"eval_set": [(x[60:], label[60:])], "verbose": False}
        (params if VERSION >= (1, 6) else fit)["early_stopping_rounds"] = 2
    usual = {
        "n_estimators": 20 if stop else 4,
        "max_depth": 2,
        "n_jobs": 1,
        "verbosity": 0,
    }
    model = getattr(lib, kind)(**usual, **params).fit(x[:60], label[:60], **fit)
    model.save_model(str(file))
    if kind.endswith("Regressor"):
        record(file, x[:PROBES], model.predict(x[:PROBES]))
        return
    shares = model.predict_proba(x[:PROBES])
    record(file, x[:PROBES], shares[:, 1] if shares.shape[1] == 2 else shares)


def lightgbm(
    file: Path,
    label: Any,
    x: Any = X,
    rows: Any = None,
    listed: Any = "auto",
    **params: Any,
) -> None:
    rows = x[:PROBES] if rows is None else rows
    groups = [20] * (ROWS // 20) if "rank" in params.get("objective", "") else None
    train = lib.Dataset(x, label, group=groups, categorical_feature=listed)
    usual = {"num_leaves": 5, "min_data_per_group": 10, "num_threads": 1, "verbose": -1}
    booster = lib.train({**usual, "learning_rate": 0.5, **params}, train, 3)
    # The parameters are most of a small file, and few bear on an import.
    used = "categorical_feature|alpha|tweedie|scale_pos|is_unbalance|label_gain"
    file.write_text(re.sub(rf"(?m)^\[(?!{used}).*\n", "", booster.model_to_string()))
    record(file, rows, booster.predict(rows))


def stars(top: int, **others: Any) -> pd.DataFrame:
    levels = pd.Categorical(np.minimum(STARS + 1, top), [1, 2, 3, 4, 5], ordered=True)
    return pd.DataFrame({**others, "stars": levels})


def xgboost_cases() -> dict[str, Callable[[Path], None]]:
    def booster(label: Any, objective: str, **more: Any) -> Callable[[Path], None]:
        return partial(xgboost, label=label, objective=objective, **more)

    def fitted(kind: str, label: Any, **more: Any) -> Callable[[Path], None]:
        return partial(estimator, kind=kind, label=label, **more)

    # Before 1.6 the classifier takes any labels, and saves them.
    old, squared = VERSION < (1, 6), "reg:squarederror"
    towns = pd.Categorical.from_codes(STARS % 4, ["Bern", "Köln", "Oslo", "Rome"])
    by_code = np.isin(CODES, [1, 5]) * 3.0 + np.isin(CODES, [40]) + 2 * np.isnan(CODES)
    codes = {"x": np.c_[CODES], "rows": ODD_CODES, "max_depth": 3}
    vector = {"multi_strategy": "multi_output_tree", "tree_method": "hist"}
    # Close enough to cross.
    levels = {"quantile_alpha": [0.49, 0.5, 0.51], "eta": 1, "tree_method": "hist"}
    return {
        "targets": booster(TARGETS, squared),
        "labels": booster(TARGETS > 0, "binary:logistic"),
        "quantiles": booster(REAL, "reg:quantileerror", **levels),
        "unsorted": booster(REAL, "reg:quantileerror", quantile_alpha=[0.9, 0.1]),
        "expectiles": booster(REAL, "reg:expectileerror", expectile_alpha=[0.2, 0.8]),
        "normal": booster(REAL, "reg:normal"),
        "vector": booster(TARGETS, squared, **vector),
        "vector-labels": booster(TARGETS > 0, "binary:logistic", **vector),
        "vector-quantiles": booster(REAL, "reg:quantileerror", **{**levels, **vector}),
        "vector-softmax": booster(CLASSES, "multi:softprob", num_class=3, **vector),
        "vector-codes": booster(np.c_[by_code, -by_code], squared, **codes, **vector),
        "vector-dart": booster(
            np.exp(TARGETS), "reg:gamma", booster="dart", rate_drop=0.5, **vector
        ),
        "vector-stopped": fitted(
            "XGBRegressor",
            TARGETS,
            stop=True,
            num_parallel_tree=2,
            learning_rate=1,
            **vector,
        ),
        "logitraw": booster(BINARY, "binary:logitraw", base_score=0.3),
        "rare": booster(
            BINARY, "binary:logistic", base_score=1e-7, min_child_weight=0, eta=0.05
        ),
        "weighted": booster(BINARY, "binary:logistic", scale_pos_weight=4),
        "share": booster(BINARY, "reg:logistic"),
        "softmax": booster(CLASSES, "multi:softprob", num_class=3),
        "two-softmax": booster(BINARY, "multi:softprob", num_class=2),
        "dart": booster(POSITIVE, "reg:gamma", booster="dart", rate_drop=0.5),
        "tweedie": booster(POSITIVE, "reg:tweedie", tweedie_variance_power=1.2),
        "poisson": booster(POSITIVE, "count:poisson"),
        "cox": booster(POSITIVE, "survival:cox"),
        "aft": booster(POSITIVE, "survival:aft"),
        "aft-logistic": booster(
            POSITIVE, "survival:aft", aft_loss_distribution="logistic"
        ),
        "linear-gains": booster(CLASSES, "rank:ndcg", ndcg_exp_gain=False),
        "log": booster(POSITIVE, "reg:squaredlogerror"),
        "huber": booster(REAL, "reg:pseudohubererror"),
        "absolute": booster(REAL, "reg:absoluteerror"),
        "quantile": booster(REAL, "reg:quantileerror", quantile_alpha=0.1),
        "expectile": booster(REAL, "reg:expectileerror", expectile_alpha=0.2),
        "ranking": booster(CLASSES, "rank:ndcg"),
        "codes": booster(by_code, squared, **codes),
        "frame": booster(
            STARS % 2, squared, x=pd.DataFrame({"zone": pd.Categorical(STARS + 1)})
        ),
        "accents": booster(STARS % 4, squared, x=pd.DataFrame({"town": towns})),
        "forest": fitted("XGBRFRegressor", REAL),
        "names": fitted(
            "XGBRFClassifier", np.array(["no", "yes"])[BINARY] if old else BINARY
        ),
        "stopped": fitted(
            "XGBClassifier",
            10 * CLASSES + 5 if old else CLASSES,
            stop=True,
            num_parallel_tree=2,
            learning_rate=1,
        ),
        "zero-missing": fitted("XGBRegressor", REAL, missing=0),
        "own-missing": fitted("XGBRegressor", REAL, missing=-999),
    }


def lightgbm_cases() -> dict[str, Callable[[Path], None]]:
    def booster(
        label: Any, objective: str = "l2", **more: Any
    ) -> Callable[[Path], None]:
        return partial(lightgbm, label=label, objective=objective, **more)

    other = np.roll(STARS, 1)
    frame = pd.DataFrame(
        {
            "sepal length": X[:, 0],
            "member": pd.Categorical(BINARY == 1),
            "mixed": pd.Categorical.from_codes(other % 3, ["none", 1, 2]),
            "flag": np.roll(BINARY, 1),
            "size": pd.Categorical.from_codes(STARS % 3, ["low", "mid", "high"], True),
            "place": pd.Categorical.from_codes(
                np.roll(STARS, 2), [9, 7, 5, 3, 1], True
            ),
        }
    )
    by_frame = (
        X[:, 0] + 3 * BINARY + 2 * (other % 3 == 1) + STARS % 3 + np.roll(STARS, 2)
    )
    share = np.r_[0, 4, 4 * np.abs(np.sin(X[2:, 0]))]
    forest = {"boosting": "rf", "bagging_freq": 1, "bagging_fraction": 0.7}
    codes = {"rows": ODD_CODES, "listed": [0]}
    return {
        "binary": booster(BINARY, "binary", sigmoid=0.7),
        "weighted": booster(BINARY, "binary", scale_pos_weight=4),
        "unbalanced": booster(REAL > 1, "binary", is_unbalance=True),
        "softmax": booster(CLASSES, "multiclass", num_class=3),
        "ova": booster(CLASSES, "multiclassova", num_class=3, sigmoid=0.7),
        "share": booster(BINARY, "xentropy"),
        "rf": booster(POSITIVE, "poisson", **forest),
        "dart": booster(POSITIVE, "gamma", boosting="dart", skip_drop=0),
        "zero-missing": booster(REAL, "mape", zero_as_missing=True),
        "no-missing": booster(REAL, "fair", use_missing=False),
        "quantile": booster(REAL, "quantile", alpha=0.1),
        "tweedie": booster(POSITIVE, "tweedie", tweedie_variance_power=1.2),
        "gains": booster(CLASSES, "lambdarank", label_gain=[0, 1, 2]),
        "codes": booster(
            np.isin(CODES, [0, 40]), x=np.c_[np.nan_to_num(CODES)], **codes
        ),
        "gaps": booster(np.isnan(CODES) | (CODES == 5), x=np.c_[CODES], **codes),
        "frame": booster(by_frame, x=frame, num_leaves=12),
        "stars-unseen": booster(STARS + other, x=stars(4, count=other)),
        "stars-plain": booster(STARS + other, x=stars(5, zone=other), listed=["zone"]),
        "stars-share": booster(STARS + share, x=stars(5, share=share)),
    }


def main() -> None:
    cases = xgboost_cases() if LIBRARY == "xgboost" else lightgbm_cases()
    suffixes = dict.fromkeys(cases, "json" if LIBRARY == "xgboost" else "txt")
    if LIBRARY == "xgboost":
        suffixes["vector-labels"] = "ubj"
    if LIBRARY == "xgboost" and VERSION < (3, 1):
        for name in [name for name in cases if "vector" not in name]:
            cases[f"binary-{name}"], suffixes[f"binary-{name}"] = (
                cases[name],
                "deprecated",
            )
    OUT.mkdir(exist_ok=True)
    for name in cases if len(sys.argv) > 2 else KEPT[RELEASE].split():
        try:
            cases[name](OUT / f"{RELEASE}-{name}.{suffixes[name]}")
        except (ValueError, TypeError) as error:
            print(f"{RELEASE} cannot make {name}: {str(error)[:80]!r}")


if __name__ == "__main__":
    main()
