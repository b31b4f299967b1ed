"""Chooses features by importance, then feeds leaf indices to a logistic regression."""

import numpy as np
from sklearn.datasets import make_hastie_10_2
from sklearn.feature_selection import SelectFromModel
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from gboost import GradientBoostingClassifier

signal, y = make_hastie_10_2(6000, random_state=0)
noise = np.random.default_rng(0).normal(size=(len(y), 20))
X_train, X_test, y_train, y_test = train_test_split(
    np.hstack([signal, noise]), y, random_state=0
)

selector = SelectFromModel(GradientBoostingClassifier(), threshold="mean")
X_train, X_test = selector.fit_transform(X_train, y_train), selector.transform(X_test)
chosen = selector.get_support(indices=True)
print(f"kept columns {chosen}")

# The regression gets other rows than the trees, whose leaves overfit their own.
X_trees, X_linear, y_trees, y_linear = train_test_split(
    X_train, y_train, random_state=0
)
trees = GradientBoostingClassifier(max_depth=2).fit(X_trees, y_trees)
linear = make_pipeline(
    OneHotEncoder(handle_unknown="ignore"), LogisticRegression(max_iter=1000)
)
linear.fit(trees.apply(X_linear)[:, :, 0], y_linear)

on_columns = LogisticRegression().fit(X_train, y_train).score(X_test, y_test)
on_leaves = linear.score(trees.apply(X_test)[:, :, 0], y_test)
print(
    f"logistic regression: {on_columns:.3f} on the columns, {on_leaves:.3f} on leaves"
)
