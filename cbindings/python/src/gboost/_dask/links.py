"""Sums and gathers among the workers of one fit, over Dask's own connections.

A rank is linked to those 1, 2, 4 and so on places ahead of it, round the circle, so an
exchange takes log2(size) steps. The connections belong to an event loop that runs on
the fitting thread, only while it waits: going through the worker's own loop would add
two changes of thread to each of a tree's many short exchanges.
"""

import asyncio
from collections.abc import Coroutine
from typing import Any, Self, TypeVar

import numpy as np
from distributed import get_client, get_worker
from distributed.comm import Comm, connect, listen, parse_address
from distributed.comm.addressing import address_from_user_args, get_address_host
from distributed.comm.tcp import TCP

from .._library import Array

# Seconds between looks at whether the client still wants the fit.
_WATCH = 0.1

Answer = TypeVar("Answer")


class LinkLost(ConnectionError):
    """The fit was given up elsewhere. The client finds out why."""


class Links:
    """A Communicator for the running task. `meeting` is a key of scheduler metadata."""

    def __init__(self, meeting: list[str], rank: int, size: int) -> None:
        self.rank, self.size, self._meeting = rank, size, meeting
        self._worker: Any = get_worker()
        self._task = self._worker.state.tasks[self._worker.get_current_task()]
        self._steps = [1 << bit for bit in range((size - 1).bit_length())]
        self._ahead: dict[int, Comm] = {}
        self._behind: dict[int, Comm] = {}
        self._waiting: asyncio.Task[Any]
        self._runner = asyncio.Runner()
        self._loop = self._runner.get_loop()

    def __enter__(self) -> Self:
        try:
            if self._steps:
                self._loop.call_soon(self._watch)
                self._wait(self._connect())
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        """Neighbours see the connections close, so a failure spreads to all ranks."""
        try:
            self._runner.run(self._disconnect())
        finally:
            self._runner.close()

    def sum(self, values: Array) -> Array:
        return self._wait(self._sum(values)) if self._steps else values

    def gather(self, own: bytes) -> list[bytes]:
        return self._wait(self._gather(own))

    def _wait(self, work: Coroutine[Any, Any, Answer]) -> Answer:
        self._waiting = task = self._loop.create_task(work)
        self._cancel_if_unwanted()
        try:
            return self._loop.run_until_complete(task)
        except asyncio.CancelledError:
            raise LinkLost("the fit was cancelled") from None
        except OSError as error:
            raise LinkLost(f"a link between workers failed: {error}") from error

    def _cancel_if_unwanted(self) -> None:
        """Dask cannot stop a running task, and only marks it as no longer wanted."""
        is_wanted = self._task.state in ("executing", "long-running")
        if not is_wanted or self._worker.status.name in ("closing", "closed", "failed"):
            self._waiting.cancel()

    def _watch(self) -> None:
        self._cancel_if_unwanted()
        self._loop.call_later(_WATCH, self._watch)

    async def _connect(self) -> None:
        worker, client = self._worker, get_client()
        own = worker.listener.contact_address
        protocol = parse_address(own)[0]
        host = None if protocol == "inproc" else get_address_host(own)
        listener = listen(
            address_from_user_args(host=host, protocol=protocol),
            self._accept,
            **worker.security.get_listen_args("worker"),
        )
        async with listener:
            client.set_metadata([*self._meeting, self.rank], listener.contact_address)
            for step in self._steps:
                place, pause = [*self._meeting, (self.rank + step) % self.size], 0.001
                while not (address := client.get_metadata(place, None)):
                    await asyncio.sleep(pause := min(1.5 * pause, _WATCH))
                link = await connect(address, **worker.connection_args)
                self._ahead[step] = link
                link.allow_offload = False
                await _send(link, (self._meeting[-1], step))
            while len(self._behind) < len(self._steps):
                await asyncio.sleep(0.001)

    async def _accept(self, link: Comm) -> None:
        link.allow_offload = False
        try:
            fit, step = await link.read()
        except OSError:
            return
        if fit == self._meeting[-1]:
            self._behind[step] = link
        else:
            link.abort()

    async def _disconnect(self) -> None:
        for link in (*self._ahead.values(), *self._behind.values()):
            link.abort()

    async def _gather(self, own: bytes) -> list[bytes]:
        """Bruck's algorithm: each step doubles the run of ranks that this one has."""
        blocks = [own]
        for step in self._steps:
            sent = blocks[: self.size - step]
            blocks += await _pass(sent, self._behind[step], self._ahead[step])
        return blocks[-self.rank :] + blocks[: -self.rank]

    async def _sum(self, values: Array) -> Array:
        """The same steps in reverse leave each rank one block's sums, to be gathered."""
        if self.size == 2:
            other = await _pass(values.data, self._ahead[1], self._behind[1])
            values += np.frombuffer(other, np.int64)
            return values
        padded = np.pad(values, (0, -len(values) % self.size))
        blocks = np.roll(padded.reshape(self.size, -1), -self.rank, axis=0)
        for step in reversed(self._steps):
            sent = blocks[step : 2 * step]
            other = await _pass(sent.data, self._ahead[step], self._behind[step])
            blocks[: len(sent)] += np.frombuffer(other, np.int64).reshape(sent.shape)
        sums = b"".join(await self._gather(blocks[0].tobytes()))
        return np.frombuffer(sums, np.int64, len(values))


async def _send(link: Comm, message: Any) -> None:
    # An in-process link would hand over a view of numbers that are about to change.
    is_shared = isinstance(message, memoryview) and not isinstance(link, TCP)
    await link.write(bytes(message) if is_shared else message)


async def _pass(message: Any, to: Comm, source: Comm) -> Any:
    await _send(to, message)
    answer = await source.read()
    # A write only queues, and what is left in the queue would wait for the next exchange.
    if isinstance(to, TCP) and to.stream is not None and to.stream.writing():
        await to.stream.write(b"")
    return answer
