"""The callbacks of a call: Ctrl-C, progress, and custom losses and metrics."""

import threading
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ._library import (
    NULL,
    Array,
    ParameterError,
    Pointer,
    call,
    callback,
    construct,
    ffi,
    lib,
)
from ._metrics import Metrics


class Progress(NamedTuple):
    """The state of a fit after a stage. A loss that was not measured is NaN."""

    stage: int
    stages: int
    train_loss: float
    validation_loss: float
    oob_improvement: float
    scores: dict[str, float]
    """Each metric of `scoring`, on the validation rows."""


Loss = Callable[[Array, Array], Sequence[ArrayLike]]
"""From labels and raw scores to (gradient, hessian) or (gradient, hessian, loss).

Each is flat if a row has one number, and otherwise rows x targets or rows x outputs.
"""


@callback("gb_cancel_fn", 1)
def _run_signal_handlers(user: Pointer) -> int:
    # Python runs pending handlers on entering any function; Ctrl-C's raises.
    return 0


@callback("gb_progress_fn", lib.GB_CANCEL)
def _report_stage(state: Pointer, user: Pointer) -> int:
    scores = {
        ffi.string(state.score_names[at]).decode(): state.scores[at]
        for at in range(state.n_scores)
    }
    losses = state.train_loss, state.validation_loss, state.oob_improvement
    progress = Progress(state.stage, state.stages, *losses, scores)
    return int(lib.GB_STOP if ffi.from_handle(user)(progress) else lib.GB_CONTINUE)


@callback("gb_search_fn", lib.GB_CANCEL)
def report_search(done: int, total: int, user: Pointer) -> int:
    return int(lib.GB_STOP if ffi.from_handle(user)(done, total) else lib.GB_CONTINUE)


def _rows(pointer: Pointer, rows: int, width: int) -> Array:
    values = np.frombuffer(ffi.buffer(pointer, 8 * rows * width))
    return values if width == 1 else values.reshape(rows, width)


@callback("gb_metric_fn", 1)
def _ask_metric(query: Pointer, score: Pointer, user: Pointer) -> int:
    def copy(pointer: Pointer, width: int = 1) -> Any:
        return None if pointer == NULL else _rows(pointer, query.rows, width).copy()

    by_index = {
        int(key.partition("@")[2]): of for key, of in ffi.from_handle(user).items()
    }
    if query.index not in by_index:
        raise ParameterError("scoring names a custom metric: give the function itself")
    score[0] = by_index[query.index].measure(
        copy(query.labels, query.targets),
        copy(query.predicted, query.outputs),
        raw=copy(query.raw, query.outputs),
        sample_weight=copy(query.weights),
        group=copy(query.groups),
        event=copy(query.events),
    )
    return 0


@callback("gb_loss_multi_fn", 1)
def _ask_loss(
    labels: Pointer, raw: Pointer, rows: int, targets: int, outputs: int, *rest: Pointer
) -> int:
    def view(pointer: Pointer, width: int) -> Array:
        return _rows(pointer, rows, width)

    gradient, hessian, loss, user = rest
    # Copies, because the function may keep them beyond the call.
    answers = ffi.from_handle(user)(
        view(labels, targets).copy(), view(raw, outputs).copy()
    )
    if not isinstance(answers, tuple | list) or len(answers) not in (2, 3):
        raise TypeError(
            "a loss returns (gradient, hessian) or (gradient, hessian, loss)"
        )
    places = view(gradient, outputs), view(hessian, outputs), view(loss, 1)
    for place, answer in zip(places, answers, strict=False):
        place[:] = answer
    return 0


def _is_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()


def clone(model: Pointer) -> Pointer:
    return construct("gb_model **", lib.gb_clone, model)


def hooked(
    model: Pointer,
    loss: Loss | None = None,
    progress: Callable[[Progress], Any] | None = None,
    metrics: Metrics | None = None,
) -> Pointer:
    """A private copy of a model, with callbacks, which it keeps alive."""
    copy = clone(model)
    # Other threads get no signals, so they need not take the GIL to look for one.
    if _is_main_thread():
        call(lib.gb_set_cancel, copy, _run_signal_handlers, NULL)
    users = []
    for function, setter, trampoline in (
        (loss, lib.gb_set_loss_multi, _ask_loss),
        (progress, lib.gb_set_progress, _report_stage),
        (metrics or None, lib.gb_set_metric, _ask_metric),
    ):
        if function is not None:
            users.append(ffi.new_handle(function))
            call(setter, copy, trampoline, users[-1])
    return ffi.gc(copy, lambda _, owner=users: None) if users else copy
