"""Writes small LightGBM and XGBoost models of synthetic data, and each library's own predictions.

    pip install -r tests/imports/requirements.txt
    python tests/imports/generate.py

An argument names another folder to write to.
"""

import json
import re
import sys
from pathlib import Path

import lightgbm as lgb
import numpy as np
import pandas as pd
import xgboost as xgb
from scipy.sparse import csr_matrix

OUT = Path(sys.argv[1] if len(sys.argv) > 1 else Path(__file__).parent)
ROWS, PROBES, ROUNDS = 600, 12, 3
CATEGORY = 3
rng = np.random.default_rng(7)


def make_array():
    """Columns: plain, with gaps, mostly zero, category codes with gaps, and seconds."""
    x = rng.normal(size=(ROWS, 5)).round(2)
    x[rng.random(ROWS) < 0.5, 2] = 0
    x[:, CATEGORY] = rng.choice([0, 1, 2, 5, 9, 40, 70], ROWS)
    x[:, 4] = 1_700_000_000 + 100 * rng.integers(0, 9, ROWS)
    signal = (
        x[:, 0]
        + np.sign(x[:, 1])
        + np.sign(x[:, 2])
        + 2 * np.isin(x[:, CATEGORY], [0, 9, 70])
        + 1.5 * (x[:, 4] > 1_700_000_350)
    )
    for column in (1, CATEGORY):
        gaps = rng.random(ROWS) < 0.15
        x[gaps, column] = np.nan
        signal += gaps
    return x, signal


X, SIGNAL = make_array()
TARGETS = {
    "real": SIGNAL,
    "positive": np.exp(SIGNAL / 3),
    "fraction": 1 / (1 + np.exp(-SIGNAL)),
    "binary": (SIGNAL > 1).astype(int),
    "classes": np.digitize(SIGNAL, [0.5, 3]),
}


def make_frame():
    """Levels that are text, unsorted integers, ordered, and of no use."""
    towns = ["Oslo", "北京", 'a "b" <c>', "São Paulo", "x=y, z"]
    sizes = ["small", "medium", "large", "huge"]

    def factor(levels, ordered=False):
        return pd.Categorical.from_codes(
            rng.integers(-1, len(levels), ROWS), levels, ordered
        )

    frame = pd.DataFrame(
        {
            "age": X[:, 1],
            "town": factor(towns),
            "flag": rng.integers(0, 2, ROWS),
            "size": factor(sizes, ordered=True),
            "only": pd.Categorical(["same"] * ROWS),
            "shop": factor([700, -3, 5_000_000_000, 12]),
        }
    )
    codes = {name: frame[name].cat.codes for name in ("town", "size", "shop")}
    signal = 2 * (codes["town"] % 2) + codes["size"] + 2 * (codes["shop"] % 3 == 0)
    return frame, signal + np.nan_to_num(X[:, 1]) + frame["flag"]


def probes(cuts):
    """Training rows, then rows on and around each threshold, and with odd values."""
    odd = [(CATEGORY, code) for code in (-1, 3, 2.5, 71, 1000, 2.0**24, np.nan)]
    odd += [
        (column, value) for column in (0, 1, 2) for value in (0, np.nan, -1e-36, 1e-36)
    ]
    changes = odd + sorted(set(cuts))
    rows = X[rng.integers(0, ROWS, PROBES + len(changes))]
    for row, (column, value) in zip(rows[PROBES:], changes, strict=True):
        row[column] = value
    return rows


def listed(values):
    return [None if pd.isna(value) else value for value in np.ravel(values).tolist()]


def columns(data):
    if isinstance(data, pd.DataFrame):
        return {name: listed(data[name].astype(object)) for name in data}
    return [listed(column) for column in data.T]


def record(name, files, data, **answers):
    case = {"files": files, "columns": columns(data)}
    for key, values in answers.items():
        case[key] = [float(f"{value:.10g}") for value in np.ravel(values)]
    (OUT / f"{name}.expected").write_text(
        json.dumps(case, separators=(",", ":")) + "\n"
    )


def fit_lightgbm(name, params, data, label):
    usual = {
        "num_leaves": 7,
        "learning_rate": 0.5,
        "min_data_per_group": 10,
        "verbose": -1,
    }
    train = lgb.Dataset(
        data,
        label,
        group=[20] * (ROWS // 20) if params["objective"] == "lambdarank" else None,
        categorical_feature=[CATEGORY] if data is X else "auto",
    )
    booster = lgb.train(usual | params | {"num_threads": 1}, train, ROUNDS)
    # The parameters are most of a small file, and only this one bears on predictions.
    text = re.sub(r"(?m)^\[(?!categorical_feature).*\n", "", booster.model_to_string())
    (OUT / f"{name}.txt").write_text(
        booster.model_to_string() if "pandas" in name else text
    )
    return booster


def lightgbm_case(name, target, shap=False, **params):
    name = f"lightgbm-{name}"
    booster = fit_lightgbm(name, params, X, TARGETS[target])
    splits = booster.trees_to_dataframe().query("decision_type == '<='")
    cuts = []
    for feature, cut in zip(splits.split_feature, splits.threshold, strict=True):
        column = int(feature.removeprefix("Column_"))
        cuts += [(column, cut), (column, np.nextafter(cut, np.inf))]
    rows = probes(cuts)
    # LightGBM reads this one threshold as zero in a dense row but not in a sparse one, and the
    # import follows the dense rule.
    stored = csr_matrix(np.where(rows == -float(np.float32(1e-35)), 0, rows))
    answers = {"prediction": booster.predict(rows), "sparse": booster.predict(stored)}
    if shap:
        answers["shap"] = booster.predict(rows[:30], pred_contrib=True)
    record(name, [f"{name}.txt"], rows, **answers)


def fit_xgboost(params, data, label):
    train = matrix(data, label=label)
    if params["objective"].startswith("rank"):
        train.set_group([20] * (ROWS // 20))
    return xgb.train({"max_depth": 3, "eta": 0.5, "nthread": 1} | params, train, ROUNDS)


def matrix(data, **more):
    types = None if isinstance(data, pd.DataFrame) else list("qqqcq")
    return xgb.DMatrix(data, feature_types=types, enable_categorical=True, **more)


def save_xgboost(name, model, kinds):
    files = [f"{name}.{kind}" for kind in kinds]
    for file in files:
        model.save_model(OUT / file)
    return files


def xgboost_case(name, target, kinds=("json",), **params):
    name = f"xgboost-{name}"
    booster = fit_xgboost(params, X, TARGETS[target])
    cuts = []
    for feature, text in re.findall(
        r"\[f(\d+)<([^\]]+)\]", "".join(booster.get_dump())
    ):
        # A double is rounded to float32 first, so the true cut is halfway to the float below.
        cut = np.float32(text)
        half = (float(cut) + float(np.nextafter(cut, np.float32(-np.inf)))) / 2
        near = (float(cut), half, np.nextafter(half, -np.inf))
        cuts += [(int(feature), value) for value in near if np.isfinite(cut)]
    rows = probes(cuts)
    record(
        name,
        save_xgboost(name, booster, kinds),
        rows,
        prediction=booster.predict(matrix(rows)),
        sparse=booster.predict(matrix(csr_matrix(rows))),
    )


def lightgbm_cases():
    lightgbm_case("regression", "real", shap=True, objective="regression")
    lightgbm_case("binary", "binary", objective="binary", sigmoid=0.7)
    lightgbm_case(
        "multiclass", "classes", shap=True, objective="multiclass", num_class=3
    )
    lightgbm_case("poisson", "positive", objective="poisson")
    lightgbm_case("ranking", "classes", objective="lambdarank")
    lightgbm_case("fraction", "fraction", objective="cross_entropy")
    lightgbm_case("zero-as-missing", "real", objective="huber", zero_as_missing=True)
    lightgbm_case("no-missing", "real", objective="quantile", use_missing=False)
    lightgbm_case("dart", "positive", objective="tweedie", boosting="dart", skip_drop=0)
    lightgbm_case(
        "forest", "binary", objective="binary", boosting="rf", feature_fraction=0.6
    )
    for name, params in {
        "linear_tree": {"objective": "regression", "linear_tree": True},
        "reg_sqrt": {"objective": "regression", "reg_sqrt": True},
    }.items():
        fit_lightgbm(
            f"refused-{name}", params | {"num_leaves": 2}, X, TARGETS["classes"]
        )


def xgboost_cases():
    both = ("json", "ubj")
    xgboost_case(
        "regression", "real", both, objective="reg:squarederror", max_cat_to_onehot=1
    )
    xgboost_case("binary", "binary", objective="binary:logistic", max_cat_to_onehot=100)
    xgboost_case(
        "multiclass", "classes", ("ubj",), objective="multi:softprob", num_class=3
    )
    xgboost_case("poisson", "positive", objective="count:poisson")
    xgboost_case("ranking", "classes", objective="rank:ndcg")
    xgboost_case("fraction", "fraction", objective="reg:logistic")
    xgboost_case(
        "dart", "positive", objective="reg:gamma", rate_drop=0.5, one_drop=True
    )
    forest = {"num_class": 3, "num_parallel_tree": 2, "subsample": 0.6, "max_depth": 1}
    xgboost_case("forest", "classes", objective="multi:softprob", **forest)

    noisy = SIGNAL + rng.normal(scale=6, size=ROWS)
    estimator = xgb.XGBRegressor(max_depth=2, learning_rate=1, early_stopping_rounds=2)
    estimator.fit(
        X[:300], noisy[:300], eval_set=[(X[300:], noisy[300:])], verbose=False
    )
    booster = estimator.get_booster()
    for name, model, answers in (
        ("xgboost-stopped-estimator", estimator, estimator.predict(X[:PROBES])),
        ("xgboost-stopped-booster", booster, booster.inplace_predict(X[:PROBES])),
    ):
        record(
            name, save_xgboost(name, model, ["json"]), X[:PROBES], prediction=answers
        )

    plain = {
        "objective": "reg:squarederror",
        "tree_method": "exact",
        "max_depth": 4,
        "gamma": 60,
    }
    pruned = xgb.train(plain, xgb.DMatrix(X, SIGNAL), ROUNDS)
    files = save_xgboost("xgboost-pruned", pruned, ["json"])
    record("xgboost-pruned", files, X[:40], prediction=pruned.inplace_predict(X[:40]))

    for name, params, label in (
        ("gblinear", {"booster": "gblinear"}, SIGNAL),
        ("hinge", {"objective": "binary:hinge", "max_depth": 1}, TARGETS["binary"]),
    ):
        xgb.train(params, xgb.DMatrix(X, label), 1).save_model(
            OUT / f"refused-{name}.json"
        )


def pandas_cases():
    frame, label = make_frame()
    rows = frame[:80]
    params = {"objective": "regression", "num_leaves": 12}
    booster = fit_lightgbm("lightgbm-pandas", params, frame, label)
    record(
        "lightgbm-pandas",
        ["lightgbm-pandas.txt"],
        rows,
        prediction=booster.predict(rows),
    )
    booster = fit_xgboost({"objective": "reg:squarederror"}, frame, label)
    files = save_xgboost("xgboost-pandas", booster, ["json", "ubj"])
    record("xgboost-pandas", files, rows, prediction=booster.predict(matrix(rows)))


if __name__ == "__main__":
    lightgbm_cases()
    xgboost_cases()
    pandas_cases()
