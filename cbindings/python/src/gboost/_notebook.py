"""What a notebook shows: a fit's progress, and the report."""

import html
import math
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ._hooks import Progress

# Seconds between drawings, each of which is a message to the browser.
_PAUSE = 0.2


class Report(str):
    """A page of HTML, with no scripts and nothing to fetch."""

    def save(self, path: str | os.PathLike[str]) -> None:
        Path(path).write_text(self, encoding="utf-8")

    def __repr__(self) -> str:
        return f"<gboost.Report of {len(self):,} characters: save(path) writes it>"

    def _repr_html_(self) -> str:
        # In a frame, its styles and the notebook's leave each other alone.
        size = "width:100%;height:80vh;min-height:600px;border:0"
        return (
            f'<iframe title="gboost report" sandbox style="{size}" '
            f'srcdoc="{html.escape(self)}"></iframe>'
        )


def is_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


def _drawing(state: Progress, seconds: float) -> dict[str, str]:
    losses = {"train": state.train_loss, "validation": state.validation_loss}
    figures = [
        f"{name} {value:.6g}"
        for name, value in (losses | state.scores).items()
        if not math.isnan(value)
    ]
    count = f"stage {state.stage}/{state.stages}"
    text = " · ".join([count, *figures, f"{seconds:.1f} s"])
    bar = f'<progress value="{state.stage}" max="{state.stages}"></progress>'
    return {"text/plain": text, "text/html": f"{bar} {html.escape(text)}"}


@contextmanager
def progress_bar(
    watch: Callable[[Progress], Any] | None,
) -> Iterator[Callable[[Progress], Any]]:
    """Gives a callback that draws a bar in the cell, and then calls `watch`."""
    display = sys.modules["IPython"].display.display
    place = display({"text/plain": "fitting"}, raw=True, display_id=True)
    started, drawn = time.monotonic(), -math.inf
    latest: Progress | None = None

    def draw() -> None:
        nonlocal drawn
        drawn = time.monotonic()
        if latest is not None:
            place.update(_drawing(latest, drawn - started), raw=True)

    def report(state: Progress) -> Any:
        nonlocal latest
        latest = state
        if time.monotonic() - drawn > _PAUSE:
            draw()
        return watch is not None and watch(state)

    try:
        yield report
    finally:
        draw()
