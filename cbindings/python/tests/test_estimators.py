import copy
import inspect
import json
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context, ensemble
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.dummy import DummyRegressor
from sklearn.inspection import partial_dependence
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import r2_score
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor, export_text

import gboost
from gboost import GradientBoostingClassifier, GradientBoostingRegressor

# Large leaves leave no ties between splits, which the libraries break differently.
UNTIED = {"n_estimators": 8, "max_depth": 2, "min_samples_leaf": 25}
METHODS = ("predict", "predict_proba", "predict_log_proba", "decision_function")


def labels(y, classes):
    if not classes:
        return y
    edges = np.quantile(y, np.linspace(0, 1, classes + 2)[1:classes])
    return np.array(["low", "mid", "top"])[np.digitize(y, edges)]


@pytest.mark.parametrize(
    ("classes", "params"),
    [
        (0, {}),
        (0, {"init": "zero"}),
        (0, {"init": LinearRegression()}),
        (2, {}),
        (2, {"init": LogisticRegression()}),
        (2, {"loss": "exponential"}),
        (2, {"loss": "exponential", "init": LogisticRegression()}),
        (3, {}),
        (3, {"init": LogisticRegression()}),
    ],
    ids=str,
)
def test_methods_and_attributes_match_scikit_learn(classes, params, numbers, random):
    X, y = numbers[0], labels(numbers[1], classes)
    weight = random.uniform(0.5, 2, len(y))
    name = "GradientBoostingClassifier" if classes else "GradientBoostingRegressor"
    ours = getattr(gboost, name)(**UNTIED, **params).fit(X, y, weight)
    theirs = getattr(ensemble, name)(**UNTIED, **params).fit(X, y, weight)

    def check(mine, expected):
        assert np.shape(mine) == np.shape(expected)
        if np.asarray(expected).dtype.kind == "f":
            # scikit-learn fits `init` in float32.
            assert_allclose(mine, expected, atol=1e-3 if "init" in params else 1e-6)
        else:
            assert_array_equal(mine, expected)

    for method in filter(lambda method: hasattr(theirs, method), METHODS):
        check(getattr(ours, method)(X), getattr(theirs, method)(X))
        if hasattr(theirs, staged := f"staged_{method}"):
            check(list(getattr(ours, staged)(X)), list(getattr(theirs, staged)(X)))
    assert ours.apply(X).shape == theirs.apply(X).shape
    # Their classifier inherits an `alpha` that it does not use.
    assert {name for name in dir(theirs) if name[0] != "_"} <= {"alpha", *dir(ours)}
    for attribute in dir(theirs):
        if attribute[0] != "_" == attribute[-1] and attribute not in (
            "estimators_",
            "init_",
        ):
            check(getattr(ours, attribute), getattr(theirs, attribute))
    for mine, tree in zip(ours.estimators_.flat, theirs.estimators_.flat, strict=True):
        check(mine.predict(X), tree.predict(X))
        check(mine.feature_importances_, tree.feature_importances_)
    if params.get("init") != "zero":
        method = "predict_proba" if classes else "predict"
        check(getattr(ours.init_, method)(X), getattr(theirs.init_, method)(X))


def test_parameters_cover_both_libraries():
    offered = set()
    for name in ("GradientBoostingClassifier", "GradientBoostingRegressor"):
        ours, theirs = getattr(gboost, name)(), getattr(ensemble, name)().get_params()
        assert theirs.items() - ours.get_params().items() <= {
            ("criterion", "deprecated")
        }
        assert ours.set_params(**theirs).fit([[0], [1]], [0, 1]).n_estimators_ == 100
        offered |= set(inspect.signature(type(ours)).parameters)
    assert offered == set(gboost.Model().params)


def test_defaults_are_the_librarys():
    params = GradientBoostingRegressor().get_params()
    assert gboost.Model(**params).params == gboost.Model().params


def test_pipelines_and_searches(numbers):
    X, y = numbers[0], labels(numbers[1], 2)
    pipeline = make_pipeline(
        StandardScaler(), GradientBoostingClassifier(n_estimators=40)
    )
    assert cross_val_score(pipeline, X, y, scoring="roc_auc").min() > 0.8
    grid = {"gradientboostingclassifier__learning_rate": np.array([0, 0.2])}
    search = GridSearchCV(pipeline, grid, cv=3, n_jobs=2).fit(X, y)
    assert list(search.best_params_.values()) == [0.2]


def test_trees_add_up_to_the_prediction_across_a_warm_start(numbers):
    X, y = numbers
    X[::7, 0] = np.nan
    model = GradientBoostingRegressor(n_estimators=3, max_depth=1, learning_rate=0.5)
    model.fit(X, y)
    model.set_params(warm_start=True, n_estimators=6, max_depth=3, learning_rate=0.1)
    trees = model.fit(X, y).estimators_[:, 0]
    steps = np.repeat([0.5, 0.1], 3) @ [tree.predict(X) for tree in trees]
    assert_allclose(model.init_.predict(X) + steps, model.predict(X))
    assert [tree.get_depth() for tree in trees] == [1, 1, 1, 3, 3, 3]
    assert_array_equal(model.apply(X).T, [tree.apply(X) for tree in trees])
    assert "feature_0" in export_text(trees[0])


def test_derived_features_stay_inside_the_model():
    X = np.random.default_rng(0).uniform(1, 2, (300, 2))
    model = GradientBoostingRegressor(derived_features=1).fit(X, X[:, 0] / X[:, 1])
    assert model.n_features_in_ == 2
    assert_allclose(model.feature_importances_, [0.5, 0.5], atol=0.01)
    assert not hasattr(model, "estimators_")
    assert [" / " in formula for formula in model.model_.derived_features] == [True]


def test_a_warm_start_keeps_text_classes_that_new_rows_lack(numbers):
    X, y = numbers[0], labels(numbers[1], 3)
    model = GradientBoostingClassifier(n_estimators=20, warm_start=True).fit(X, y)
    model.set_params(n_estimators=22).fit(X[y != "low"], y[y != "low"])
    assert list(model.classes_) == ["low", "mid", "top"]
    assert model.score(X, y) > 0.75


def test_a_monitor_reads_the_scores_so_far(numbers):
    def monitor(stage, estimator, state):
        assert estimator.train_score_[stage] == state["train_loss"]
        return estimator.train_score_[stage] < 0.5

    scores = GradientBoostingRegressor().fit(*numbers, monitor=monitor).train_score_
    assert scores[-1] < 0.5 <= scores[-2]


def test_a_failed_fit_changes_nothing(numbers):
    X, y = numbers
    model = GradientBoostingRegressor(n_estimators=5).fit(X, y)
    before = pickle.dumps(model)
    with pytest.raises(ZeroDivisionError):
        model.fit(X[:, :2], -y, monitor=lambda *_: 1 / 0)
    with pytest.raises(gboost.DataError, match="label of row 0"):
        model.fit(X[:, :2], y * np.nan)
    assert pickle.dumps(model) == before


def test_init_never_sees_the_rows_that_stop_the_fit(numbers):
    class Counter(RegressorMixin, BaseEstimator):
        def fit(self, X, y):
            self.rows_ = len(X)

        def predict(self, X):
            return X[:, 0]

    model = GradientBoostingRegressor(init=Counter(), n_iter_no_change=3)
    assert model.fit(*numbers).init_.rows_ == 270
    assert len(model.validation_score_) == model.n_estimators_


def test_class_weights_go_by_label():
    for y in (["b", "b", "a"], [7, 7, 3], [True, True, False], ["1", "1", "0 "]):
        model = GradientBoostingClassifier(class_weight={y[2]: 6}).fit([[0]] * 3, y)
        assert_allclose(model.predict_proba([[0]]), [[0.75, 0.25]])


def test_a_class_of_no_weight_is_dropped():
    model = GradientBoostingClassifier(init=LogisticRegression())
    model.fit([[0], [1], [2]], ["a", "b", "c"], [1, 0, 1])
    assert list(model.classes_) == list(model.predict([[0], [2]])) == ["a", "c"]


def test_the_preset_chooses_what_is_left_at_its_default(numbers):
    X, y = numbers
    seen = []
    # estimators_ cannot show derived features.
    pins = {"preset": "auto", "max_depth": 2, "derived_features": 0}
    model = GradientBoostingRegressor(**pins)
    model.fit(X, y, monitor=lambda stage, *_: seen.append(stage))
    expected = gboost.Model(**pins).fit(X, y).predict(X)
    assert_array_equal(model.predict(X), expected)
    assert seen and model.n_estimators_ != 100
    steps = sum(tree.predict(X) for tree in model.estimators_.flat)
    assert_allclose(model.init_.predict(X) + model.learning_rate * steps, expected)


def rebuilt(params):
    return GradientBoostingRegressor(**params)


PASSAGES = {
    "itself": lambda x: x,
    "clone": lambda x: clone(clone(x)),
    "pickle": lambda x: pickle.loads(pickle.dumps(x)),
    "deepcopy": copy.deepcopy,
    "get_params": lambda x: rebuilt(x.get_params()),
    "pickled params": lambda x: rebuilt(pickle.loads(pickle.dumps(x.get_params()))),
    "json": lambda x: rebuilt(json.loads(json.dumps(x.get_params()))),
    "set_params": lambda x: GradientBoostingRegressor().set_params(**x.get_params()),
    "pipeline": lambda x: clone(make_pipeline(x))[0],
}
# Too few rows for the preset to search, so that its fits are quick.
FEW = np.arange(12).reshape(-1, 1), np.arange(12) % 5


@pytest.mark.parametrize("passage", PASSAGES.values(), ids=PASSAGES)
def test_the_preset_honours_a_value_equal_to_its_default(passage):
    pins = {"n_estimators": 100, "max_features": None, "subsample": 1.0}
    assigned = GradientBoostingRegressor(preset="auto")
    for name, value in pins.items():
        setattr(assigned, name, value)
    expected = gboost.Model(preset="auto", **pins).fit(*FEW)
    assert expected.n_stages <= 100
    for estimator in (
        assigned,
        GradientBoostingRegressor(preset="auto", **pins),
        clone(GradientBoostingRegressor(**pins)).set_params(preset="auto"),
        GradientBoostingRegressor(preset="auto").set_params(**pins),
        rebuilt(GradientBoostingRegressor(preset="auto").get_params() | pins),
        GradientBoostingRegressor.from_model(expected),
    ):
        model = passage(estimator).fit(*FEW).model_
        always = {"loss", "n_jobs", "preset", "random_state"}
        assert model.fitted_params.keys() - always == pins.keys()
        assert_array_equal(model.predict(FEW[0]), expected.predict(FEW[0]))


def test_what_is_left_to_the_preset_shows_as_its_default():
    model = GradientBoostingRegressor(preset="auto")
    assert repr(model) == "GradientBoostingRegressor(preset='auto')"
    usual = GradientBoostingRegressor().get_params()
    assert model.get_params() == usual | {"preset": "auto"}
    assert rebuilt(model.get_params()).n_estimators == 100


@pytest.mark.parametrize("wrap", [lambda x: x, make_pipeline], ids=["bare", "pipeline"])
def test_cross_validate_scores_with_a_routed_offset(wrap, numbers, random):
    X, offset = numbers[0], random.normal(size=300)
    y = random.poisson(np.exp(offset + (X[:, 0] > 0)))
    model = GradientBoostingRegressor(loss="poisson", n_estimators=5)
    expected = [
        r2_score(
            y[test],
            clone(model)
            .fit(X[train], y[train], offset=offset[train])
            .predict(X[test], offset=offset[test]),
        )
        for train, test in KFold(3).split(X)
    ]
    with config_context(enable_metadata_routing=True):
        for routed in (model, clone(model).set_fit_request(offset=True)):
            results = cross_validate(
                wrap(routed), X, y, cv=3, params={"offset": offset}
            )
            assert_array_equal(results["test_score"], expected)


@pytest.mark.parametrize(
    ("model", "scoring", "metric"),
    [
        (
            GradientBoostingRegressor(loss="poisson"),
            "neg_root_mean_squared_error",
            "rmse",
        ),
        (make_pipeline(GradientBoostingClassifier()), "roc_auc", "roc_auc"),
    ],
)
def test_any_scorer_takes_a_routed_offset(model, scoring, metric, numbers, random):
    X, offset, folds = numbers[0], random.normal(size=300), np.arange(300) // 100
    y = (offset + numbers[1] > 0).astype(int)
    with config_context(enable_metadata_routing=True):
        options = {"scoring": gboost.OffsetScorer(scoring), "cv": KFold(3)}
        scores = cross_val_score(model, X, y, params={"offset": offset}, **options)
    for fold, score in enumerate(scores):
        train, test = gboost.Data(X, y, offset=offset).fold(folds, fold)
        own = gboost.Model(loss=getattr(model, "loss", "log_loss")).fit(train)
        assert abs(score) == pytest.approx(own.score(test, metric))


def test_a_classifier_is_scored_with_its_offset():
    X, y, offset = [[0]] * 4, ["a", "b", "a", "b"], [-5, 5, -5, 5]
    model = GradientBoostingClassifier().fit(X, y, offset=offset)
    assert model.score(X, y, offset=offset) == 1
    assert model.score(X, y, offset=offset[::-1]) == 0


def test_offsets_give_rates():
    X, claims, years = [[20], [20], [50], [50]], [1, 5, 1, 1], np.array([1, 2, 3, 5])
    model = GradientBoostingRegressor(loss="poisson", n_estimators=300)
    model.fit(X, claims, offset=np.log(years))
    assert_allclose(model.predict(X, offset=np.zeros(4)), [2, 2, 0.25, 0.25], rtol=1e-4)
    with pytest.raises(ValueError, match="offset"):
        model.predict(X[:1])


def test_shares_are_regressed_from_an_init_estimators_shares(numbers):
    X, shares = numbers[0], 1 / (1 + np.exp(-numbers[1]))
    model = GradientBoostingRegressor(loss="cross_entropy", learning_rate=0)
    assert_allclose(model.fit(X, shares).init_.predict(X), shares.mean())
    model.set_params(init=DecisionTreeRegressor(max_depth=2)).fit(X, shares)
    assert_allclose(model.predict(X), model.init_.predict(X))
    with pytest.raises(gboost.DataError, match=r"outside \[0, 1\]"):
        model.set_params(init=DummyRegressor(strategy="constant", constant=2)).fit(
            X, shares
        )


def test_ranking_with_named_queries():
    X, queries = [[0.9], [0.2], [0.5], [0.1], [0.8]], ["q", "q", "q", "r", "r"]
    model = GradientBoostingRegressor(loss="lambdarank", criterion="newton")
    scores = model.fit(X, [2, 0, 1, 0, 1], group=queries).predict(X)
    assert scores[0] > scores[2] > scores[1]


def test_a_custom_loss_matches_the_built_in_one(numbers):
    X, y = numbers
    own = GradientBoostingRegressor(
        loss=lambda y, f: (f - y, 1, (f - y) ** 2), **UNTIED
    )
    built_in = GradientBoostingRegressor(init="zero", **UNTIED).fit(X, y)
    assert_allclose(own.fit(X, y).predict(X), built_in.predict(X), atol=1e-6)
    assert_allclose(own.train_score_, built_in.train_score_, atol=1e-6)
    with pytest.raises(TypeError, match="gradient, hessian"):
        own.set_params(loss=lambda y, f: f - y).fit(X, y)


@pytest.mark.parametrize("classes", [2, 3])
def test_shap_values_add_up(classes, numbers):
    X, y = numbers[0], labels(numbers[1], classes)
    model = GradientBoostingClassifier(n_estimators=5, init=LogisticRegression()).fit(
        X, y
    )
    assert_allclose(model.shap_values(X).sum(axis=-1), model.decision_function(X))


@pytest.mark.parametrize(("numbers_ahead", "passes"), [(0, 20), (300 * 3 * 7, 3)])
def test_stages_too_large_to_hold_come_in_few_passes(
    numbers_ahead, passes, numbers, monkeypatch
):
    X, y = numbers[0], labels(numbers[1], 3)
    model = GradientBoostingClassifier(n_estimators=20).fit(X, y, offset=X[:, :3])
    expected = model.model_.predict_staged(X, "probability", offset=X[:, :3])
    whole, rows = gboost.Model.predict_staged, []

    def counted(self, data, output):
        rows.append(len(data))
        return whole(self, data, output)

    monkeypatch.setattr("gboost._estimator._STAGED_NUMBERS", numbers_ahead)
    monkeypatch.setattr("gboost.Model.predict_staged", counted)
    assert_array_equal(list(model.staged_predict_proba(X, offset=X[:, :3])), expected)
    assert (sum(rows), max(rows)) == (passes * len(X), len(X) // passes)


def test_pickles_and_model_files_keep_text(shops, tmp_path):
    frame, y = shops[0], np.where(shops[1] > 2, "busy", "quiet")
    model = GradientBoostingClassifier(n_estimators=9, monotonic_cst={"staff": 1})
    model.fit(frame, y).model_.save(tmp_path / "shops")
    loaded = GradientBoostingClassifier.from_model(
        gboost.Model.load(tmp_path / "shops")
    )
    for twin in (pickle.loads(pickle.dumps(model)), loaded):
        assert twin.get_params() == model.get_params()
        assert_array_equal(twin.predict(frame), model.predict(frame))
        assert_array_equal(twin.predict_proba(frame), model.predict_proba(frame))
        plain = frame.astype({"chain": int})
        assert_array_equal(twin.predict_proba(plain), model.predict_proba(frame))
    with pytest.raises(ValueError, match="GradientBoostingClassifier"):
        GradientBoostingRegressor.from_model(model.model_)


def test_scikit_learns_partial_dependence_takes_categories(shops):
    model = GradientBoostingRegressor().fit(*shops)
    result = partial_dependence(
        model, shops[0], ["chain"], categorical_features=["chain"]
    )
    assert_allclose(
        result["average"][0] - result["average"][0, 0], [0, 2, 0], atol=0.01
    )


@pytest.mark.parametrize(
    ("estimator", "cause"),
    [
        (GradientBoostingRegressor(loss="deviance"), "GradientBoostingClassifier"),
        (GradientBoostingClassifier(loss="huber"), "GradientBoostingRegressor"),
        (GradientBoostingClassifier(init=LinearRegression()), "predict_proba"),
        (GradientBoostingRegressor(max_depth=0), "max_depth"),
        (GradientBoostingRegressor(max_depth=object()), "max_depth"),
        (GradientBoostingRegressor(loss="huber' max_depth='2"), "loss"),
    ],
)
def test_bad_parameters_are_named(estimator, cause):
    with pytest.raises(gboost.ParameterError, match=cause):
        estimator.fit([[0], [1]], [0, 1])
