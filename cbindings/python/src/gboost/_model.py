"""Fitting, scoring, explaining and searching with a model of the C interface."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from ._columns import DTYPES
from ._data import Data, as_data
from ._evaluation import Evaluation
from ._features import feature_names, is_pandas, is_request, read_features
from ._fields import as_doubles, fold_numbers
from ._hooks import Progress, clone, hooked, report_search
from ._library import (
    NULL,
    Array,
    DataError,
    ParameterError,
    Pointer,
    Slot,
    c_text,
    call,
    construct,
    doubles,
    ffi,
    lib,
    read_numbers,
    read_text,
)
from ._metrics import display_names, named_scoring, renamed
from ._model_state import Feature, ModelState, not_negative
from ._notebook import Report, is_notebook, progress_bar
from ._params import to_text, value_text
from ._ranks import as_communicator, connected, together
from ._request import RequestScorer
from ._results import Results, read_results
from ._shap import explanation

Output = Literal[
    "value", "probability", "raw", "leaf", "shap", "shap_interaction", "survival"
]

_OUTPUTS = {
    "value": lib.GB_OUTPUT_VALUE,
    "probability": lib.GB_OUTPUT_PROBABILITY,
    "raw": lib.GB_OUTPUT_RAW,
    "leaf": lib.GB_OUTPUT_LEAF,
    "shap": lib.GB_OUTPUT_SHAP,
    "shap_interaction": lib.GB_OUTPUT_SHAP_INTERACTION,
    "survival": lib.GB_OUTPUT_SURVIVAL,
}


def _kind(output: str) -> int:
    if output not in _OUTPUTS:
        raise ParameterError(f"output is {output!r}: expected {', '.join(_OUTPUTS)}")
    return int(_OUTPUTS[output])


def _width(model: Pointer, kind: int, stages: int = 0) -> int:
    width = ffi.new("size_t *")
    call(lib.gb_output_width, model, kind, not_negative(stages, "stages"), width)
    return int(width[0])


def _is_plain_row(X: Any) -> bool:
    return (
        type(X) is np.ndarray
        and X.ndim == 2
        and len(X) == 1
        and X.flags.c_contiguous
        and X.dtype in DTYPES
    )


def _flat_if_single(out: Array, output: Output) -> Array:
    return out[..., 0] if output in ("value", "raw") and out.shape[-1] == 1 else out


def _renaming(
    watch: Callable[[Progress], Any] | None, names: dict[str, str]
) -> Callable[[Progress], Any] | None:
    if watch is None or not names:
        return watch
    return lambda state: watch(state._replace(scores=renamed(state.scores, names)))


class Model(ModelState):
    """Parameters and, once fitted, trees.

    Parameters are keywords, a parameter string, or both. `loss` and the metrics of
    `scoring` may be functions.
    Wherever `data` is taken, it is a Data or anything that Data takes as X.
    """

    _scorer: RequestScorer | None = None

    def _row_scorer(self, handle: Pointer) -> RequestScorer:
        if (scorer := self._scorer) is None or scorer.model is not handle:
            self._scorer = scorer = RequestScorer(handle)
        return scorer

    def _predict_request(
        self, X: Any, output: Output, offset: ArrayLike | None
    ) -> Array | None:
        out = self._row_scorer(self._handle).predict(X, _kind(output), offset)
        return None if out is None else _flat_if_single(out, output)

    def fit(
        self,
        data: Any,
        y: ArrayLike | None = None,
        *,
        valid: Data | None = None,
        progress: Callable[[Progress], Any] | None = None,
        comm: Any = None,
    ) -> Self:
        """If `progress` returns true, the fit stops there. A failure changes nothing.

        With `comm`, an mpi4py communicator or any Communicator, every rank makes this
        call on its own rows.
        """
        comm = as_communicator(comm)
        with together(comm):
            train = as_data(data, y)
            if train._has_text_labels and self.task != "classification":
                raise DataError("the labels are classes: set loss='log_loss'")
            if not isinstance(valid, Data | None):
                raise TypeError("valid must be a Data, as in Data(X_val, y_val)")
            verbose = self.param("verbose") if is_notebook() else 0
        # A notebook has no terminal on which the library could draw its bar.
        with progress_bar(progress) if verbose else nullcontext(progress) as watch:
            names = display_names(self._metrics or {})
            handle = hooked(
                self._handle, self._loss, _renaming(watch, names), self._metrics
            )
            if verbose:
                call(lib.gb_set_params, handle, b"verbose=0")
            if comm is not None:
                handle = connected(handle, comm)
            held_out = NULL if valid is None else valid._handle
            call(lib.gb_fit_data, handle, train._handle, held_out)
        if verbose:
            call(lib.gb_set_params, handle, c_text(f"verbose={verbose}"))
        self._handle, self._score_names = clone(handle), names
        return self

    def width(self, output: Output = "value", stages: int = 0) -> int:
        """The number of outputs for each row."""
        return _width(self._handle, _kind(output), stages)

    def predict(
        self,
        data: Any,
        output: Output = "value",
        *,
        stages: int = 0,
        offset: ArrayLike | None = None,
    ) -> Array:
        """Rows x width from the first `stages` stages; 0 is all.

        Values and raw scores of which a row has one come as a flat array. Survival
        curves have a column for each of get("survival_times").
        """
        handle, kind, names = self._handle, _kind(output), None
        if type(data) is not np.ndarray:
            if not stages and is_request(data):
                answer = self._predict_request(data, output, offset)
                if answer is not None:
                    return answer
            if is_pandas(data) and not self._has_codes():
                # Spares a frame with numbered columns from being read column by column.
                names, data = feature_names(data), read_features(data)
        if stages:
            width = _width(handle, kind, stages)
        else:
            width = self._row_scorer(handle).width(kind)
        if offset is None and not stages and not names and _is_plain_row(data):
            out = np.empty((1, width))
            row = (ffi.from_buffer(data), DTYPES[data.dtype], data.shape[1])
            call(lib.gb_predict_row, handle, *row, NULL, kind, doubles(out), width)
        else:
            data = as_data(data, offset=offset, names=names)
            out = np.empty((len(data), width))
            question = (data._handle, kind, not_negative(stages, "stages"))
            call(lib.gb_predict_data, hooked(handle), *question, doubles(out), out.size)
        return _flat_if_single(out, output)

    def predict_staged(
        self, data: Any, output: Output = "value", *, offset: ArrayLike | None = None
    ) -> Array:
        """What predict gives after each stage, stacked along a first axis."""
        data, kind = as_data(data, offset=offset), _kind(output)
        handle = hooked(self._handle)
        out = np.empty((self.n_stages, len(data), _width(handle, kind)))
        call(lib.gb_predict_staged, handle, data._handle, kind, doubles(out), out.size)
        return _flat_if_single(out, output)

    def score(self, data: Data, metric: str | None = None) -> float:
        """By default accuracy for a classifier, NDCG for a ranker, and so on: see gb_score."""
        out, data = ffi.new("double *"), as_data(data)
        call(lib.gb_score, hooked(self._handle), data._handle, c_text(metric), out)
        return float(out[0])

    def score_staged(self, data: Data, metric: str | None = None) -> Array:
        out, data = np.empty(self.n_stages), as_data(data)
        question = (data._handle, c_text(metric))
        call(
            lib.gb_score_staged, hooked(self._handle), *question, doubles(out), out.size
        )
        return out

    def evaluate(self, data: Data, *, stages: int = 0) -> Evaluation:
        """Predicts once, for any number of metrics."""
        data = as_data(data)
        question = (hooked(self._handle), data._handle, not_negative(stages, "stages"))
        handle = construct("gb_evaluation **", lib.gb_evaluate, *question)
        return Evaluation._own(handle, data._has_several_targets)

    def report(self, data: Any = None, **options: Any) -> Report:
        """A page on the model and, given labelled rows, on how well it predicts them."""
        data = None if data is None else as_data(data)
        question = (NULL if data is None else data._handle, c_text(to_text(options)))
        return Report(read_text(lib.gb_report, hooked(self._handle), *question))

    def shap_explanation(self, X: Any, *, offset: ArrayLike | None = None) -> Any:
        """A shap.Explanation of the raw scores. X is a table or an array, not a Data."""
        if isinstance(X, Data):
            raise TypeError("the plots need X's cells: give the table, not a Data")
        return explanation(self, X, self.predict(X, "shap", offset=offset))

    def dependence_grid(
        self, data: Any, features: Sequence[Feature], resolution: int = 100
    ) -> Array:
        """Points x features, spanning the data, for partial_dependence."""
        data, positions = as_data(data), [self._position(x) for x in features]
        question = (positions, len(positions), not_negative(resolution, "resolution"))
        grid = read_numbers(
            lib.gb_dependence_grid, self._handle, data._handle, *question
        )
        return grid.reshape(-1, len(positions))

    def partial_dependence(
        self,
        data: Any,
        features: Sequence[Feature],
        points: ArrayLike,
        output: Output = "raw",
    ) -> Array:
        """The mean output over the rows, with `features` held at each point.

        With `data` None, the mean is over each tree's training weight, which is faster.
        """
        data = None if data is None else as_data(data)
        positions, kind = [self._position(x) for x in features], _kind(output)
        held = as_doubles(points, "points", 2)
        if held.size != len(held) * len(positions):
            raise ParameterError("points must have a column for each of the features")
        out = np.empty((len(held), _width(self._handle, kind)))
        call(
            lib.gb_partial_dependence,
            hooked(self._handle),
            NULL if data is None else data._handle,
            *(positions, len(positions), doubles(held), len(held), kind),
            *(doubles(out), out.size),
        )
        return _flat_if_single(out, output)

    def permutation_importance(
        self, data: Data, metric: str | None = None, *, repeats: int = 5, seed: int = 0
    ) -> Array:
        """Features x repeats: how much worse the metric is with that one shuffled."""
        out, data = (
            np.empty((self.n_features, not_negative(repeats, "repeats"))),
            as_data(data),
        )
        call(
            lib.gb_permutation_importance,
            hooked(self._handle),
            *(data._handle, c_text(metric), repeats, not_negative(seed, "seed")),
            *(doubles(out), out.size),
        )
        return out

    def _for_search(self, options: dict[str, Any]) -> tuple[Pointer, dict[str, str]]:
        """A handle with callbacks, and the names of functions, which leave `options`."""
        metrics = dict(self._metrics or {})
        if "scoring" in options:
            options["scoring"], more = named_scoring(
                options["scoring"], len(metrics) + 1
            )
            metrics |= more
        return hooked(self._handle, self._loss, None, metrics), display_names(metrics)

    def cross_validate(
        self, data: Data, *, folds: ArrayLike | None = None, **options: Any
    ) -> Results:
        """Options are those of Data.split, and `scoring`. The model does not change."""
        data, (handle, names) = as_data(data), self._for_search(options)
        question = (data._handle, c_text(to_text(options)), *fold_numbers(folds))
        results = construct("gb_results **", lib.gb_cross_validate, handle, *question)
        return read_results(results, len(data), names, None)

    def search(
        self,
        data: Data,
        grid: str | Mapping[str, Any] | Sequence[Mapping[str, Any]],
        *,
        folds: ArrayLike | None = None,
        refit: bool = True,
        progress: Callable[[int, int], Any] | None = None,
        **options: Any,
    ) -> Results:
        """Cross-validates each candidate of a grid, or `n_iter` random ones.

        `progress` gets the number of scores done and due, and returns true to stop.
        """
        data, best = as_data(data), Slot("gb_model **")
        searcher, names = self._for_search(options)
        handle = construct(
            "gb_results **",
            lib.gb_search,
            searcher,
            data._handle,
            c_text(grid if isinstance(grid, str) else value_text(grid, "grid")),
            c_text(to_text(options)),
            *fold_numbers(folds),
            NULL if progress is None else report_search,
            ffi.new_handle(progress),
            best.out if refit else NULL,
        )
        model = self._own(best.handle()) if refit else None
        results = read_results(handle, len(data), names, model)
        if model is not None:
            model._loss, model._metrics = self._loss, self._metrics
            model._score_names = display_names(self._metrics or {})
            model._changes = (*self._changes, to_text(results.best_params))
        return results
