"""Generated problems. The seed draws the target function as well as the rows."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike
from scipy import sparse, special

from .gboost import Array
from .problem import Problem, Rows

TEST_ROWS = 50_000
QUERY_ROWS = 50


def _signal(x: Array, random: Generator) -> Array:
    """Slopes, waves, products and steps of normal columns, with unit variance."""
    total = np.zeros(len(x), np.float32)
    for term in range(24):
        a, b, c = (x[:, column] for column in random.integers(x.shape[1], size=3))
        shapes: list[Callable[[Array, Array, Array], Array]] = [
            lambda a, b, c: a,
            lambda a, b, c: np.sin(2 * a),
            lambda a, b, c: np.tanh(a) * b,
            lambda a, b, c: 2 * (a > 0.3) * (b < 0.5) * np.abs(c),
        ]
        total += random.choice([-1, 1]) * 0.93**term * shapes[term % 4](a, b, c)
    standard: Array = (total - total.mean()) / total.std()
    return standard


def _labels(target: str, signal: Array, random: Generator) -> Array:
    rows, rate = len(signal), np.exp(0.5 * signal)
    spread = 0.3 + 0.4 * special.expit(signal)
    draws: dict[str, Callable[[], ArrayLike]] = {
        "binary": lambda: random.random(rows) < special.expit(2 * signal),
        "real": lambda: signal + spread * random.standard_t(5, rows),
        "counts": lambda: random.poisson(rate),
        "amounts": lambda: random.gamma(2, rate),
        "claims": lambda: random.gamma(2.0 * random.poisson(0.5 * rate)),
        "grades": lambda: np.digitize(random.normal(signal), [0.5, 1.5, 2.5]),
    }
    return np.asarray(draws[target](), np.float64)


def _split(table: Rows, rows: int, classes: int) -> Problem:
    return Problem(table.take(slice(rows)), table.take(slice(rows, None)), (), classes)


def dense(
    seed: int, rows: int, columns: int, target: str = "binary", classes: int = 0
) -> Problem:
    """Float32 rows. Of every seven columns, one has three values and two are skewed."""
    random = np.random.default_rng([seed, columns])
    test_rows = min(TEST_ROWS, 10_000_000 // columns)
    x = random.standard_normal((rows + test_rows, columns), np.float32)
    x[:, 6::7] = np.clip(np.rint(x[:, 6::7]), -1, 1)
    terms = np.random.default_rng(seed)
    if classes:
        scores = np.stack([2 * _signal(x, terms) for _ in range(classes)], axis=1)
        label = 1.0 * (scores + random.gumbel(size=scores.shape)).argmax(axis=1)
    else:
        label = _labels(target, _signal(x, terms), random)
        classes = 2 if target == "binary" else 0
    for skewed in (x[:, 1::7], x[:, 4::7]):
        np.exp(skewed, out=skewed)
    group = 1.0 * (np.arange(len(x)) // QUERY_ROWS) if target == "grades" else None
    return _split(Rows(x, label, group=group), rows, classes)


def scattered(seed: int, rows: int, columns: int, entries: int) -> Problem:
    """Binary CSR rows of about `entries` values, some columns far fuller than others."""
    random = np.random.default_rng([seed, columns])
    total = rows + TEST_ROWS
    popularity = random.random(total * entries, np.float32) ** 2
    shuffled = random.permutation(columns).astype(np.int32)
    places = shuffled[(popularity * columns).astype(np.int32)]
    values = random.standard_exponential(len(places), np.float32)
    starts = np.arange(total + 1, dtype=np.int32) * entries
    x = sparse.csr_matrix((values, places, starts), (total, columns))
    x.sum_duplicates()
    effects = np.empty(columns)
    effects[shuffled] = random.normal(size=columns) / (1 + np.arange(columns) / 50)
    signal = x.sqrt() @ effects
    label = _labels("binary", (signal - signal.mean()) / signal.std(), random)
    return _split(Rows(x, label), rows, 2)


def clusters(seed: int, rows: int, columns: int, classes: int) -> Problem:
    """Equally large classes, each a normal cloud about its own centre."""
    random = np.random.default_rng([seed, classes])
    label = np.arange(rows + rows // 4) % classes
    x = random.normal(2 * random.normal(size=(classes, columns))[label])
    return _split(Rows(x.astype(np.float32), 1.0 * label), rows, classes)


def with_ids(seed: int, rows: int, ids: int) -> Problem:
    """Eight normal columns, and a categorical one whose levels each have an effect."""
    random = np.random.default_rng([seed, ids])
    x = random.standard_normal((rows + TEST_ROWS, 9), np.float32)
    x[:, 8] = level = random.integers(ids, size=len(x))
    signal = 0.8 * _signal(x[:, :8], random) + 0.6 * random.normal(size=ids)[level]
    problem = _split(Rows(x, _labels("binary", signal, random)), rows, 2)
    return replace(problem, categorical=(8,))


TRAPS = ("sharp-steps", "rare-class", "rare-tail-event", "heavy-weights")


def trap(name: str, rows: int, seed: int) -> Problem:
    """A table on which coarse bins or a sample could miss what matters."""
    random = np.random.default_rng(seed)
    x = random.standard_normal((2 * rows, 20), np.float32)
    signal, uniform = _signal(x, random), random.random(len(x))
    steps = (x[:, :12] > random.normal(0, 0.7, 12)).sum(axis=1)
    label = {
        "sharp-steps": random.normal(steps, 0.3),
        "rare-class": uniform < special.expit(1.5 * signal - 6),
        "rare-tail-event": uniform < np.where(x[:, 0] > 3, 0.8, 0.005),
        "heavy-weights": random.normal(signal, 0.5),
    }[name]
    weight = random.lognormal(0, 2, len(x)) if name == "heavy-weights" else None
    table = Rows(x, label.astype(np.float64), weight)
    return _split(table, rows, 2 if name.startswith("rare") else 0)
