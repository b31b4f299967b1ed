"""Times one library on one problem, in a process of its own, and scores the result."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from .gboost import Array
from .harness import Options, best_seconds, isolated, peak_memory, seconds
from .problem import Problem, Rows
from .trainers import TRAINERS, Scorer, Settings, Trainer

LOSS_TOLERANCE = 0.01


@dataclass(frozen=True)
class Measurement:
    seconds: float
    loss: float
    megabytes: float
    """Peak resident memory beyond the caller's arrays."""

    def matches(self, reference: "Measurement") -> bool:
        """Whether its test loss is close enough for its time to count."""
        return self.loss <= reference.loss + LOSS_TOLERANCE * abs(reference.loss)

    def cells(self) -> tuple[str, str, str]:
        return f"{self.seconds:.4g}", f"{self.loss:.5g}", f"{self.megabytes:.0f}"


def _ndcg(rows: Rows, raw: Array) -> float:
    """Mean NDCG@10, with gain 2^label - 1, over queries that have a relevant row."""
    from sklearn.metrics import ndcg_score

    ends = np.cumsum(np.asarray(rows.group_sizes()))[:-1]
    queries = zip(np.split(2**rows.label - 1, ends), np.split(raw, ends))
    scores = [ndcg_score([g], [s], k=10) for g, s in queries if g.any() and len(g) > 1]
    return float(np.mean(scores))


def test_loss(settings: Settings, rows: Rows, raw: Array) -> float:
    """Lower is better: log loss, deviance, squared error and so on, or minus NDCG."""
    y, raw = rows.label, raw.astype(np.float64)
    match settings.loss:
        case "lambdarank":
            return -_ndcg(rows, raw)
        case "log_loss" if raw.ndim > 1:
            own = raw[np.arange(len(y)), y.astype(int)]
            losses = special.logsumexp(raw, axis=1) - own
        case "log_loss" | "exponential":
            losses = np.logaddexp(0, raw) - y * raw
        case "absolute_error":
            losses = np.abs(y - raw)
        case "quantile":
            losses = (y - raw) * (settings.alpha - (y < raw))
        case "poisson":
            losses = 2 * special.kl_div(y, np.exp(raw))
        case "gamma":
            losses = 2 * (raw - np.log(y) + y * np.exp(-raw) - 1)
        case "tweedie":
            losses = 4 * (np.sqrt(y) - np.exp(raw / 2)) ** 2 * np.exp(-raw / 2)
        case _:
            losses = (y - raw) ** 2
    return float(np.average(losses, weights=rows.weight))


def _measure_here(
    trainer: Trainer, problem: Problem, settings: Settings, repeats: int
) -> Measurement:
    trainer.enter()
    # A tiny fit first loads the library's code and starts its threads.
    few = problem.train.take(slice(500))
    trainer.fit(replace(problem, train=few, test=few), replace(settings, stages=1))
    fitted: list[Scorer] = []
    with peak_memory() as added:
        fastest = seconds(lambda: fitted.append(trainer.fit(problem, settings)))
        megabytes = added()
    if repeats > 1 and fastest < 2:
        again = best_seconds(lambda: trainer.fit(problem, settings), repeats - 1)
        fastest = min(fastest, again)
    loss = test_loss(settings, problem.test, fitted[0](problem.test))
    return Measurement(fastest, loss, megabytes)


def measure(
    library: str, problem: Problem, settings: Settings, options: Options
) -> Measurement | None:
    """The best of a few fits; None if the library is not chosen or lacks a feature."""
    trainer = TRAINERS[library]
    if not (options.uses(library) and trainer.takes(problem, settings)):
        return None
    if not trainer.available():
        print(f"skipped {library}: not installed")
        return None
    return isolated(_measure_here, trainer, problem, settings, options.repeats)
