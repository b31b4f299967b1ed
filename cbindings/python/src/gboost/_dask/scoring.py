"""Lazy predictions, one task for each partition."""

import copy
import hashlib
import pickle
from collections.abc import Callable
from typing import Any

import cloudpickle
import dask
import dask.array
import numpy as np

from . import partitions


def _on_workers(estimator: Any) -> Any:
    """A snapshot, which a later fit does not change."""
    snapshot = copy.copy(estimator)
    # Dask already runs a partition on each core.
    snapshot.n_jobs = estimator.n_jobs or 1
    content = cloudpickle.dumps(snapshot)
    name = f"gboost-model-{hashlib.sha256(content).hexdigest()[:32]}"
    return dask.delayed(pickle.loads)(content, dask_key_name=name)


def _no_rows(collection: Any) -> Any:
    if isinstance(collection, dask.array.Array):
        return np.empty((0, *collection.shape[1:]), collection.dtype)
    return collection._meta


def _predict(
    estimator: Any, method: str, part: partitions.Part, number: int, options: Any
) -> Any:
    return getattr(estimator, method)(**partitions.checked(part, number), **options)


def predict(estimator: Any, method: str, X: Any, options: dict[str, Any]) -> Any:
    """A Dask array with a chunk of rows for each of X's partitions."""
    given = {"X": X, "offset": options.pop("offset", None)}
    parts = partitions.cut(given)
    # Gives the shape and type, and refuses the wrong columns now, not at compute().
    empty = {name: _no_rows(given[name]) for name in parts[0]}
    meta = getattr(estimator, method)(**empty, **options)
    lengths = X.chunks[0] if isinstance(X, dask.array.Array) else [np.nan] * len(parts)
    remote, task = _on_workers(estimator), dask.delayed(_predict)
    chunks = [
        dask.array.from_delayed(
            task(remote, method, part, number, options),
            (length, *meta.shape[1:]),
            meta=meta,
        )
        for number, (part, length) in enumerate(zip(parts, lengths, strict=True))
    ]
    return dask.array.concatenate(chunks, allow_unknown_chunksizes=True)


def _measure(metric: Callable[..., float], parts: list[partitions.Part]) -> float:
    checked = [partitions.checked(part, number) for number, part in enumerate(parts)]
    rows = partitions.joined(checked)
    labels, predicted = np.asarray(rows["y"]), rows["X"]
    return metric(labels, predicted, sample_weight=rows.get("sample_weight"))


def measure(metric: Callable[..., float], predicted: Any, y: Any, weight: Any) -> float:
    """The labels and predictions meet on one worker."""
    parts = partitions.cut({"X": predicted, "y": y, "sample_weight": weight})
    return float(dask.delayed(_measure)(metric, parts).compute())
