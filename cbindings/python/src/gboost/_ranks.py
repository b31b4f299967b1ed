"""Fitting across processes, through any object that can sum and gather."""

import pickle
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Protocol

import numpy as np

from ._library import (
    Array,
    DataError,
    ParameterError,
    Pointer,
    call,
    callback,
    ffi,
    lib,
)

# Keeps a count within MPI's int, and its own buffers within the cache.
_PIECE = 1 << 17


class Communicator(Protocol):
    """What `comm=` takes. All ranks make the same calls, with the same lengths."""

    @property
    def rank(self) -> int: ...

    @property
    def size(self) -> int: ...

    def sum(self, values: Array, /) -> Array | None:
        """Adds up each int64 over all ranks, in place or in the array it returns."""

    def gather(self, own: bytes, /) -> Sequence[bytes]:
        """Every rank's bytes, in order of rank."""


class RankFailed(DataError):
    """The echo of an exception that another rank raised."""


class _Mpi:
    def __init__(self, comm: Any) -> None:
        from mpi4py import MPI

        # MPI would abort or hang on these.
        if MPI.Is_finalized() or not MPI.Is_initialized():
            raise ParameterError("comm cannot be used: MPI is not running")
        if not comm:
            raise ParameterError("comm is a communicator that is null or freed")
        if comm.Is_inter():
            raise ParameterError("comm is an intercommunicator: merge it first")
        self._comm, self._in_place = comm, MPI.IN_PLACE
        self.rank: int = comm.rank
        self.size: int = comm.size

    def sum(self, values: Array) -> None:
        for start in range(0, len(values), _PIECE):
            self._comm.Allreduce(self._in_place, values[start : start + _PIECE])

    def gather(self, own: bytes) -> list[bytes]:
        everyones = np.empty((self.size, len(own)), np.uint8)
        self._comm.Allgather(own, everyones)
        return [row.tobytes() for row in everyones]


def as_communicator(comm: Any) -> Communicator | None:
    if (mpi := sys.modules.get("mpi4py.MPI")) and isinstance(comm, mpi.Comm):
        return _Mpi(comm)
    if comm is not None:
        for name in ("rank", "size", "sum", "gather"):
            if not hasattr(comm, name):
                raise ParameterError(
                    f"comm has no {name}: expected an mpi4py communicator, or an "
                    "object with rank, size, sum and gather"
                )
        if not 0 <= comm.rank < comm.size:
            raise ParameterError(f"comm has rank {comm.rank} and size {comm.size}")
    checked: Communicator | None = comm
    return checked


def _gathered(comm: Communicator, own: bytes) -> Sequence[bytes]:
    parts = comm.gather(own)
    if len(parts) != comm.size or any(len(part) != len(own) for part in parts):
        raise ParameterError(
            f"comm.gather must return {len(own)} bytes from each of {comm.size} ranks"
        )
    return parts


@callback("gb_sum_fn", 1)
def _sum(values: Pointer, count: int, user: Pointer) -> int:
    # A copy, because the communicator may keep it beyond the call.
    own = np.frombuffer(ffi.buffer(values, 8 * count), np.int64).copy()
    answer = ffi.from_handle(user).sum(own)
    sums = own if answer is None else np.ascontiguousarray(answer)
    if sums.shape != own.shape or sums.dtype != np.int64:
        raise ParameterError(
            f"comm.sum gave {sums.dtype} of shape {sums.shape}: expected {count} int64"
        )
    ffi.memmove(values, sums, 8 * count)
    return 0


@callback("gb_gather_fn", 1)
def _gather(own: Pointer, count: int, everyones: Pointer, user: Pointer) -> int:
    comm = ffi.from_handle(user)
    parts = _gathered(comm, ffi.buffer(own, count)[:])
    ffi.buffer(everyones, count * len(parts))[:] = b"".join(parts)
    return 0


def connected(model: Pointer, comm: Communicator) -> Pointer:
    """The same handle, which now fits across `comm` and keeps it alive."""
    user = ffi.new_handle(comm)
    call(lib.gb_set_collective, model, comm.rank, comm.size, _sum, _gather, user)
    return ffi.gc(model, lambda _, owner=user: None)


def gather_objects(comm: Communicator, own: Any) -> list[Any]:
    """Every rank's object, in order of rank."""
    message = pickle.dumps(own)
    longest = max(map(int.from_bytes, _gathered(comm, len(message).to_bytes(8))))
    # A pickle marks its own end.
    return [pickle.loads(part) for part in _gathered(comm, message.ljust(longest))]


@contextmanager
def together(comm: Communicator | None) -> Iterator[None]:
    """If the block raises on one rank it raises on all, so that none is left waiting."""
    if comm is None:
        yield
        return
    try:
        yield
    except BaseException as error:
        gather_objects(comm, f"{type(error).__name__}: {error}")
        raise
    for rank, failure in enumerate(gather_objects(comm, None)):
        if failure is not None:
            raise RankFailed(f"rank {rank} failed with {failure}")
