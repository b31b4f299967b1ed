"""Holds docs/moving.md true, against LightGBM and XGBoost themselves."""

import re
from pathlib import Path

import lightgbm
import numpy as np
import pytest
import xgboost
from numpy.testing import assert_allclose

import gboost
from gboost import GradientBoostingClassifier, GradientBoostingRegressor, Model

PAGE = (Path(__file__).parents[3] / "docs/moving.md").read_text(encoding="utf-8")
PEERS = ["LightGBM", "XGBoost"]
STAGES = 3


def table(heading):
    section = PAGE.split(f"## {heading}\n")[1].split("\n## ")[0]
    rows = re.findall(r"^\|(.*)\|$", section, re.MULTILINE)[2:]
    assert rows
    return [[cell.strip().strip("`") for cell in row.split("|")] for row in rows]


def pairs(heading):
    rows = table(heading)
    found = [(peer, row[at], row[2]) for row in rows for at, peer in enumerate(PEERS)]
    return [pair for pair in found if pair[1]]


def peer_scores(peer, text, X, y):
    params = dict(setting.split("=") for setting in text.split())
    if peer == "LightGBM":
        stages = int(params.pop("num_iterations", STAGES))
        if groups := params.get("interaction_constraints"):
            params["interaction_constraints"] = groups[1:-1]
        params |= {"verbose": -1, "num_threads": 1}
        model = lightgbm.train(params, lightgbm.Dataset(X, y), stages)
        return model.predict(X, raw_score=True)
    stages, data = int(params.pop("num_boost_round", STAGES)), xgboost.DMatrix(X, y)
    model = xgboost.train(params | {"nthread": 1}, data, stages)
    return model.predict(data, output_margin=True)


@pytest.mark.parametrize(
    ("peer", "theirs", "ours"),
    [(peer, "", "") for peer in PEERS] + pairs("Parameters that mean the same"),
)
def test_the_same_settings_give_the_same_predictions(peer, theirs, ours, random):
    X = random.integers(1, 12, (1000, 4)).astype(float)
    y = np.sin(X[:, 0]) + X[:, 1] * X[:, 2] / 40 + random.normal(size=len(X))
    y = (y > 1).astype(float) if "log_loss" in ours else y
    defaults = dict(table("Start from their defaults"))[peer]
    usual = Model(defaults, n_estimators=STAGES, tree_method="hist")
    before = usual.fit(X, y).predict(X, "raw")
    scores = usual.set_params(ours).fit(X, y).predict(X, "raw")
    assert_allclose(scores, peer_scores(peer, theirs, X, y), atol=1e-5)
    assert (np.abs(scores - before).max() > 0.01) == bool(ours)


@pytest.mark.parametrize(
    ("peer", "theirs", "ours"),
    pairs("Parameters that mean the same") + pairs("Parameters that do a like job"),
)
def test_their_name_is_ours_or_leads_to_it(peer, theirs, ours):
    theirs, ours = theirs.split("=")[0], ours.split("=")[0]
    assert ours in Model().params
    if peer == "LightGBM":
        assert theirs in lightgbm.basic._ConfigAliases._get_all_param_aliases()
    else:
        native = {"eta", "seed", "nthread", "num_boost_round"}
        native |= {"quantile_alpha", "tweedie_variance_power"}
        assert theirs in {*native, *xgboost.XGBRegressor().get_params()}
    if theirs == ours:
        return
    with pytest.raises(gboost.ParameterError, match=ours) as in_c:
        Model(f"{theirs}=1")
    for make in (GradientBoostingRegressor, GradientBoostingClassifier().set_params):
        with pytest.raises(gboost.ParameterError) as in_python:
            make(**{theirs: 1})
        assert str(in_python.value) == str(in_c.value)


def test_their_arguments_of_fit_and_predict_lead_to_ours(numbers):
    X, y = numbers
    model = GradientBoostingRegressor(n_estimators=1)
    for name, advice in {
        "eval_set": "X_val and y_val",
        "base_margin": "use offset",
        "early_stopping_rounds": "in the constructor, set 'n_iter_no_change'",
        "nothing_like_it": "unexpected keyword argument 'nothing_like_it'$",
    }.items():
        with pytest.raises(TypeError, match=advice):
            model.fit(X, y, **{name: 1})
    with pytest.raises(TypeError, match="shap_values"):
        model.fit(X=X, y=y).predict(X=X, pred_contrib=True)
    with pytest.raises(TypeError, match="class_weight"):
        GradientBoostingRegressor(class_weight="balanced")


def test_a_model_comes_over_and_goes_back(shops):
    X, y = shops
    X = X.astype({"town": "category", "staff": float})
    theirs = lightgbm.LGBMClassifier(n_estimators=5, n_jobs=1, verbose=-1).fit(X, y > 1)
    model = Model.from_bytes(theirs.booster_.model_to_string(), "lightgbm")
    ours = GradientBoostingClassifier.from_model(model)
    assert_allclose(ours.predict_proba(X), theirs.predict_proba(X))

    ours = GradientBoostingRegressor(n_estimators=5).fit(X, y)
    X["chain"] = X["chain"].astype(float)
    booster = lightgbm.Booster(model_str=ours.model_.export("lightgbm"))
    assert_allclose(booster.predict(X), ours.predict(X), atol=1e-9)
