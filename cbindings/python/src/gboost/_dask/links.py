"""Sums and gathers among the workers of one fit, over Dask's own connections.

A rank is linked to those 1, 2, 4 and so on places ahead of it, round the circle, so an
exchange takes log2(size) steps. The connections belong to an event loop that runs on
the fitting thread, only while it waits: going through the worker's own loop would add
two changes of thread to each of a tree's many short exchanges. Plain TCP connections
carry the bytes bare, since Dask's messages cost several times as much as the sending.
"""

import asyncio
import select
import time
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager, suppress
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
        self._room = np.empty(0, np.uint8)
        self._runner = asyncio.Runner()
        self._loop = self._runner.get_loop()

    def __enter__(self) -> Self:
        try:
            if self._steps:
                self._loop.call_soon(self._watch)
                self._wait(self._connect())
                self._await_neighbours()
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
        """A gather's steps in reverse leave each rank one block's sums, to be gathered."""
        if self.size == 1:
            return values
        if self.size == 2:
            values += self._pass(values, self._ahead[1], self._behind[1])
            return values
        padded = np.pad(values, (0, -len(values) % self.size))
        blocks = np.roll(padded.reshape(self.size, -1), -self.rank, axis=0)
        for step in reversed(self._steps):
            sent = blocks[step : 2 * step]
            blocks[: len(sent)] += self._pass(
                sent, self._ahead[step], self._behind[step]
            )
        return self._gather(blocks[0]).ravel()[: len(values)]

    def gather(self, own: bytes) -> list[bytes]:
        return [block.tobytes() for block in self._gather(np.frombuffer(own, np.uint8))]

    def _gather(self, own: Array) -> Array:
        """Bruck's algorithm: each step doubles the run of ranks that this one has."""
        self._check_wanted()
        blocks = np.empty((self.size, len(own)), own.dtype)
        blocks[0] = own
        for step in self._steps:
            sent = blocks[: min(step, self.size - step)]
            blocks[step : 2 * step] = self._pass(
                sent, self._behind[step], self._ahead[step]
            )
        return blocks[np.arange(self.size) - self.rank]

    def _pass(self, sent: Array, to: Comm, source: Comm) -> Array:
        """Sends an array and receives a like one, which lasts until the next call."""
        content = sent.ravel().view(np.uint8)
        if type(to) is TCP and type(source) is TCP:
            answer = self._pass_bare(content, to, source)
        else:
            message = self._wait(_pass_message(content.tobytes(), to, source))
            answer = np.frombuffer(message, np.uint8)
        return answer.view(sent.dtype).reshape(sent.shape)

    def _pass_bare(self, content: Array, to: TCP, source: TCP) -> Array:
        if len(self._room) < len(content):
            self._room = np.empty_like(content)
        answer = self._room[: len(content)]
        unsent, unread = content.data, answer.data
        with _lost_on_failure():
            if to.stream is None or source.stream is None:
                raise ConnectionError("it was closed")
            writer, reader = to.stream.socket, source.stream.socket
            while unsent or unread:
                ready = select.poll()
                if unsent:
                    with suppress(BlockingIOError):
                        unsent = unsent[writer.send(unsent) :]
                if unread:
                    with suppress(BlockingIOError):
                        if not (count := reader.recv_into(unread)):
                            raise ConnectionError("it was closed")
                        unread = unread[count:]
                if unsent:
                    ready.register(writer, select.POLLOUT)
                if unread:
                    ready.register(reader, select.POLLIN)
                if (unsent or unread) and not ready.poll(1000 * _WATCH):
                    self._check_wanted()
        return answer

    def _wait(self, work: Coroutine[Any, Any, Answer]) -> Answer:
        self._waiting = task = self._loop.create_task(work)
        try:
            with _lost_on_failure():
                return self._loop.run_until_complete(task)
        except asyncio.CancelledError:
            raise LinkLost("the fit was cancelled") from None

    def _is_wanted(self) -> bool:
        """Dask cannot stop a running task, and only marks it as no longer wanted."""
        is_closing = self._worker.status.name in ("closing", "closed", "failed")
        return self._task.state in ("executing", "long-running") and not is_closing

    def _check_wanted(self) -> None:
        if not self._is_wanted():
            raise LinkLost("the fit was cancelled")

    def _watch(self) -> None:
        if not self._is_wanted():
            self._waiting.cancel()
        self._loop.call_later(_WATCH, self._watch)

    def _await_neighbours(self) -> None:
        """A neighbour whose loop still ran would take bare bytes for part of a message."""
        client, pause = get_client(), 0.001
        client.set_metadata([*self._meeting, f"linked {self.rank}"], True)
        for step in (*self._steps, *(-step for step in self._steps)):
            place = [*self._meeting, f"linked {(self.rank + step) % self.size}"]
            while not client.get_metadata(place, False):
                self._check_wanted()
                time.sleep(pause := min(1.5 * pause, _WATCH))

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
                await link.write((self._meeting[-1], step))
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


@contextmanager
def _lost_on_failure() -> Iterator[None]:
    try:
        yield
    except LinkLost:
        raise
    except OSError as error:
        raise LinkLost(f"a link between workers failed: {error}") from error


async def _pass_message(message: bytes, to: Comm, source: Comm) -> Any:
    await to.write(message)
    answer = await source.read()
    # A write only queues, and what is left in the queue would wait for the next exchange.
    if isinstance(to, TCP) and to.stream is not None and to.stream.writing():
        await to.stream.write(b"")
    return answer
