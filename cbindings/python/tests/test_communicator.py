"""`comm=` with an object of the caller's, here for ranks that are threads."""

import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest

import gboost
from gboost import GradientBoostingClassifier, Model

PARAMS = {"tree_method": "hist", "n_estimators": 5, "subsample": 0.7}


def on_threads(size, work):
    barrier, slots = threading.Barrier(size, timeout=60), [None] * size

    def run(rank):
        def gather(own):
            slots[rank] = own
            barrier.wait()
            everyones = list(slots)
            barrier.wait()
            return everyones

        def add(values):
            sums = sum(gather(values.copy()))
            # A sum may be returned, or left in place.
            return sums if rank else np.copyto(values, sums)

        return work(SimpleNamespace(rank=rank, size=size, sum=add, gather=gather))

    with ThreadPoolExecutor(size) as pool:
        return list(pool.map(run, range(size)))


def test_any_object_that_sums_and_gathers_will_do(numbers):
    X, y = numbers
    grades = np.where(np.arange(300) < 50, "first", np.where(y > 0, "high", "low"))

    def fit(comm):
        own = slice(*[0, 100, 100, 300][comm.rank : comm.rank + 2])
        named = GradientBoostingClassifier(**PARAMS).fit(X[own], grades[own], comm=comm)
        plain = Model(**PARAMS).fit(X[own], y[own], comm=comm)
        return named.model_.to_bytes(), plain.to_bytes()

    named = GradientBoostingClassifier(**PARAMS).fit(X, grades)
    alone = named.model_.to_bytes(), Model(**PARAMS).fit(X, y).to_bytes()
    assert on_threads(3, fit) == [alone] * 3


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"sum": None}, "comm has no sum"),
        ({"rank": 1}, "rank 1 and size 1"),
        ({"sum": lambda values: values / 1}, "float64"),
        ({"sum": lambda values: values.sum()}, "shape"),
        ({"gather": lambda own: [own, own]}, "each of 1 ranks"),
        ({"gather": lambda own: [own[:8]]}, "bytes from each"),
    ],
)
def test_a_faulty_one_is_named(numbers, fault, cause):
    sound = {"rank": 0, "size": 1, "sum": lambda _: None, "gather": lambda own: [own]}
    comm = {name: part for name, part in (sound | fault).items() if part is not None}
    with pytest.raises(gboost.ParameterError, match=cause):
        Model(**PARAMS).fit(*numbers, comm=SimpleNamespace(**comm))
