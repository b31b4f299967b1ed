"""One fit across the workers that hold the partitions. No rows reach the client."""

import math
import pickle
import time
import uuid
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from concurrent.futures import CancelledError
from contextlib import ExitStack, suppress
from itertools import chain
from typing import Any

import cloudpickle
import distributed
from dask.highlevelgraph import HighLevelGraph

from .._fields import as_array, distinct
from .._library import DataError, Error, ParameterError
from .._ranks import RankFailed, gather_objects, together
from . import partitions
from .links import LinkLost, Links
from .partitions import Part

# Seconds between looks for a lost worker, and to wait for the cause of a failure.
_POLL, _GRACE = 0.25, 2.0

Shard = dict[int, Part]
"""One worker's partitions, by number."""


def _check_groups(links: Links, groups: Any, name: str) -> None:
    """The library would take one id on two ranks for two groups."""
    with together(links):
        own = distinct(as_array(groups, name), name).tolist()
    counts = Counter(id for ids in gather_objects(links, own) for id in ids)
    for id, count in counts.items():
        if count > 1:
            raise DataError(
                f"{name} {id!r} has rows on {count} workers: sort or shuffle the frame "
                "by group, so that each group's rows lie together"
            )


def _fit_rank(
    job: bytes, meeting: list[str], rank: int, size: int, shards: list[Shard]
) -> bytes | None:
    # Two fits that each held a thread which the other needs would wait for ever.
    distributed.secede()
    with Links(meeting, rank, size) as links:
        with together(links):
            estimator, arguments, monitor = pickle.loads(job)
            for shard in shards:
                parts = [partitions.checked(part, at) for at, part in shard.items()]
                arguments |= partitions.joined(parts)
        for name in ("group", "group_val"):
            if name in arguments:
                _check_groups(links, arguments[name], name)
        if estimator.n_jobs is None:
            estimator.n_jobs = distributed.get_worker().state.nthreads
        if rank:
            estimator.verbose, monitor = 0, None
        estimator.fit(**{"y": None} | arguments, monitor=monitor, comm=links)
    return None if rank else bytes(cloudpickle.dumps(estimator))


def _first(items: Mapping[Any, Any]) -> Any:
    return next(iter(items.values()))


def _without_rows(client: Any, part: Part) -> Part:
    empty = client.submit(partitions.sliced, part, slice(0))
    return {name: client.submit(dict.get, empty, name) for name in part}


def _computed(client: Any, sets: list[list[Part]]) -> list[list[Part]]:
    """One submission, so that what the pieces share is computed once."""
    pieces = [piece for parts in sets for part in parts for piece in part.values()]
    # client.compute would go through a collection's whole graph for each of its pieces.
    graphs = {id(piece.dask): piece.dask for piece in pieces}
    graph = HighLevelGraph.merge(*graphs.values())
    futures = iter(client.get(graph, [piece.key for piece in pieces], sync=False))
    return [[{name: next(futures) for name in part} for part in each] for each in sets]


def _holders(client: Any, parts: list[Part]) -> list[str]:
    """For each partition, a worker that has its features."""
    futures = [piece for part in parts for piece in part.values()]
    while True:
        for future in distributed.as_completed(futures):
            if future.status in ("error", "cancelled"):
                future.result()
        places = client.who_has([_first(part) for part in parts])
        # A partition whose worker has just gone is being computed again.
        if all(places.get(_first(part).key) for part in parts):
            break
        time.sleep(_POLL)
    holders, load = [], Counter[str]()
    for part in parts:
        holders.append(min(sorted(places[_first(part).key]), key=load.__getitem__))
        load[holders[-1]] += 1
    return holders


def _deal(parts: list[Part], holders: list[str], ordered: bool) -> dict[str, Shard]:
    """Workers come in the order of their first partitions."""
    if ordered:
        # Rows in time order must stay so, and each worker gets a run of partitions.
        holders = list(Counter(holders).elements())
    shards: dict[str, Shard] = defaultdict(dict)
    for number, (part, holder) in enumerate(zip(parts, holders, strict=True)):
        shards[holder][number] = part
    return dict(shards)


def _release_later(parts: Iterable[Part], cleanup: ExitStack) -> None:
    """Tracebacks keep futures alive, and with them their rows on the workers."""
    for part in parts:
        for future in part.values():
            cleanup.callback(future.release)


def _placed(
    client: Any, sets: list[dict[str, Any]], ordered: bool, cleanup: ExitStack
) -> list[dict[str, Shard]]:
    """Each set's partitions, computed, by the worker that is to fit them."""
    computed = _computed(client, [partitions.cut(rows) for rows in sets])
    _release_later(chain(*computed), cleanup)
    dealt = []
    for parts, field in zip(computed, ("group", "group_val"), strict=False):
        if field in parts[0]:
            parts = partitions.with_whole_groups(client, parts, field)
            _release_later(parts, cleanup)
        dealt.append(_deal(parts, _holders(client, parts), ordered))
    return dealt


def _distance_from_cause(error: BaseException) -> tuple[bool, ...]:
    is_echo = isinstance(error, RankFailed) or str(error).startswith("on rank ")
    return isinstance(error, LinkLost), is_echo, isinstance(error, Error)


def _check_present(client: Any, workers: Iterable[str]) -> None:
    """Dask would keep a lost worker's task until one of that address came back."""
    if lost := sorted(set(workers) - client.nthreads().keys()):
        raise ConnectionError(f"the Dask worker {lost[0]} was lost during the fit")


def _supervise(client: Any, ranks: Mapping[str, Any]) -> bytes:
    """Rank 0's answer once all have ended. Raises what made the first of them fail."""
    deadline = math.inf
    while time.monotonic() < deadline:
        try:
            distributed.wait(list(ranks.values()), _POLL)
            break
        except TimeoutError:
            _check_present(client, ranks)
        except CancelledError:
            # Partitions that cannot be computed again go with their worker.
            _check_present(client, ranks)
            raise
        if any(rank.status == "error" for rank in ranks.values()):
            deadline = min(deadline, time.monotonic() + _GRACE)
    failures = {
        worker: rank.exception()
        for worker, rank in ranks.items()
        if rank.status == "error"
    }
    if failures:
        worker = min(failures, key=lambda at: _distance_from_cause(failures[at]))
        failures[worker].add_note(f"on the Dask worker {worker}")
        raise failures[worker].with_traceback(ranks[worker].traceback())
    while True:
        with suppress(TimeoutError):
            return bytes(_first(ranks).result(_GRACE))
        _check_present(client, ranks)


def _client() -> Any:
    try:
        client = distributed.get_client()
    except ValueError:
        raise ParameterError(
            "a fit to Dask collections needs a cluster: start a distributed.Client"
        ) from None
    if client.asynchronous:
        raise ParameterError("a fit cannot wait on an asynchronous Dask client")
    return client


def _run(
    client: Any, job: bytes, workers: list[str], dealt: list[dict[str, Shard]]
) -> Any:
    """The fitted estimator, from one rank on each worker."""
    meeting, ranks = ["gboost", uuid.uuid4().hex], {}
    try:
        for rank, worker in enumerate(workers):
            ranks[worker] = client.submit(
                _fit_rank,
                *(job, meeting, rank, len(workers)),
                [shards[worker] for shards in dealt],
                key=f"gboost-fit-{meeting[-1]}-{rank}",
                workers=[worker],
                allow_other_workers=False,
                retries=0,
            )
        return pickle.loads(_supervise(client, ranks))
    finally:
        # The scheduler may be what failed.
        with suppress(Exception):
            client.cancel(list(ranks.values()))
            client.set_metadata(meeting, {})


def fit(
    estimator: Any, sets: list[dict[str, Any]], monitor: Any
) -> tuple[Any, dict[str, list[int]]]:
    """A fitted copy, and each worker's training partitions in order of rank.

    `sets` holds fit's arguments for the training rows, and for any validation rows.
    """
    client = _client()
    shared = {
        name: rows.pop(name)
        for rows in sets
        for name in ("sample_weight", "sample_weight_val")
        if isinstance(rows.get(name), int | float)
    }
    job = cloudpickle.dumps((estimator, shared, monitor))
    with ExitStack() as cleanup:
        dealt = _placed(client, sets, bool(estimator.ordered), cleanup)
        workers = list(dict.fromkeys(worker for shards in dealt for worker in shards))
        order = {worker: list(dealt[0].get(worker, ())) for worker in workers}
        for shards in dealt:
            # A worker with only training or only validation rows still needs the columns.
            example = _first(_first(shards))
            for worker in set(workers) - shards.keys():
                shards[worker] = {0: _without_rows(client, example)}
                _release_later(shards[worker].values(), cleanup)
        return _run(client, job, workers, dealt), order
