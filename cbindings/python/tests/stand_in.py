"""A pytest plug-in that runs scikit-learn's own tests on our estimators."""

import sklearn.ensemble

import gboost

sklearn.ensemble.GradientBoostingClassifier = gboost.GradientBoostingClassifier
sklearn.ensemble.GradientBoostingRegressor = gboost.GradientBoostingRegressor
