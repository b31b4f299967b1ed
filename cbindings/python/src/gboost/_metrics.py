"""Python functions among the metrics of `scoring`."""

import inspect
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any

from ._library import Array, ParameterError

# scikit-learn's names for its metrics tell which way is better.
_DIRECTIONS = {"score": True, "loss": False, "error": False, "deviance": False}


@dataclass(frozen=True)
class Metric:
    """A function of (labels, predictions) for `scoring`, and which way is better.

    Predictions are values or probabilities. If the rows have weights, the function
    gets `sample_weight`. It gets `group`, `event` and `raw` if it has such parameters.
    """

    function: Callable[..., float]
    _: KW_ONLY
    greater_is_better: bool
    name: str | None = None

    def measure(self, y: Array, predicted: Array, **fields: Array | None) -> float:
        wanted = {"sample_weight", *inspect.signature(self.function).parameters}
        given = {k: v for k, v in fields.items() if k in wanted and v is not None}
        return float(self.function(y, predicted, **given))


Metrics = dict[str, Metric]
"""By the library's names for them, such as custom_loss@1."""


def _name(function: Any) -> str:
    function = getattr(function, "func", function)
    return str(getattr(function, "__name__", type(function).__name__))


def _as_metric(item: Any, decides: bool) -> Metric:
    if isinstance(item, Metric):
        return item
    direction = _DIRECTIONS.get(_name(item).rpartition("_")[2])
    if direction is None and decides:
        raise ParameterError(
            f"scoring cannot tell whether more of {_name(item)} is better: give "
            "gboost.Metric(function, greater_is_better=...), with a function of "
            "(labels, predictions)"
        )
    return Metric(item, greater_is_better=bool(direction))


def named_scoring(scoring: Any, first: int = 1) -> tuple[Any, Metrics]:
    """`scoring` with a name in place of each function, numbered from `first`."""
    is_list = isinstance(scoring, list | tuple)
    items, metrics = list(scoring) if is_list else [scoring], Metrics()
    for at, item in enumerate(items):
        if callable(item) or isinstance(item, Metric):
            metric = _as_metric(item, decides=at == 0)
            kind = "score" if metric.greater_is_better else "loss"
            items[at] = f"custom_{kind}@{first + len(metrics)}"
            metrics[items[at]] = metric
    return items if is_list else items[0], metrics


def display_names(metrics: Metrics) -> dict[str, str]:
    """The functions' own names, where those tell them apart."""
    names = {key: item.name or _name(item.function) for key, item in metrics.items()}
    every = list(names.values())
    return {key: name for key, name in names.items() if every.count(name) == 1}


def renamed(scores: dict[str, Any], names: dict[str, str]) -> dict[str, Any]:
    """A function that is called as one of the library's metrics must not hide it."""
    free = {key: name for key, name in names.items() if name not in scores}
    return {free.get(key, key): value for key, value in scores.items()}
