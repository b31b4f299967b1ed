"""Run by test_mpi.py under mpirun."""

import numpy as np
import pandas as pd
import pytest
from mpi4py import MPI
from numpy.testing import assert_array_equal

import gboost

comm = MPI.COMM_WORLD
random = np.random.default_rng(0)
X = pd.DataFrame(random.normal(size=(900, 3)), columns=["a", "b", "c"])
X["town"] = np.sort(random.choice(["Bern", "Cork", "Oslo"], len(X)))
X.loc[::9, "b"] = np.nan
X["day"] = pd.to_datetime(random.integers(0, 99, len(X)), unit="D")
X["note"] = [None] * 200 + [*random.choice(["new", "old"], len(X) - 200)]
amount = X["a"] + 2 * (X["town"] == "Cork") + random.normal(size=len(X))
grade = np.where(X["town"] == "Oslo", "away", np.where(amount > 1, "high", "low"))
# The first shard lacks a class and two levels, and the second is empty.
own = slice(*[0, 200, 200, len(X)][comm.rank : comm.rank + 2])
# As read_csv types a column that has no values.
shard = X[own].assign(note=np.nan) if comm.rank == 0 else X[own]
params = {"tree_method": "hist", "n_estimators": 5, "subsample": 0.7, "n_jobs": 1}

for kind, y in (
    (gboost.GradientBoostingRegressor, amount.to_numpy()),
    (gboost.GradientBoostingClassifier, grade),
    (gboost.GradientBoostingClassifier, np.where(amount > 1, 7, 3)),
):
    alone = kind(**params).fit(X, y)
    shared = kind(**params).fit(shard, y[own].tolist(), comm=comm)
    assert shared.model_.to_bytes() == alone.model_.to_bytes()
    assert_array_equal(shared.predict(X), alone.predict(X), strict=True)

last = comm.rank == comm.size - 1
model = gboost.GradientBoostingRegressor(**params)
with pytest.raises(gboost.DataError, match="rows x columns"):
    model.fit([1, 2] if last else X[own], amount[own], comm=comm)
with pytest.raises(gboost.DataError, match="label of row 0"):
    model.fit(X[own], amount[own] * (np.nan if last else 1), comm=comm)
with pytest.raises(ZeroDivisionError if last else gboost.Error):
    model.fit(X[own], amount[own], monitor=lambda *_: 0 / (not last), comm=comm)
with pytest.raises(gboost.Error, match="max_depth"):
    gboost.Model(max_depth=2 + last, **params).fit(X[own], amount[own], comm=comm)
words = gboost.Data(X[own], grade[own])
with pytest.raises(gboost.Error, match="class"):
    gboost.Model(loss="log_loss", **params).fit(words, comm=comm)

half = comm.Split(comm.rank > 0)
bridge = half.Create_intercomm(0, comm, int(comm.rank == 0))
half.Free()
for unusable, cause in (
    (bridge, "intercomm"),
    (half, "freed"),
    (MPI.COMM_NULL, "null"),
):
    with pytest.raises(gboost.ParameterError, match=cause):
        model.fit(X[own], amount[own], comm=unusable)

assert model.fit(X[own], amount[own], comm=comm).n_estimators_ == 5
print("agreed")
