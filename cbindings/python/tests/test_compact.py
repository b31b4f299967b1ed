"""preset="compact" from Python."""

import pickle

from numpy.testing import assert_array_equal
from sklearn.base import clone

from gboost import GradientBoostingRegressor, Model


def test_the_compact_preset_is_the_librarys_and_survives_a_clone(numbers):
    X, y = numbers
    estimator = clone(GradientBoostingRegressor(preset="compact")).fit(X, y)
    assert len(estimator.model_.preset_choices) == 1
    expected = Model("preset=compact loss=squared_error").fit(X, y).predict(X)
    assert_array_equal(pickle.loads(pickle.dumps(estimator)).predict(X), expected)
    assert GradientBoostingRegressor.from_model(estimator.model_).preset == "compact"
