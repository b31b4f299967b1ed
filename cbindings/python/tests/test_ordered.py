"""Rows in time order."""

import numpy as np
import pytest
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import TimeSeriesSplit

import gboost
from gboost import GradientBoostingClassifier, GradientBoostingRegressor


def test_ordered_folds_are_those_of_time_series_split(numbers):
    X, y = numbers
    data = gboost.Data(X, y)
    folds = data.split(cv=7, ordered=True)
    for fold, (train, test) in enumerate(TimeSeriesSplit(7).split(X)):
        assert np.array_equal(np.flatnonzero(folds == fold), test)
        assert [len(side) for side in data.fold(folds, fold)] == [len(train), len(test)]


def test_init_sees_only_the_earlier_of_ordered_rows(numbers):
    class Keeper(RegressorMixin, BaseEstimator):
        def fit(self, X, y):
            self.y_ = y

        def predict(self, X):
            return X[:, 0]

    X, y = numbers
    model = GradientBoostingRegressor(init=Keeper(), n_iter_no_change=3, ordered=True)
    assert np.array_equal(model.fit(X, y).init_.y_, y[:270])


@pytest.mark.parametrize("earlier", [["a", "c"], ["a", "c", "d"]])
def test_init_with_a_class_that_only_the_latest_rows_have(numbers, earlier):
    X, _ = numbers
    y = np.array(earlier)[np.digitize(X[:, 0], [0, 1][: len(earlier) - 1])]
    y[-5:] = "b"
    params = {"n_iter_no_change": 3, "ordered": True, "n_estimators": 20}
    plain = GradientBoostingClassifier(**params).fit(X, y)
    model = GradientBoostingClassifier(init=LogisticRegression(), **params).fit(X, y)
    assert list(model.classes_) == list(plain.classes_)
    assert model.predict_proba(X).shape == plain.predict_proba(X).shape
    assert model.score(X, y) > 0.9
