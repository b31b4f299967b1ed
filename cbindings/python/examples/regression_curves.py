"""Predicts the progress of diabetes, and draws the loss curves and importances."""

import numpy as np
from matplotlib.figure import Figure
from sklearn.datasets import load_diabetes
from sklearn.model_selection import train_test_split

from gboost import GradientBoostingRegressor

X, y = load_diabetes(return_X_y=True, as_frame=True)
X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)

model = GradientBoostingRegressor(n_estimators=300, learning_rate=0.02, subsample=0.5)
# Without n_iter_no_change, validation rows are only measured.
model.fit(X_train, y_train, X_val=X_test, y_val=y_test)
print(f"test R2 {model.score(X_test, y_test):.3f}")
print(f"the test loss is lowest at stage {model.validation_score_.argmin() + 1}")

figure = Figure(figsize=(10, 4), layout="constrained")
curves, bars = figure.add_subplot(121), figure.add_subplot(122)
stages = np.arange(1, model.n_estimators_ + 1)
curves.plot(stages, model.train_score_, label="training")
curves.plot(stages, model.validation_score_, label="test")
curves.set(xlabel="stage", ylabel="mean squared error")
curves.legend()
order = model.feature_importances_.argsort()
bars.barh(model.feature_names_in_[order], model.feature_importances_[order])
bars.set(xlabel="share of the gain")
figure.savefig("diabetes.png")
print("wrote diabetes.png")
