"""Test loss beside LightGBM's on real tables, at equal settings, over several splits."""

from dataclasses import replace
from statistics import fmean

from . import tables
from .harness import Options, Report, Results, check
from .measure import LOSS_TOLERANCE, measure
from .trainers import Settings

TABLES = {
    "adult": "log_loss",
    "amazon_access": "log_loss",
    "flights_late": "log_loss",
    "king_county": "squared_error",
    "french_motor": "poisson",
    "belgian_motor": "poisson",
    "mq2008": "lambdarank",
}
LIBRARIES = ("gboost", "gboost-hist", "lightgbm")
ROWS_TO_TEST = 100_000


def run(options: Options) -> Results:
    report = Report(
        "Accuracy: mean test loss (Poisson: deviance; ranking: minus NDCG@10).",
        [
            "table        ",
            "loss         ",
            "splits",
            "gboost     ",
            "gboost hist",
            "LightGBM   ",
            "excess",
        ],
    )
    once = replace(options, repeats=1)
    results: Results = {}
    for name, loss in TABLES.items():
        if not options.wants(name) or not (table := tables.load(options, name)):
            continue
        settings = Settings(loss, threads=options.threads)
        # Small tables are noisier and cheaper, so they are split more often.
        splits = min(10, max(3, 5 * ROWS_TO_TEST // len(table.frame)))
        losses: dict[str, list[float]] = {}
        for split in range(splits):
            problem = table.split(options.seed + split)
            for library in LIBRARIES:
                if found := measure(library, problem, settings, once):
                    losses.setdefault(library, []).append(found.loss)
        means = {library: fmean(found) for library, found in losses.items()}
        cells = [f"{means[n]:.6g}" if n in means else "-" for n in LIBRARIES]
        results[name] = {"losses": losses}
        if "gboost" in means and "lightgbm" in means:
            excess = (means["gboost"] - means["lightgbm"]) / abs(means["lightgbm"])
            results[name]["excess"] = excess
            cells.append(f"{excess:+.2%}")
        report.row(name, loss, splits, *cells)
    excesses = [100 * row["excess"] for row in results.values() if "excess" in row]
    check("worst excess, %", max(excesses, default=None), high=100 * LOSS_TOLERANCE)
    return results
