"""Metrics by stage, functions as metrics, out-of-fold predictions and the report."""

import pickle
import re

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import metrics
from sklearn.model_selection import PredefinedSplit, cross_val_predict

import gboost
from gboost import (
    Data,
    Evaluation,
    GradientBoostingClassifier,
    GradientBoostingRegressor,
    Metric,
    Model,
)


def worst(y, predicted):
    return np.abs(y - predicted).max()


def test_new_metrics_and_curves_are_scikit_learns(numbers, random):
    X, y = numbers
    labels, chance = y > 0, 1 / (1 + np.exp(-X[:, 0]))
    weight = random.uniform(0.5, 2, len(y))
    evaluation = Evaluation(labels, chance, weight=weight)
    for name, function in {
        "average_precision": metrics.average_precision_score,
        "brier": metrics.brier_score_loss,
    }.items():
        expected = function(labels, chance, sample_weight=weight)
        assert evaluation[name] == pytest.approx(expected)
    precision, recall, thresholds = evaluation.precision_recall_curve()
    theirs = metrics.precision_recall_curve(labels, chance, sample_weight=weight)
    ours = np.flatnonzero(np.isfinite(thresholds))
    ours = ours[thresholds[ours].argsort()]
    assert_allclose(precision[ours], theirs[0][:-1])
    assert_allclose(recall[ours], theirs[1][:-1])

    model = Model(loss="log_loss", n_estimators=5).fit(X, labels)
    found = model.evaluate(Data(X, labels)).metrics()
    expected = metrics.roc_auc_score(labels, model.predict(X, "raw"))
    assert found["roc_auc"] == pytest.approx(expected)


def test_names_and_functions_are_recorded_by_stage(numbers, random):
    X, y = numbers
    labels, weight = np.where(y > 0, "yes", "no"), random.uniform(0.5, 2, 100)
    scoring, seen = ["roc_auc", metrics.brier_score_loss], []
    model = GradientBoostingClassifier(n_estimators=6, scoring=scoring).fit(
        *(
            X[100:],
            labels[100:],
            None,
            lambda _, __, state: seen.append(state["scores"]),
        ),
        X_val=X[:100],
        y_val=labels[:100],
        sample_weight_val=weight,
    )
    chances = [shares[:, 1] for shares in model.staged_predict_proba(X[:100])]
    functions = {"roc_auc": metrics.roc_auc_score, "brier_score_loss": scoring[1]}
    recorded = pickle.loads(pickle.dumps(model)).validation_scores_
    assert list(recorded) == list(functions)
    for name, function in functions.items():
        expected = [function(y[:100] > 0, p, sample_weight=weight) for p in chances]
        assert_allclose(recorded[name], expected)
        assert_allclose([scores[name] for scores in seen], expected)
    assert not hasattr(model.fit(X, labels), "validation_scores_")


def test_a_function_stops_the_fit_as_the_metric_that_it_copies(numbers):
    def stages(scoring):
        model = GradientBoostingRegressor(learning_rate=0.5, n_iter_no_change=3, tol=0)
        return model.set_params(scoring=scoring).fit(*numbers).n_estimators_

    def negated(y, predicted):
        return -np.abs(y - predicted).mean()

    assert 1 < stages("mae") < 90
    assert stages(metrics.mean_absolute_error) == stages("mae")
    assert stages(Metric(negated, greater_is_better=True)) == stages("mae")
    assert stages(["mae", negated, lambda *_: 0, lambda *_: 1]) == stages("mae")
    with pytest.raises(gboost.ParameterError, match="greater_is_better"):
        stages(negated)
    with pytest.raises(ZeroDivisionError):
        stages(["mae", lambda *_: 1 / 0])


def test_a_function_gets_the_fields_that_it_names(numbers):
    X, y = numbers
    groups, got = np.arange(len(y)) // 10, {}

    def rmse(y, predicted, group, raw):
        got.update(group=group, raw=raw, predicted=predicted)
        return 7

    data = Data(X, np.abs(y), group=groups)
    model = Model(loss="poisson", n_estimators=2, scoring=["rmse", rmse])
    scores = model.fit(data, valid=data).validation_scores
    assert_array_equal(got["group"], groups)
    assert_allclose(np.exp(got["raw"]), got["predicted"])
    assert [list(each) == [7, 7] for each in scores.values()] == [False, True]


def test_cross_validation_gives_out_of_fold_predictions_and_stages(numbers):
    X, y = numbers
    folds, params = np.arange(len(y)) % 3, {"n_estimators": 40, "learning_rate": 0.7}
    split = PredefinedSplit(folds)
    scoring = Metric(worst, greater_is_better=False)
    results = Model(**params).cross_validate(Data(X, y), folds=folds, scoring=scoring)
    estimator = GradientBoostingRegressor(**params)
    assert_allclose(results.predictions, cross_val_predict(estimator, X, y, cv=split))
    curves = [
        [worst(y[b], p) for p in estimator.fit(X[a], y[a]).staged_predict(X[b])]
        for a, b in split.split()
    ]
    assert results.metric == "worst"
    assert_allclose(results.mean_test_score_by_stage, np.mean(curves, axis=0))
    assert results.best_n_estimators == np.mean(curves, axis=0).argmin() + 1
    assert results.probabilities is None

    labels = np.digitize(y, [-1, 1])
    model = Model(loss="log_loss", n_estimators=3)
    results = model.cross_validate(Data(X, labels), folds=folds)
    estimator = GradientBoostingClassifier(n_estimators=3)
    expected = cross_val_predict(estimator, X, labels, cv=split, method="predict_proba")
    assert_allclose(results.probabilities, expected)
    assert list(results.classes) == [0, 1, 2]
    assert model.search(Data(X, labels), {"max_depth": [1, 2]}).predictions is None


def test_the_report_takes_test_rows(shops, tmp_path):
    X, y = shops
    labels = np.where(y > 1, "<b>busy</b>", "quiet")
    model = GradientBoostingClassifier(n_estimators=5).fit(X[100:], labels[100:])
    bare, unlabelled = model.report(), model.report(X[:100])
    full = model.report(X[:100], labels[:100])
    assert bare == model.model_.export("html")
    assert [bool(re.search("SHAP", page)) for page in (bare, unlabelled)] == [0, 1]
    assert ["ROC" in page for page in (unlabelled, full)] == [False, True]
    assert full == model.model_.report(Data(X[:100], labels[:100]))
    assert "<b>busy" not in full
    full.save(tmp_path / "report.html")
    assert (tmp_path / "report.html").read_bytes().decode() == full
