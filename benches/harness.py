"""What every section shares: options, child processes, clocks, memory and printing."""

import ctypes
import multiprocessing
import os
import platform
import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import metadata
from math import inf
from pathlib import Path
from statistics import geometric_mean
from typing import Any

ROOT = Path(__file__).resolve().parent.parent

Results = dict[str, Any]


@dataclass(frozen=True)
class Options:
    """The command line; `--help` describes each field."""

    data: Path | None
    only: tuple[str, ...]
    libraries: tuple[str, ...]
    seed: int
    size: float
    threads: int
    repeats: int
    out: Path

    def wants(self, workload: str) -> bool:
        return not self.only or workload in self.only

    def uses(self, library: str) -> bool:
        return not self.libraries or library in self.libraries

    def rows(self, usual: int) -> int:
        return max(1, round(usual * self.size))


def machine() -> dict[str, str]:
    """The hardware and the peers' versions."""
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    facts = {"cpu": model[1] if model else platform.machine()}
    facts["cores"] = str(len(os.sched_getaffinity(0)))
    wanted = (ROOT / "benches/requirements.txt").read_text()
    versions = {package.name: package.version for package in metadata.distributions()}
    for name in re.findall(r"^[\w-]+", wanted, re.MULTILINE):
        facts[name] = versions.get(name, "absent")
    return facts


_inherited: Callable[[], Any]


def _call_inherited() -> Any:
    try:
        return _inherited()
    finally:
        sys.stdout.flush()


def isolated[T](function: Callable[..., T], *arguments: Any) -> T:
    """Calls a function in a forked child, which shares the caller's arrays.

    OpenMP does not survive a fork, so the caller must not have run a peer itself.
    """
    global _inherited
    _inherited = lambda: function(*arguments)
    sys.stdout.flush()
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        result: T = pool.submit(_call_inherited).result()
    return result


def seconds(function: Callable[[], object]) -> float:
    started = time.perf_counter()
    function()
    return time.perf_counter() - started


def best_seconds(
    function: Callable[[], object], repeats: int, budget: float = 1.0
) -> float:
    """The fastest of up to `repeats` runs. No run starts after `budget` seconds."""
    times = [seconds(function)]
    while len(times) < repeats and sum(times) < budget:
        times.append(seconds(function))
    return min(times)


def _status_megabytes(field: str) -> float:
    status = Path("/proc/self/status").read_text()
    return int(status.split(f"{field}:")[1].split()[0]) * 1024 / 1e6


@contextmanager
def peak_memory() -> Iterator[Callable[[], float]]:
    """Gives a function that reads the peak resident megabytes added since entry."""
    # Freed heap that stayed resident would hide new allocations.
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    before = _status_megabytes("VmRSS")
    yield lambda: _status_megabytes("VmHWM") - before


def mean_ratio(ratios: Iterable[float]) -> float | None:
    """The geometric mean, if there is anything to average."""
    values = list(ratios)
    return geometric_mean(values) if values else None


def times(ratio: float | None) -> str:
    return "-" if ratio is None else f"{ratio:.2f}x"


class Report:
    """A table that prints each row as it arrives. Headings' padding sets the widths."""

    def __init__(self, title: str, headings: Sequence[str]) -> None:
        self.widths = [len(heading) for heading in headings]
        print(f"\n{title}")
        self.row(*headings)

    def row(self, *cells: object) -> None:
        padded = (f"{cell!s:{width}}" for cell, width in zip(cells, self.widths))
        print("  ".join(padded).rstrip(), flush=True)


def check(
    claim: str, value: float | None, low: float = -inf, high: float = inf
) -> None:
    """Prints a figure beside its target."""
    if value is not None:
        target = f"at least {low:g}" if high == inf else f"at most {high:g}"
        verdict = "met" if low <= value <= high else "MISSED"
        print(f"{claim}: {value:.2f} (target {target}: {verdict})", flush=True)
