"""The grid search of cbindings/c/search.c beside scikit-learn's GridSearchCV.

The C program runs the whole grid. scikit-learn would take far longer, so it
runs a sample of the candidates, and its time is scaled up by their share of the stages.
"""

import os
import re
import subprocess
from pathlib import Path
from typing import Any

import numpy as np

from . import gboost
from .harness import ROOT, Options, Report, Results, check, seconds

ROWS = 6000
GRID: dict[str, list[Any]] = {
    "n_estimators": list(range(20, 81, 10)),
    "max_depth": list(range(3, 14, 2)),
    "learning_rate": [0.1, 0.5, 1.0],
    "subsample": [0.6, 0.7, 0.75, 0.8, 0.85, 0.9],
}
SAMPLE = len(GRID["max_depth"])


def _run_example(options: Options, rows: int) -> tuple[float, float]:
    """The seconds and the best score that the example prints."""
    library = Path(gboost.library()._name).resolve()
    program = options.out / "search"
    source, include = ROOT / "cbindings/c/search.c", ROOT / "include"
    compiler = os.environ.get("CC", "cc")
    command = [compiler, "-O2", f"-I{include}", str(source), str(library), "-lm"]
    subprocess.run([*command, "-o", str(program)], check=True)
    # Preloading finds the library whatever its file is called.
    env = os.environ | {"LD_PRELOAD": str(library)}
    arguments = [str(program), str(rows), str(options.threads)]
    text = subprocess.check_output(arguments, text=True, env=env)
    figures = dict(re.findall(r"^(.+): (.+)$", text, re.MULTILINE))
    return float(figures["seconds"]), float(figures["macro precision"])


def _sample(seed: int) -> list[dict[str, list[Any]]]:
    """A Latin hypercube: the values of each parameter are used equally often."""
    random = np.random.default_rng(seed)
    drawn = {
        name: random.permutation(np.resize(random.permutation(len(values)), SAMPLE))
        for name, values in GRID.items()
    }
    return [
        {name: [GRID[name][drawn[name][i]]] for name in GRID} for i in range(SAMPLE)
    ]


def _time_scikit_learn(options: Options, rows: int) -> tuple[float, float]:
    """The seconds of the sample, and the estimate for the whole grid."""
    from joblib.externals.loky import get_reusable_executor
    from sklearn.datasets import make_hastie_10_2
    from sklearn.ensemble import GradientBoostingClassifier
    from sklearn.model_selection import GridSearchCV

    x, y = make_hastie_10_2(rows, random_state=options.seed)

    def search(grid: Any) -> None:
        model = GradientBoostingClassifier(random_state=0)
        settings = {"scoring": "precision_macro", "n_jobs": options.threads}
        GridSearchCV(model, grid, cv=5, refit=False, **settings).fit(x, y)

    # Starting its worker processes is a cost that must not be scaled up.
    search({"n_estimators": [1, 2]})
    sample = _sample(options.seed)
    spent = seconds(lambda: search(sample))
    # Idle workers would keep this process from ending for five minutes.
    get_reusable_executor(reuse=True).shutdown()
    candidates = np.prod([len(values) for values in GRID.values()])
    stages = candidates * np.mean(GRID["n_estimators"])
    return spent, float(spent * stages / sum(c["n_estimators"][0] for c in sample))


def run(options: Options) -> Results:
    rows = options.rows(ROWS)
    title = (
        f"Grid search: 756 candidates, 5 folds, {rows} rows, {options.threads} threads"
    )
    report = Report(title, ["library     ", "seconds", "how"])
    ours, score = _run_example(options, rows)
    report.row(
        "gboost", f"{ours:.1f}", f"the whole grid and a refit; best score {score}"
    )
    results = {"gboost_seconds": ours, "best_score": score}
    if options.uses("scikit-learn"):
        sampled, whole = _time_scikit_learn(options, rows)
        how = f"estimated from {SAMPLE} candidates that took {sampled:.1f} s"
        report.row("scikit-learn", f"{whole:.0f}", how)
        check("times as fast as GridSearchCV", whole / ours, low=40)
        results |= {"sample_seconds": sampled, "scikit_learn_seconds": whole}
    return results
