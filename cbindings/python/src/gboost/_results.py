"""The scores of a search or a cross-validation."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ._library import Array, Pointer, c_text, lib, read_list, read_numbers, read_text
from ._params import from_typed

if TYPE_CHECKING:
    from ._model import Model


@dataclass(frozen=True, eq=False, repr=False)
class Results:
    """Lists and arrays have an entry for each candidate. A fold that failed is NaN.

    The fields from `predictions` on are those of a cross-validation, and otherwise None.
    """

    metric: str
    params: list[dict[str, Any]]
    errors: list[str]
    test_scores: Array
    train_scores: Array
    mean_test_score: Array
    std_test_score: Array
    mean_train_score: Array
    std_train_score: Array
    rank_test_score: Array
    best_index: int
    best_score: float
    best_params: dict[str, Any]
    best_model: Model | None
    table: str
    predictions: Array | None
    """Each row's value under the fit that left it out, or NaN if none did."""
    probabilities: Array | None
    classes: Array | None
    mean_test_score_by_stage: Array | None
    best_n_estimators: int | None

    def __repr__(self) -> str:
        return self.table


def read_results(
    handle: Pointer, rows: int, names: dict[str, str], best_model: Model | None
) -> Results:
    def numbers(name: str) -> Array:
        return read_numbers(lib.gb_results_get, handle, c_text(name))

    def text(name: str, candidate: int = 0) -> str:
        return read_text(lib.gb_results_text, handle, c_text(name), candidate)

    def if_any(name: str) -> Array | None:
        return found if (found := numbers(name)).size else None

    def by_row(name: str) -> Array | None:
        found = if_any(name)
        return found if found is None or found.size == rows else found.reshape(rows, -1)

    stages, metric = if_any("best_n_estimators"), text("metric")
    candidates = range(int(numbers("n_candidates")[0]))
    params = [
        from_typed(read_list(lib.gb_results_text, handle, b"param_values", index))
        for index in candidates
    ]
    best = int(numbers("best_index")[0])
    return Results(
        metric=names.get(metric, metric),
        params=params,
        errors=[text("error", index) for index in candidates],
        test_scores=numbers("test_scores").reshape(len(candidates), -1),
        train_scores=numbers("train_scores").reshape(len(candidates), -1),
        mean_test_score=numbers("mean_test_score"),
        std_test_score=numbers("std_test_score"),
        mean_train_score=numbers("mean_train_score"),
        std_train_score=numbers("std_train_score"),
        rank_test_score=numbers("rank_test_score").astype(int),
        best_index=best,
        best_score=float(numbers("best_score")[0]),
        best_params=dict(params[best]),
        best_model=best_model,
        table=text("table"),
        predictions=by_row("predictions"),
        probabilities=by_row("probabilities"),
        classes=if_any("classes"),
        mean_test_score_by_stage=if_any("mean_test_score_by_stage"),
        best_n_estimators=None if stages is None else int(stages[0]),
    )
