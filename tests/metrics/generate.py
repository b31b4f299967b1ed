"""Writes expected.json: scikit-learn's metrics for small seeded arrays.

Run it with the benchmark's interpreter: target/bench/env/bin/python generate.py
"""

import json
import warnings
from itertools import product
from pathlib import Path

import numpy as np
import sklearn
from sklearn import metrics as m

ROWS = 24
AVERAGES = ("micro", "macro", "weighted")
CLASS_SCORES = {
    "precision": m.precision_score,
    "recall": m.recall_score,
    "f1": m.f1_score,
}


def lorenz_gini(y, scores, w):
    """From the area under the Lorenz curve, which is straight across tied scores."""
    w = np.ones(len(y)) if w is None else w
    _, tie = np.unique(scores, return_inverse=True)
    x, height = (np.r_[0, np.bincount(tie, v).cumsum()] / v.sum() for v in (w, w * y))
    return 1 - 2 * m.auc(x, height)


def regression(random, w, constant):
    y = np.full(ROWS, 2.5) if constant else random.gamma(2, size=ROWS).round(2) + 0.01
    p = (y * random.lognormal(0, 0.4, ROWS)).round(2) + 0.01
    args = {"y_true": y, "y_pred": p, "sample_weight": w}
    expected = {
        "mse": m.mean_squared_error(**args),
        "rmse": m.root_mean_squared_error(**args),
        "mae": m.mean_absolute_error(**args),
        "neg_mean_absolute_error": -m.mean_absolute_error(**args),
        "r2": m.r2_score(**args),
        "default": m.r2_score(**args),
        "quantile@0.25": m.mean_pinball_loss(**args, alpha=0.25),
        "poisson": m.mean_poisson_deviance(**args),
        "gamma": m.mean_gamma_deviance(**args),
        "tweedie@1.3": m.mean_tweedie_deviance(**args, power=1.3),
        "neg_mean_absolute_percentage_error": -m.mean_absolute_percentage_error(**args),
        "median_absolute_error": m.median_absolute_error(**args),
    }
    if not constant:
        expected["gini"] = lorenz_gini(y, p, w) / lorenz_gini(y, y, w)
    return {"labels": y, "predicted": p, "expected": expected}


def class_scores(y, guess, w, averages):
    args = {"y_true": y, "y_pred": guess, "sample_weight": w}
    expected = {"accuracy": m.accuracy_score(**args)}
    if y.ndim == 1:
        expected["balanced_accuracy"] = m.balanced_accuracy_score(**args)
        expected["matthews_corrcoef"] = m.matthews_corrcoef(**args)
    for (name, score), average in product(CLASS_SCORES.items(), averages):
        key = f"{name}_{average}".removesuffix("_binary")
        expected[key] = score(**args, average=average, zero_division=0)
    return expected


def labels(random, w, true, guessed):
    y, guess = random.choice(true, ROWS), random.choice(guessed, ROWS)
    binary = ("binary",) if len({*true, *guessed}) <= 2 else ()
    expected = class_scores(y, guess, w, AVERAGES + binary)
    expected["confusion_matrix"] = m.confusion_matrix(y, guess, sample_weight=w)
    case = {"labels": y, "predicted": guess, "expected": expected}
    if w is None and expected["accuracy"] > 0:
        case["report"] = m.classification_report(y, guess, zero_division=0)
    return case


def binary_scores(random, w, decimals):
    y = random.choice([-1, 1], ROWS)
    p = np.clip(0.5 + 0.15 * y + random.normal(0, 0.3, ROWS), 0, 1).round(decimals)
    fpr, tpr, cuts = m.roc_curve(y, p, sample_weight=w, drop_intermediate=False)
    precision, recall, _ = m.precision_recall_curve(y, p, sample_weight=w)
    expected = {
        "roc_auc": m.roc_auc_score(y, p, sample_weight=w),
        "gini": 2 * m.roc_auc_score(y, p, sample_weight=w) - 1,
        "average_precision": m.average_precision_score(y, p, sample_weight=w),
        "neg_brier_score": -m.brier_score_loss(y, p, sample_weight=w),
        "precision_recall_curve": np.column_stack(
            [precision[::-1], recall[::-1], np.minimum(cuts, 1e308)]
        ),
        "log_loss": m.log_loss(y, p, sample_weight=w),
        # JSON has no infinity, so the first threshold is written as 1e308.
        "roc_curve": np.column_stack([fpr, tpr, np.minimum(cuts, 1e308)]),
    }
    return {"labels": y, "predicted": p, "expected": expected}


def probabilities(random, w, present):
    """Eighths, so that scores tie. Only the classes in `present` have rows."""
    classes = np.array([2, 3, 5, 7])
    y = random.permutation(np.resize(present, ROWS))
    p = random.multinomial(8, [0.25] * 4, ROWS) / 8
    guess = classes[p.argmax(axis=1)]
    expected = class_scores(y, guess, w, AVERAGES)
    expected["default"] = expected["accuracy"]
    expected["log_loss"] = m.log_loss(y, p, sample_weight=w, labels=classes)
    expected["confusion_matrix"] = m.confusion_matrix(
        y, guess, sample_weight=w, labels=classes
    )
    expected["brier_score"] = m.brier_score_loss(y, p, sample_weight=w, labels=classes)
    columns = np.isin(classes, present)
    for name, average in {
        "roc_auc_ovr": "macro",
        "roc_auc_ovr_weighted": "weighted",
    }.items():
        # scikit-learn's multiclass form has no value for a class without rows.
        truth, scores = y[:, None] == classes[columns], p[:, columns]
        if columns.all():
            truth, scores = y, p
        expected[name] = m.roc_auc_score(
            truth, scores, sample_weight=w, multi_class="ovr", average=average
        )
        expected[f"average_precision_{average}"] = m.average_precision_score(
            truth, scores, sample_weight=w, average=average
        )
    return {"labels": y, "predicted": p, "classes": classes, "expected": expected}


def ranking(random, w, decimals):
    """Four queries of six rows, interleaved; the first has no relevant row."""
    y, p = random.integers(4, size=(4, 6)), random.normal(size=(4, 6)).round(decimals)
    y[0] = 0
    by_query = None if w is None else np.array([0.5, 2, 1, 3])
    names = {"ndcg": None, "ndcg@1": 1, "ndcg@3": 3, "ndcg@10": 10}
    expected = {
        n: m.ndcg_score(y, p, k=k, sample_weight=by_query) for n, k in names.items()
    }
    precisions = [m.average_precision_score(a > 0, b) for a, b in zip(y, p)]
    expected["map"] = expected["map@10"] = np.average(precisions, weights=by_query)
    return {
        "labels": y.T,
        "predicted": p.T,
        "groups": np.tile([9, -2, 4, 1e6], 6),
        "weights": None if w is None else np.tile(by_query, 6),
        "expected": expected,
    }


def targets(random, w):
    y = random.gamma(2, size=(ROWS, 3)).round(2) * [1, 100, 1] + 0.01
    p = (y * random.lognormal(0, 0.4, y.shape)).round(2) + 0.01
    args = {"y_true": y, "y_pred": p, "sample_weight": w}
    expected = {
        "mse": m.mean_squared_error(**args),
        "rmse": m.root_mean_squared_error(**args),
        "mae": m.mean_absolute_error(**args),
        "r2": m.r2_score(**args),
        "default": m.r2_score(**args),
        "quantile@0.25": m.mean_pinball_loss(**args, alpha=0.25),
        "mape": m.mean_absolute_percentage_error(**args),
        "median_absolute_error": m.median_absolute_error(**args),
    }
    return {"labels": y, "targets": 3, "predicted": p, "expected": expected}


def multi_label(random, w, shares):
    """Each label is 1 on about its share of the rows."""
    y = (random.random((ROWS, len(shares))) < shares).astype(int)
    p = np.clip(0.3 + 0.3 * y + random.normal(0, 0.25, y.shape), 0, 1).round(1)
    guess = (p > 0.5).astype(int)
    args = {"y_true": y, "sample_weight": w}
    expected = class_scores(y, guess, w, (*AVERAGES, "samples"))
    expected["hamming_loss"] = m.hamming_loss(y_pred=guess, **args)
    expected["confusion_matrix"] = m.multilabel_confusion_matrix(y_pred=guess, **args)
    pairs = zip(y.T, p.T)
    losses = [m.log_loss(*pair, sample_weight=w, labels=[0, 1]) for pair in pairs]
    expected["log_loss"] = np.mean(losses)
    briers = [m.brier_score_loss(*pair, sample_weight=w) for pair in zip(y.T, p.T)]
    expected["brier_score"] = np.mean(briers)
    if min(shares) > 0:
        expected["average_precision"] = m.average_precision_score(y_score=p, **args)
        expected["roc_auc"] = m.roc_auc_score(y_score=p, **args)
        weighted = m.roc_auc_score(y_score=p, average="weighted", **args)
        expected["roc_auc_ovr_weighted"] = weighted
    case = {"labels": y, "targets": len(shares), "predicted": p, "expected": expected}
    if w is None:
        case["report"] = m.classification_report(y, guess, zero_division=0)
    return case


KINDS = [
    (regression, False),
    (regression, True),
    (labels, [0, 1], [0, 1]),
    (labels, [0, 1], [0]),
    (labels, [1], [1]),
    (labels, [0], [0]),
    (labels, [-3, 0, 4, 10], [-3, 0, 4, 10]),
    (labels, [1, 2, 3], [2, 3, 4]),
    (binary_scores, 1),
    (binary_scores, 4),
    (probabilities, [2, 3, 5, 7]),
    (probabilities, [2, 7]),
    (ranking, 0),
    (ranking, 3),
    (targets,),
    (multi_label, [0.3, 0.6]),
    (multi_label, [0.5, 0, 0.2, 0.3]),
]


def main():
    warnings.simplefilter("ignore")
    random = np.random.default_rng(0)
    lines = []
    for (kind, *arguments), weighted in product(KINDS, (False, True)):
        w = random.choice([0, 0.1, 0.7, 1, 2.5, 30], ROWS) if weighted else None
        case = {"name": f"{kind.__name__} {arguments}", "weights": w} | kind(
            random, w, *arguments
        )
        case["expected"] = {
            name: np.ravel(value) for name, value in case["expected"].items()
        }
        lines.append(
            json.dumps(case, default=lambda a: a.ravel().tolist(), allow_nan=False)
        )
    Path(__file__).with_name("expected.json").write_text(
        "[\n" + ",\n".join(lines) + "\n]\n"
    )
    print(f"wrote {len(lines)} cases from scikit-learn {sklearn.__version__}")


if __name__ == "__main__":
    main()
