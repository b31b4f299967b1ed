"""Fitting across the processes of an mpi4py communicator."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from ._library import DataError, ParameterError, Pointer, call, callback, ffi, lib

# Keeps a count within MPI's int, and its own buffers within the cache.
_PIECE = 1 << 17


@callback("gb_sum_fn", 1)
def _sum(values: Pointer, count: int, user: Pointer) -> int:
    from mpi4py import MPI

    numbers = np.frombuffer(ffi.buffer(values, 8 * count), np.int64)
    for start in range(0, count, _PIECE):
        ffi.from_handle(user).Allreduce(MPI.IN_PLACE, numbers[start : start + _PIECE])
    return 0


@callback("gb_gather_fn", 1)
def _gather(own: Pointer, count: int, everyones: Pointer, user: Pointer) -> int:
    comm = ffi.from_handle(user)
    comm.Allgather(ffi.buffer(own, count), ffi.buffer(everyones, count * comm.size))
    return 0


def connected(model: Pointer, comm: Any) -> Pointer:
    """The same handle, which now fits across `comm` and keeps it alive."""
    user = ffi.new_handle(comm)
    call(lib.gb_set_collective, model, comm.rank, comm.size, _sum, _gather, user)
    return ffi.gc(model, lambda _, owner=user: None)


def _check(comm: Any) -> None:
    """MPI would abort or hang on these."""
    from mpi4py import MPI

    if MPI.Is_finalized() or not MPI.Is_initialized():
        raise ParameterError("comm cannot be used: MPI is not running")
    if not isinstance(comm, MPI.Comm) or not comm:
        raise ParameterError("comm must be a communicator that is not null or freed")
    if comm.Is_inter():
        raise ParameterError("comm is an intercommunicator: merge it first")


@contextmanager
def together(comm: Any) -> Iterator[None]:
    """If the block raises on one rank it raises on all, so that none is left waiting."""
    if comm is None:
        yield
        return
    _check(comm)
    try:
        yield
    except BaseException as error:
        comm.allgather(f"{type(error).__name__}: {error}")
        raise
    for rank, failure in enumerate(comm.allgather(None)):
        if failure is not None:
            raise DataError(f"rank {rank} failed with {failure}")
