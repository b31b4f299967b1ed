"""Several targets, levels, survival and interactions."""

import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import DataConversionWarning
from sklearn.linear_model import LinearRegression
from sklearn.metrics import f1_score, multilabel_confusion_matrix, r2_score
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.utils import estimator_checks

from gboost import (
    Data,
    DataError,
    Evaluation,
    GradientBoostingClassifier,
    GradientBoostingRegressor,
    Model,
    ParameterError,
)

EXACT = {"n_estimators": 40, "learning_rate": 0.5, "max_depth": 6}


@pytest.fixture
def targets(random):
    X = random.integers(0, 3, (200, 3)).astype(float)
    return X, np.c_[X[:, 0] * X[:, 1], 100 * X[:, 1] - X[:, 0]]


@pytest.fixture
def lives(random):
    X = random.normal(size=(240, 3))
    return X, random.exponential(np.exp(-2 * X[:, 0])), random.random(240) < 0.7


@pytest.mark.parametrize(("strategy", "trees"), [("auto", 1), ("separate", 2)])
def test_several_targets(strategy, trees, targets):
    X, Y = targets
    model = GradientBoostingRegressor(multi_strategy=strategy, **EXACT)
    predicted = model.fit(X, pd.DataFrame(Y), X_val=X, y_val=Y).predict(X)
    assert_allclose(predicted, Y, atol=1e-3)
    assert_array_equal(model.predict(X[:1]), predicted[:1])
    assert_array_equal(list(model.staged_predict(X))[-1], predicted)
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict(X), predicted)
    assert model.score(X, Y + 1) == r2_score(Y + 1, predicted)
    assert model.n_trees_per_iteration_ == trees
    assert model.apply(X).shape == ((200, 40) if trees == 1 else (200, 40, 2))

    steps = [np.column_stack([tree.predict(X) for tree in stage]) for stage in model]
    assert_allclose(model.init_.predict(X) + 0.5 * sum(steps), predicted, atol=1e-9)
    pairs = model.shap_interaction_values(X)
    assert pairs.shape == (200, 2, 4, 4)
    assert_allclose(pairs.sum(axis=3), model.shap_values(X), atol=1e-9)
    assert_allclose(pairs.sum(axis=(2, 3)), predicted, atol=1e-9)


def test_a_model_follows_the_width_of_each_fit(targets):
    X, Y = targets
    model = Model(n_estimators=2)
    assert model.fit(X, Y).predict(X).shape == (200, 2)
    assert model.partial_dependence(None, [0], [0, 1, 2]).shape == (3, 2)
    assert model.fit(X, Y[:, 0]).predict(X).shape == (200,)
    assert model.predict(X, "shap_interaction").shape == (200, 16)
    results = Model().search(Data(X, Y), {"n_estimators": [1, 30]}, cv=2)
    assert results.best_params == {"n_estimators": 30}


def test_targets_start_from_an_init_estimator(targets):
    X, Y = targets
    model = GradientBoostingRegressor(init=LinearRegression(), learning_rate=0)
    assert_allclose(model.fit(X, Y).predict(X), model.init_.predict(X), atol=1e-9)


def test_the_shape_of_y_is_checked(targets):
    X, Y = targets
    with pytest.warns(DataConversionWarning):
        model = GradientBoostingRegressor(n_estimators=1).fit(X, Y[:, :1])
    assert model.predict(X).shape == (200,)
    assert model.shap_interaction_values(X).shape == (200, 4, 4)
    with pytest.raises(DataError, match="y has 2 rows"):
        model.fit(X, Y.T)
    with pytest.raises(DataError, match="shape"):
        Data(X, Y[:, :, None])
    with pytest.raises(DataError, match="must hold 0 and 1"):
        GradientBoostingClassifier().fit(X, Y)
    with pytest.raises(ParameterError, match="multi-label"):
        GradientBoostingClassifier(loss="exponential").fit(X, Y > 0)


def test_multi_label(targets):
    X, Y = targets
    model = GradientBoostingClassifier(**EXACT).fit(X, Y > 0)
    assert_array_equal(model.predict(X), Y > 0, strict=True)
    assert_array_equal(model.classes_, [0, 1])
    assert_allclose(model.predict_proba(X), Y > 0, atol=0.01)
    assert_allclose(model.init_.predict(X[:1])[0], (Y > 0).mean(axis=0))
    for name in ("predict", "predict_proba", "decision_function"):
        *_, last = getattr(model, f"staged_{name}")(X)
        assert_array_equal(last, getattr(model, name)(X))
    assert GradientBoostingClassifier.from_model(model.model_).score(X, Y > 0) == 1
    assert model.fit(X, (Y > 0).astype(object)).predict(X).dtype == int
    assert model.fit(X, Y[:, 0]).predict(X).shape == (200,)


def test_metrics_of_several_targets(random):
    X, weight = random.normal(size=(100, 4)), random.random(100)
    Y = X + random.normal(size=X.shape) > 0
    model = Model(loss="cross_entropy", n_estimators=5).fit(X, Y)
    shares = model.predict(X)
    truth = {"y_true": Y, "y_pred": shares > 0.5, "sample_weight": weight}
    for found in (
        model.evaluate(Data(X, Y, weight=weight)),
        Evaluation(Y, shares, weight=weight),
    ):
        assert_allclose(found.confusion_matrix(), multilabel_confusion_matrix(**truth))
        assert_allclose(found["f1_micro"], f1_score(**truth, average="micro"))
    assert_allclose(Evaluation(X, shares)["r2"], r2_score(X, shares))
    with pytest.raises(DataError, match="predicted is"):
        Evaluation(Y, shares[:, :3])


@pytest.mark.parametrize(
    "estimator", [GradientBoostingClassifier, GradientBoostingRegressor]
)
def test_scikit_learns_checks_of_several_outputs(estimator):
    checks = estimator_checks.estimator_checks_generator(estimator(n_estimators=20))
    chosen = [pair for pair in checks if "multi" in pair[1].func.__name__]
    assert chosen
    for instance, check in chosen:
        check(instance)


def test_levels_and_a_distribution(random):
    X = random.integers(0, 3, (600, 2)).astype(float)
    y, levels = X[:, 0] + (1 + X[:, 1]) * random.normal(size=600), (0.1, 0.5, 0.9)
    bands = GradientBoostingRegressor(loss="quantile", alpha=levels).fit(X, y)
    assert_allclose((y[:, None] <= bands.predict(X)).mean(axis=0), levels, atol=0.03)
    assert bands.model_.output_names == ["0.1", "0.5", "0.9"]
    assert GradientBoostingRegressor.from_model(bands.model_).alpha == list(levels)
    with pytest.raises(ParameterError, match="alpha"):
        bands.set_params(alpha=np.array(levels[::-1])).fit(X, y)

    normal = GradientBoostingRegressor(loss="normal").fit(X, y)
    assert_allclose(normal.predict(X), X + [0, 1], atol=0.7)
    assert_allclose(normal.init_.predict(X[:1])[0], [y.mean(), y.std()])
    # A score is higher for the better model, as searches expect.
    for model in (bands.set_params(alpha=levels), normal):
        search = GridSearchCV(
            model, {"n_estimators": [1, 30]}, cv=2, error_score="raise"
        )
        assert search.fit(X, y).best_params_ == {"n_estimators": 30}


def test_custom_losses_with_several_outputs(targets):
    X, Y = targets

    def squares(y, raw):
        return raw - y, 1, ((raw - y) ** 2).sum(axis=1)

    def mirrored(y, raw):
        return raw - np.c_[y, -y], 1

    model = GradientBoostingRegressor(loss=squares, **EXACT).fit(X, Y)
    assert_allclose(model.predict(X), Y, atol=1e-3)
    assert model.train_score_[-1] < 1e-6 < model.train_score_[0]
    model = GradientBoostingRegressor(loss=mirrored, n_outputs=2, **EXACT)
    assert_allclose(model.fit(X, Y[:, 0]).predict(X), Y[:, :1] * [1, -1], atol=1e-3)


@pytest.mark.parametrize(("loss", "sign"), [("cox", 1), ("aft", -1)])
def test_survival(loss, sign, lives):
    X, time, event = lives
    model = GradientBoostingRegressor(loss=loss, n_estimators=30)
    model.fit(X, time, event=event, X_val=X, y_val=time, event_val=event)
    risk = sign * model.predict(X)
    pairs = event[:, None] & (time[:, None] < time)
    concordance = (np.sign(risk[:, None] - risk)[pairs].mean() + 1) / 2
    assert model.score(X, time, event=event) == pytest.approx(concordance)
    assert concordance > 0.8

    curves, times = model.predict_survival(X), model.survival_times_
    assert curves.shape == (240, len(times))
    assert (np.diff(curves) <= 0).all()
    assert_array_equal(model.predict_survival(X, times[3:5]), curves[:, 3:5])
    assert_array_equal(model.predict_survival(X[:1], times[3]), curves[:1, 3:4])
    assert_array_equal(model.model_.predict(X, "survival"), curves)
    assert list(model.set_params(survival_times=[1, 2]).survival_times_) == [1, 2]

    with pytest.raises(DataError, match="event"):
        model.score(X, time)
    with pytest.raises(DataError, match="event"):
        model.fit(X, time, event=2 * event)
    with pytest.raises(ParameterError, match="no init estimator"):
        model.set_params(init=LinearRegression()).fit(X, time, event=event)


def test_events_reach_every_fold(lives):
    X, time, event = lives
    model = GradientBoostingRegressor(loss="cox", n_estimators=10)
    records = np.rec.fromarrays([event, time], names="died,days")
    scores = cross_val_score(model, X, records, cv=3, error_score="raise")
    with sklearn.config_context(enable_metadata_routing=True):
        routed = cross_val_score(model, X, time, params={"event": event}, cv=3)
    assert_array_equal(routed, scores)
    own = Model(loss="cox", n_estimators=10).cross_validate(
        Data(X, time, event=event), folds=np.arange(240) // 80
    )
    assert_allclose(own.test_scores[0], scores)
    assert not hasattr(model.set_params(loss="gamma").fit(X, time), "survival_times_")
