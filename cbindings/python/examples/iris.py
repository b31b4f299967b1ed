"""Classifies irises, and estimates the accuracy by 5-fold cross-validation."""

from sklearn.datasets import load_iris
from sklearn.model_selection import StratifiedKFold, cross_val_score

from gboost import GradientBoostingClassifier

iris = load_iris()
species = iris.target_names[iris.target]

model = GradientBoostingClassifier(n_estimators=50, max_depth=2)
folds = StratifiedKFold(5, shuffle=True, random_state=0)
accuracies = cross_val_score(model, iris.data, species, cv=folds)
print(f"accuracy {accuracies.mean():.3f} +/- {accuracies.std():.3f}")

flower = [[5.0, 3.4, 1.5, 0.2]]
guess = model.fit(iris.data, species).predict(flower)[0]
print(
    f"{flower[0]} is {guess}, with probability {model.predict_proba(flower).max():.3f}"
)
