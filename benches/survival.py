"""Survival on three tables that scikit-survival ships: concordance and time."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from statistics import fmean

import numpy as np

from . import gboost
from .gboost import Array
from .harness import Options, Report, Results, best_seconds, check, isolated

TABLES = ("gbsg2", "whas500", "flchain")
STAGES, DEPTH, RATE = 100, 3, 0.1
FOLDS = 5
# Small tables are shuffled several times, to test at least this many rows in all.
TESTED_ROWS = 2_500


@dataclass(frozen=True)
class Cohort:
    x: Array
    time: Array
    event: Array

    def take(self, rows: Array) -> "Cohort":
        return Cohort(self.x[rows], self.time[rows], self.event[rows])


# A fit gives a function from features to risks.
Risk = Callable[[Array], Array]
Fit = Callable[[Cohort, int], Risk]


def load(name: str) -> Cohort:
    """As numbers with no gaps, and times above 0, which every library takes."""
    import pandas as pd
    from sksurv import datasets

    frame, outcome = getattr(datasets, f"load_{name}")()
    event, time = (outcome[field] for field in outcome.dtype.names)
    # FLChain's chapter is the cause of death, which gives the event away.
    frame = frame.drop(columns="chapter", errors="ignore")
    frame = pd.get_dummies(frame, drop_first=True).astype(float)
    x = frame.fillna(frame.median()).to_numpy()
    return Cohort(x, np.maximum(time, 0.5), event)


def fit_gboost(loss: str, train: Cohort, threads: int) -> Risk:
    model = gboost.Model.create(
        f"loss={loss} n_estimators={STAGES} max_depth={DEPTH} learning_rate={RATE}"
        f" n_jobs={threads}"
    ).fit(gboost.Data(train.x, label=train.time, event=train.event))
    sign = 1 if loss == "cox" else -1
    return lambda x: sign * model.predict(gboost.Data(x), gboost.RAW).ravel()


def fit_xgboost(loss: str, train: Cohort, threads: int) -> Risk:
    import xgboost

    if loss == "cox":
        labels = {"label": np.where(train.event, train.time, -train.time)}
    else:
        upper = np.where(train.event, train.time, np.inf)
        labels = {"label_lower_bound": train.time, "label_upper_bound": upper}
    settings = {"max_depth": DEPTH, "eta": RATE, "nthread": threads}
    model = xgboost.train(
        {"objective": f"survival:{loss}", **settings},
        xgboost.DMatrix(train.x, nthread=threads, **labels),
        STAGES,
    )
    sign = 1 if loss == "cox" else -1
    return lambda x: sign * model.inplace_predict(x, predict_type="margin")


def fit_scikit_survival(train: Cohort, _threads: int) -> Risk:
    from sksurv.ensemble import GradientBoostingSurvivalAnalysis
    from sksurv.util import Surv

    model = GradientBoostingSurvivalAnalysis(
        n_estimators=STAGES, max_depth=DEPTH, learning_rate=RATE, random_state=0
    )
    risk: Risk = model.fit(train.x, Surv.from_arrays(train.event, train.time)).predict
    return risk


FITS: dict[tuple[str, str], Fit] = {
    ("gboost", "cox"): partial(fit_gboost, "cox"),
    ("gboost", "aft"): partial(fit_gboost, "aft"),
    ("xgboost", "cox"): partial(fit_xgboost, "cox"),
    ("xgboost", "aft"): partial(fit_xgboost, "aft"),
    ("scikit-survival", "cox"): fit_scikit_survival,
}


def measure(table: str, fit: Fit, options: Options) -> dict[str, float]:
    """Over all folds, the mean test concordance and the median seconds of a fit."""
    from sklearn.model_selection import RepeatedStratifiedKFold
    from sksurv.metrics import concordance_index_censored

    cohort = load(table)
    shuffles = -(-TESTED_ROWS // len(cohort.time))
    folds = RepeatedStratifiedKFold(
        n_splits=FOLDS, n_repeats=shuffles, random_state=options.seed
    )
    scores, times = [], []
    for rows in folds.split(cohort.x, cohort.event):
        train, test = map(cohort.take, rows)
        fitted: list[Risk] = []

        def once(train: Cohort = train, fitted: list[Risk] = fitted) -> None:
            fitted.append(fit(train, options.threads))

        times.append(best_seconds(once, options.repeats, budget=0.2))
        risk = fitted[0](test.x)
        scores.append(concordance_index_censored(test.event, test.time, risk)[0])
    return {"concordance": fmean(scores), "seconds": float(np.median(times))}


def run(options: Options) -> Results:
    title = f"Survival: {STAGES} stages of depth {DEPTH} at rate {RATE}"
    headings = ["table  ", "library        ", "loss", "concordance", "seconds"]
    report = Report(title, headings)
    results: Results = {}
    leads: dict[str, list[float]] = {"cox": [], "aft": []}
    speeds: dict[str, list[float]] = {"cox": [], "aft": []}
    for table in filter(options.wants, TABLES):
        found = {}
        for (library, loss), fit in FITS.items():
            if options.uses(library):
                one = found[library, loss] = isolated(measure, table, fit, options)
                cells = f"{one['concordance']:.4f}", f"{one['seconds']:.4g}"
                report.row(table, library, loss, *cells)
        results[table] = {" ".join(key): one for key, one in found.items()}
        peers = [one for (library, _), one in found.items() if library != "gboost"]
        for loss in leads if peers and options.uses("gboost") else ():
            ours = found["gboost", loss]
            best = max(peer["concordance"] for peer in peers)
            leads[loss].append(1000 * (ours["concordance"] - best))
            speeds[loss].append(min(p["seconds"] for p in peers) / ours["seconds"])
    for loss, lead in leads.items():
        claim = f"{loss}, worst lead over the best peer, in thousandths of concordance"
        check(claim, min(lead, default=None), low=-5)
        claim = f"{loss}, worst speed against the fastest peer"
        check(claim, min(speeds[loss], default=None), low=3)
    return results
