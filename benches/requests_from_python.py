"""One request from Python, as a one-row frame and as a dict, beside LightGBM."""

import tempfile
import time
from collections.abc import Callable
from functools import partial
from importlib import import_module
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas

from .from_python import SETTINGS, install
from .harness import Options, Report, Results, check, times

LEVELS = [2, 5, 7, 9, 16, 40, 100, 300]
REQUESTS = 200


def make_table(seed: int, rows: int) -> tuple[Any, Any]:
    """Six columns of numbers and eight of text, with a few gaps."""
    random = np.random.default_rng(seed)
    frame = pandas.DataFrame(random.normal(size=(rows, 3))).add_prefix("amount")
    frame[["count0", "count1", "count2"]] = random.poisson(3, (rows, 3))
    signal = frame["amount0"] + 0.3 * frame["amount1"] * (frame["count0"] - 3)
    for column, count in enumerate(LEVELS):
        codes = random.integers(count, size=rows)
        signal += random.normal(0, 0.5, count)[codes]
        texts = pandas.Series(codes).map("level {}".format)
        frame[f"text{column}"] = texts.mask(random.random(rows) < 0.05)
    return frame, signal + random.logistic(size=rows) > 0


def cpu_seconds(predict: Callable[[Any], Any], requests: list[Any]) -> float:
    """For one request, over at least a tenth of a second."""
    started, count = time.process_time(), 0
    waiting = cycle(requests)
    while (spent := time.process_time() - started) < 0.1:
        for request in islice(waiting, 20):
            predict(request)
        count += 20
    return spent / count


def run(options: Options) -> Results:
    import lightgbm

    text, y = make_table(options.seed, options.rows(20_000))
    coded = text.astype({name: "category" for name in text if "text" in name})
    rows = range(min(REQUESTS, len(y)))
    requests = {
        "frame of categories": [coded.iloc[[row]] for row in rows],
        "frame of text": [text.iloc[[row]] for row in rows],
        "dict": text[:REQUESTS].to_dict("records"),
    }
    params: dict[str, Any] = SETTINGS | {"n_jobs": 1}
    peer = lightgbm.LGBMClassifier(num_leaves=64, verbose=-1, **params).fit(coded, y)
    with tempfile.TemporaryDirectory() as folder:
        install(Path(folder))
        ours = import_module("gboost").GradientBoostingClassifier(**params)
        callers = {
            "estimator": ours.fit(coded, y).predict_proba,
            "Model": partial(ours.model_.predict, output="probability"),
        }
        # LightGBM takes neither text nor a dict, and is quickest through its bare booster.
        booster = partial(peer.booster_.predict, num_threads=1)
        jobs = {"LightGBM": (booster, requests["frame of categories"])} | {
            f"{caller}, {form}": (predict, requests[form])
            for form in requests
            for caller, predict in callers.items()
        }
        rounds = [
            [cpu_seconds(*job) for job in jobs.values()] for _ in range(options.repeats)
        ]
    best = dict(zip(jobs, np.min(rounds, axis=0).tolist(), strict=True))
    report = Report(
        "One row from Python: 14 columns, 8 of them text; 100 trees of depth 6",
        ["request                       ", "CPU µs", "speed-up"],
    )
    for name, spent in best.items():
        report.row(name, f"{1e6 * spent:.3g}", times(best["LightGBM"] / spent))
    frames = [spent for name, spent in best.items() if "frame" in name]
    dicts = [spent for name, spent in best.items() if "dict" in name]
    check("a frame's speed-up, at worst", best["LightGBM"] / max(frames), low=10)
    check("a dict's time over a frame's, at worst", max(dicts) / min(frames), high=1)
    return best
