"""Draws the training results as an SVG chart."""

from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from .harness import Results

LIBRARIES = {
    "gboost": "gboost",
    "gboost-hist": "gboost hist",
    "hessboost": "hessboost",
    "onedal": "oneDAL",
    "lightgbm-quantized": "LightGBM quantized",
    "lightgbm": "LightGBM",
    "xgboost": "XGBoost",
    "scikit-learn": "scikit-learn",
}
OURS, PEER, UNCOUNTED = "#c2410c", "#64748b", "#cbd5e1"


def draw(workloads: Results, threads: int, path: Path) -> None:
    """One panel a workload, each with its own time axis from zero."""
    rows = -(-len(workloads) // 3)
    figure = Figure(figsize=(11, 0.6 + 2 * rows), layout="constrained")
    for place, (workload, field) in enumerate(workloads.items(), 1):
        shown = sorted(field.keys() & LIBRARIES, key=lambda n: -field[n]["seconds"])
        times = [field[name]["seconds"] for name in shown]
        colors = [
            UNCOUNTED
            if not field[n]["counts"]
            else OURS
            if n.startswith("gboost")
            else PEER
            for n in shown
        ]
        panel = figure.add_subplot(rows, 3, place)
        bars = panel.barh([LIBRARIES[name] for name in shown], times, color=colors)
        panel.bar_label(bars, [f"{time:.3g} s" for time in times], padding=3)
        panel.set_title(workload, loc="left", fontweight="bold")
        panel.set_xticks([])
        panel.margins(x=0.3)
        panel.tick_params(left=False)
        panel.spines[["top", "right", "bottom"]].set_visible(False)
    figure.suptitle(
        f"Time to train 100 stages on {threads} threads; shorter is better."
        " Pale bars: test loss over 1% too high."
    )
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "gboost"}):
        figure.savefig(path, metadata={"Date": None})
