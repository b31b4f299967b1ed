"""Writes expected.json: what scikit-learn gives, for tests/suite/training/scikit_learn.rs.

Run it with the benchmark's interpreter: target/bench/env/bin/python generate.py
"""

import json
from collections import Counter
from itertools import product
from pathlib import Path

import numpy as np
import sklearn
from scipy.special import logsumexp
from sklearn.datasets import make_friedman1
from sklearn.ensemble import GradientBoostingClassifier, GradientBoostingRegressor
from sklearn.metrics import log_loss, mean_pinball_loss, mean_squared_error

# The name of the labels, and the loss.
TASKS = [
    ("real", "squared_error"),
    ("real", "absolute_error"),
    ("real", "huber"),
    ("real", "quantile"),
    ("binary", "log_loss"),
    ("multiclass", "log_loss"),
    ("binary", "exponential"),
]
GRID = [
    {},
    {"max_depth": 1, "learning_rate": 1.0},
    {"max_depth": 2, "learning_rate": 0.6, "alpha": 0.3},
    {"max_depth": 2, "init": "zero"},
    {"max_depth": 5, "min_samples_leaf": 9},
    {"max_depth": 4, "min_samples_leaf": 0.11},
    {"max_depth": None, "min_samples_split": 70},
    {"max_depth": 4, "min_samples_split": 0.45, "min_samples_leaf": 5},
    {"max_depth": None, "min_weight_fraction_leaf": 0.083},
    {"max_depth": None, "max_leaf_nodes": 5},
    {"max_depth": 3, "max_leaf_nodes": 7, "min_samples_leaf": 6},
    {"max_depth": 6, "min_impurity_decrease": 0.007},
    {"max_depth": None, "max_leaf_nodes": 6, "min_impurity_decrease": 0.004},
    {"max_depth": 4, "ccp_alpha": 0.006},
]
# Settings under which scikit-learn differs from itself.
UNSTEADY = [{"subsample": 0.5}, {"max_features": 3}, {"max_depth": 5}]
ROWS, STAGES, PROJECTIONS = 157, 5, 4


def make_table(seed):
    """Features are exact in float32. The third column has few values."""
    random = np.random.default_rng(seed)
    x = random.integers(-999, 999, (ROWS, 4)) / 4
    x[:, 2] = random.integers(6, size=ROWS)
    signal = x[:, 0] / 200 + np.sin(x[:, 1] / 70) + (x[:, 2] > 2) * x[:, 3] / 200
    noisy = signal + 0.6 * random.standard_t(4, ROWS)
    return {
        "x": x,
        "weight": random.uniform(0.2, 3, ROWS).round(5),
        "real": noisy.round(6),
        "binary": 1 * (noisy > 0.3),
        "multiclass": np.digitize(noisy, [-0.8, 0.5]),
    }


def refits(params, x, y, weight, count):
    """Fits that differ in seed, order of rows and signs of columns; each with its signs."""
    classifies = params["loss"] in ("log_loss", "exponential")
    kind = GradientBoostingClassifier if classifies else GradientBoostingRegressor
    random = np.random.default_rng(0)
    for seed in range(count):
        order = random.permutation(len(y))
        signs = random.choice([-1, 1], x.shape[1]) if seed > 1 else 1 - 2 * seed
        model = kind(**params, random_state=seed)
        yield model.fit(x[order] * signs, y[order], weight[order]), signs


def raw_scores(model, x):
    return getattr(model, "decision_function", model.predict)(x).reshape(len(x), -1)


def row_losses(loss, y, raw):
    if raw.shape[1] > 1:
        return logsumexp(raw, axis=1) - raw[np.arange(len(y)), y]
    margin = (2 * y - 1) * raw[:, 0]
    return np.exp(-margin) if loss == "exponential" else np.logaddexp(0, -margin)


def overshoots(model, x, y, weight):
    """Whether some leaf's step raises that leaf's loss, so that gboost shortens it."""
    if isinstance(model, GradientBoostingRegressor):
        return False
    for trees, after in zip(model.estimators_, model.staged_decision_function(x)):
        steps = model.learning_rate * np.stack([t.predict(x) for t in trees], axis=1)
        before = after.reshape(steps.shape) - steps
        for output, tree in enumerate(trees):
            moved = before + steps * (np.arange(len(trees)) == output)
            rise = row_losses(model.loss, y, moved) - row_losses(model.loss, y, before)
            if np.bincount(tree.apply(x), weight * rise).max() > 0:
                return True
    return False


def rounded(values):
    return [float(f"{value:.9g}") for value in values]


def steady_answer(params, x, y, weight):
    """The expected values, or the reason why there are none."""
    answers = []
    for model, signs in refits(params, x, y, weight, 12):
        raw = raw_scores(model, x * signs).ravel()
        answers.append((raw, model.train_score_, model.feature_importances_))
        if not all(np.allclose(a, b, 0, 1e-9) for a, b in zip(answers[0], answers[-1])):
            return "ties"
    if overshoots(model, x * signs, y, weight):
        return "shortened"
    if not model.feature_importances_.any():
        return "no split"
    # Sums of all scores with fixed signs: an error in any one score shows in full.
    places = np.arange(len(raw)) ** 2
    sums = [raw @ np.sign(np.cos(k * places)) for k in range(1, PROJECTIONS + 1)]
    return {
        "spread": rounded([np.ptp(raw)])[0],
        "sums": [round(total, 10) for total in sums],
        "train_score": rounded(model.train_score_),
        "importances": rounded(model.feature_importances_),
    }


def as_text(params):
    return " ".join(f"{name}={value}" for name, value in params.items())


def steady_cases(tables):
    for (labels, loss), weighted in product(TASKS, (False, True)):
        tally = Counter()
        for (index, table), setting in product(enumerate(tables), GRID):
            params = {"loss": loss, "n_estimators": STAGES} | setting
            if labels != "real":
                params.pop("alpha", None)
            # Without weights scikit-learn would interpolate its starting quantile.
            weight = table["weight"] if weighted else np.ones(ROWS)
            answer = steady_answer(params, table["x"], table[labels], weight)
            tally[answer if isinstance(answer, str) else "kept"] += 1
            if isinstance(answer, dict):
                case = {"table": index, "labels": labels, "weighted": weighted}
                yield case | {"params": as_text(params)} | answer
        kept = tally.pop("kept")
        kind = f"{loss} ({labels}, {'weighted' if weighted else 'unweighted'})"
        print(f"{kind}: kept {kept}, dropped {tally.total()} {dict(tally)}")


def test_loss(model, x, y):
    if isinstance(model, GradientBoostingClassifier):
        return log_loss(y, model.predict_proba(x))
    if model.loss in ("quantile", "absolute_error"):
        alpha = model.alpha if model.loss == "quantile" else 0.5
        return mean_pinball_loss(y, model.predict(x), alpha=alpha)
    return mean_squared_error(y, model.predict(x))


def unsteady_cases():
    x, real = make_friedman1(1200, noise=1, random_state=0)
    x = x.astype(np.float32)
    cuts = {"binary": [14.5], "multiclass": [12, 17]}
    for (labels, loss), setting in product(TASKS, UNSTEADY):
        y = np.digitize(real, cuts[labels]) if labels in cuts else real
        params = {"loss": loss, "n_estimators": 30} | setting
        fits = refits(params, x[:300], y[:300], np.ones(300), 30)
        losses = [test_loss(m, x[300:] * signs, y[300:]) for m, signs in fits]
        case = {"cuts": cuts.get(labels, []), "params": as_text(params)}
        yield case | {"range": rounded([min(losses), max(losses)])}


def main():
    tables = [make_table(seed) for seed in range(2)]
    parts = {
        "tables": [{k: v.ravel().tolist() for k, v in t.items()} for t in tables],
        "steady": list(steady_cases(tables)),
        "unsteady": list(unsteady_cases()),
    }
    text = f'{{"scikit-learn":"{sklearn.__version__}"'
    for name, items in parts.items():
        lines = ",\n".join(json.dumps(item, separators=(",", ":")) for item in items)
        text += f',\n"{name}":[\n{lines}]'
    Path(__file__).with_name("expected.json").write_text(text + "}\n")
    print(", ".join(f"{len(items)} {name}" for name, items in parts.items()))


if __name__ == "__main__":
    main()
