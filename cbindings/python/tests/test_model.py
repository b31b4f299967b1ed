import copy
import json
import pickle
import re
from importlib import metadata
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import metrics
from sklearn.model_selection import GridSearchCV, PredefinedSplit

import gboost
from gboost import Data, Evaluation, Model

BINDING = Path(__file__).resolve().parent.parent


def test_every_export_is_reached():
    source = "".join(x.read_text() for x in (BINDING / "src/gboost").glob("*.py"))
    exports = {name for name in dir(gboost._library.lib) if name.startswith("gb_")}
    # These are gb_fit_data, gb_predict_data and gb_data_add_coded for C's own types.
    shorthands = {"gb_fit", "gb_predict", "gb_predict_proba"}
    shorthands |= {"gb_data_add_strings", "gb_data_add_fixed_text"}
    # Their work is done by gb_get_text, and by the ids that Evaluation needs too.
    shorthands |= {"gb_get_params", "gb_data_set_groups"}
    # gb_set_loss_multi takes one output too.
    shorthands |= {"gb_set_loss"}
    assert exports - set(re.findall(r"lib\.(gb_\w+)", source)) == shorthands
    assert metadata.version("gboost") == gboost.__version__


def test_parameters_round_trip():
    odd = {"a b='c', \"d\" \\ é\n": 1, "none": -1, "12": 0, "x=y": 1, 3: 1}
    given = {
        "monotonic_cst": odd,
        "max_features": 1.0,
        "min_samples_leaf": np.int64(1),
        "tol": 1e-9,
        "scoring": "ndcg@5",
        "max_depth": None,
        "warm_start": np.True_,
        "interaction_cst": [["a", 1], [2]],
    }
    model = Model("n_estimators=7", **given)
    assert model.params == Model().params | given | {"n_estimators": 7}
    assert type(model.param("max_features")) is float
    with pytest.raises(gboost.ParameterError, match="max_depth"):
        model.set_params("n_estimators=8", max_dept=2)
    assert model.param("n_estimators") == 7


@pytest.mark.parametrize(
    ("loss", "task", "link"),
    [
        ("huber", "regression", "identity"),
        ("tweedie", "regression", "log"),
        ("cross_entropy", "regression", "logit"),
        ("deviance", "classification", "logit"),
        ("lambdarank", "ranking", "identity"),
        (lambda y, raw: (raw - y, 1), "custom", "identity"),
    ],
)
def test_a_loss_tells_its_task_and_link(loss, task, link):
    assert (Model(loss=loss).task, Model(loss=loss).link) == (task, link)


def test_pickles_and_copies_are_independent(numbers):
    X, y = numbers
    assert pickle.loads(pickle.dumps(Model(max_depth=9))).param("max_depth") == 9
    model = Model(n_estimators=4, n_jobs=1).fit(X, y).set_params(n_estimators=6)
    for twin in (pickle.loads(pickle.dumps(model)), copy.deepcopy(model)):
        assert twin.params == model.params
        assert twin.to_bytes() == model.to_bytes()
        assert (twin.fit(X, y).n_stages, model.n_stages) == (6, 4)


def test_each_status_has_its_exception(numbers, tmp_path):
    model = Model(n_estimators=2)
    with pytest.raises(gboost.NotFittedError):
        model.predict(numbers[0])
    content = model.fit(*numbers).to_bytes()
    with pytest.raises(gboost.FormatError):
        Model.from_bytes(content[:-1])
    with pytest.raises(OSError, match="absent"):
        Model.load(tmp_path / "absent")
    with pytest.raises(gboost.DataError, match="4 features"):
        model.predict(np.zeros((1, 3)))
    with pytest.raises(gboost.DataError, match="log_loss"):
        model.fit([[0], [1]], ["a", "b"])
    with pytest.raises(gboost.ParameterError, match="stages"):
        model.predict(numbers[0], stages=-1)


def test_levels_names_and_exports(shops):
    frame, y = shops
    model = Model(n_estimators=5).fit(frame, y)
    assert model.levels("town") == ["Bern", "Cork", "Århus"]
    row = [[model.level_code("town", "Bern"), model.level_code(1, "20"), 1]]
    same = frame[:1].assign(town="Bern", chain="20", staff=1)
    assert model.predict(row) == model.predict(same[["staff", "town", "chain"]])
    assert len(json.loads(model.export("json"))["trees"]) == 5
    assert "it's &lt;b&gt;" in model.export("html", title="it's <b>")
    assert "shop_predict" in model.export("c", prefix="shop")
    assert "digraph" in model.export("dot", tree=4)


def lightgbm_stump(name):
    lines = [
        *("tree", "version=v4", "num_class=1", "num_tree_per_iteration=1"),
        *("label_index=0", "max_feature_idx=0", "objective=binary sigmoid:1"),
        *(
            f"feature_names={name}",
            "feature_infos=[0:1]",
            "",
            "Tree=0",
            "num_leaves=2",
        ),
        *("num_cat=0", "split_feature=0", "split_gain=1", "threshold=0.5"),
        *("decision_type=2", "left_child=-1", "right_child=-2", "leaf_value=-1 2"),
        *("leaf_weight=1 1", "leaf_count=1 1", "internal_value=0", "internal_weight=2"),
        *("internal_count=2", "is_linear=0", "shrinkage=1", "", "", "end of trees", ""),
    ]
    model = Model.from_bytes("\n".join(lines), "lightgbm")
    return gboost.GradientBoostingClassifier.from_model(model)


def test_a_wrapped_import_takes_the_frame_whose_names_its_library_rewrote():
    estimator = lightgbm_stump("sepal_length")
    frame = pd.DataFrame({"spare": [1, 0], "sepal length": [0, 1]})
    assert_array_equal(estimator.decision_function(frame), [-1, 2])
    assert_array_equal(list(estimator.staged_predict(frame)), [[0, 1]])
    estimator.set_params(warm_start=True, n_estimators=2).fit(frame, [0, 1])
    assert np.diff(estimator.decision_function(frame)) > 3
    with pytest.raises(gboost.DataError, match="sepal_length"):
        estimator.predict(frame[["spare"]])


def test_a_lightgbm_file_is_imported():
    estimator = lightgbm_stump("Column_0")
    assert_array_equal(estimator.decision_function([[0], [1]]), [-1, 2])
    assert_array_equal(estimator.predict([[0], [1]]), [0, 1])


def test_metrics_match_scikit_learn(numbers, random):
    X, y, weight = numbers[0], numbers[1] > 0, random.uniform(1, 2, 300)
    data = Data(X, y, weight=weight)
    model = Model(loss="log_loss", n_estimators=5).fit(data)
    shares = model.predict(X, "probability")
    area = metrics.roc_auc_score(y, shares[:, 1], sample_weight=weight)
    counts = metrics.confusion_matrix(y, model.predict(X), sample_weight=weight)
    assert model.score(data, "roc_auc") == pytest.approx(area)
    for evaluation in (model.evaluate(data), Evaluation(y, shares, weight=weight)):
        assert evaluation["roc_auc"] == pytest.approx(area)
        assert metrics.auc(*evaluation.roc_curve()[:2]) == pytest.approx(area)
        assert_allclose(evaluation.confusion_matrix(), counts)
        assert "precision" in evaluation.report()
    staged = model.predict_staged(X, "probability")
    losses = [metrics.log_loss(y, stage, sample_weight=weight) for stage in staged]
    assert_allclose(model.score_staged(data, "log_loss"), losses)
    with pytest.raises(gboost.DataError, match="weight has 2 rows"):
        Evaluation(y, shares, weight=[1, 1])


def test_search_matches_scikit_learn(numbers):
    X, y = numbers
    data, grid = Data(X, y), {"max_depth": [1, 3], "n_estimators": range(5, 11, 5)}
    folds, seen = data.split(cv=3), []
    ours = Model().search(data, grid, folds=folds, progress=lambda *x: seen.append(x))
    estimator = gboost.GradientBoostingRegressor()
    theirs = GridSearchCV(estimator, grid, cv=PredefinedSplit(folds)).fit(X, y)
    assert ours.params == theirs.cv_results_["params"]
    assert_allclose(ours.mean_test_score, theirs.cv_results_["mean_test_score"])
    assert ours.best_params == theirs.best_params_
    assert_array_equal(ours.best_model.predict(X), theirs.predict(X))
    assert seen[-1] == (12, 12)
    alone = Model(**ours.best_params).cross_validate(data, cv=3)
    assert_allclose(alone.test_scores[0], ours.test_scores[ours.best_index])


def test_random_search(numbers):
    grid = {"learning_rate": {"loguniform": (0.01, 0.5)}}
    results = Model(n_estimators=3).search(Data(*numbers), grid, n_iter=4, refit=False)
    rates = {params["learning_rate"] for params in results.params}
    assert len(rates) == 4 and min(rates) >= 0.01 and max(rates) <= 0.5
    assert results.best_model is None


def test_partial_dependence_is_the_mean_prediction(shops):
    frame, y = shops
    model = Model(n_estimators=20).fit(frame, y)
    points = model.dependence_grid(frame, ["town"])
    means = [model.predict(frame.assign(town=x)).mean() for x in model.levels("town")]
    assert_allclose(model.partial_dependence(frame, ["town"], points), means)
    assert_allclose(model.partial_dependence(None, ["town"], points), means, atol=0.1)


def test_permutation_importance_finds_the_noise(numbers):
    data = Data(*numbers)
    drops = Model().fit(data).permutation_importance(data, "r2", repeats=3)
    assert drops.shape == (4, 3)
    assert drops[:3].min() > 5 * drops[3].max()
