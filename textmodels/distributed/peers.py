"""Messages from worker to worker, over Dask's own connections, as in its peer-to-peer shuffle.

The scheduler never hears of them. If each were a task, a round of n workers would have n^2 tasks. Dask has no
documented interface for such messages, so a fit first checks `has_peer_interface`.
"""

import asyncio
import threading
from collections.abc import Callable, Mapping, MutableMapping, Sequence
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

from .tasks import aligned

_SENT_AT_ONCE = 8  # messages of one worker
_SECONDS_BETWEEN_CHECKS = 1.0

_listening: "WeakValueDictionary[tuple[str, int], Peers]" = WeakValueDictionary()  # in this process


class WorkerLost(Exception):
    """A worker cannot go on. The message says which, and why."""


class _Message(NamedTuple):
    step: int  # All workers count their exchanges alike.
    sender: int
    content: Any


class Peers:
    """One worker state's link to the others of its group. All must call the same methods in the same order.

    Within a process a message is not copied, so its sender must not change it before the receiver answers.
    """

    def __init__(self, group: str, rank: int, addresses: Sequence[str]) -> None:
        from distributed import get_worker

        self.rank, self.size = rank, len(addresses)
        self._group, self._addresses, self._worker = group, addresses, get_worker()
        self._inbox: dict[tuple[int, int], Any] = {}
        self._step, self._is_closed, self._news = 0, False, threading.Condition()
        self._worker.handlers["textmodels_message"] = _deliver
        _listening[group, rank] = self

    def all_to_all(self, contents: Sequence[Any]) -> list[Any]:
        """Send item j to rank j. Returns what each rank sent here."""
        in_turn = [(self.rank + i) % self.size for i in range(self.size)]  # Not all send to rank 0 first.
        return self._exchange({rank: contents[rank] for rank in in_turn}, range(self.size))

    def all_gather(self, content: Any) -> list[Any]:
        """Each rank's content."""
        return self.all_to_all([content] * self.size)

    def rotate(self, content: Any) -> Any:
        """Send to the rank before. Returns what the rank after sent."""
        return self._exchange({(self.rank - 1) % self.size: content}, [(self.rank + 1) % self.size])[0]

    def close(self) -> None:
        self._is_closed = True
        self._wake()

    def require_open(self) -> None:
        if self._is_closed or self._worker.status.name in ("closing", "closed", "failed"):
            raise WorkerLost(f"Worker {self._addresses[self.rank]} has left the run")

    def wait_for(self, condition: Callable[[], object]) -> None:
        """Raises WorkerLost once this link is closed."""
        with self._news:
            while not condition():
                self.require_open()
                self._news.wait(_SECONDS_BETWEEN_CHECKS)

    def receive(self, message: _Message) -> None:
        self._inbox[message.step, message.sender] = message.content
        self._wake()

    def _wake(self, *_: object) -> None:
        with self._news:
            self._news.notify_all()

    def _exchange(self, contents: Mapping[int, Any], senders: Sequence[int]) -> list[Any]:
        self._step += 1
        expected = {(self._step, sender) for sender in senders}
        sending = asyncio.run_coroutine_threadsafe(self._send_all(contents), self._worker.loop.asyncio_loop)
        sending.add_done_callback(self._wake)
        try:
            self.wait_for(sending.done)
            sending.result()
        finally:
            sending.cancel()
        self.wait_for(lambda: expected <= self._inbox.keys())
        return [aligned(self._inbox.pop((self._step, sender))) for sender in senders]

    async def _send_all(self, contents: Mapping[int, Any]) -> None:
        waiting = iter(contents.items())

        async def send_some() -> None:
            for rank, content in waiting:
                await self._send(rank, _Message(self._step, self.rank, content))

        await asyncio.gather(*(send_some() for _ in range(min(_SENT_AT_ONCE, len(contents)))))

    async def _send(self, rank: int, message: _Message) -> None:
        from distributed.protocol import to_serialize

        own, address = self._addresses[self.rank], self._addresses[rank]
        if address == own:
            was_taken = _deliver(self._group, rank, message)
        else:
            try:
                send = self._worker.rpc(address).textmodels_message
                was_taken = await send(group=self._group, rank=rank, message=to_serialize(message))
            except (OSError, ValueError) as error:  # A new process at the old address has no such handler.
                raise WorkerLost(f"Worker {own} cannot reach {address} ({error})") from error
        if not was_taken:
            raise WorkerLost(f"Worker {address} has left the run")


def has_peer_interface(dask_worker: Any) -> bool:
    """Return whether the worker has the undocumented attributes that `Peers` uses. It runs on the worker."""
    return (
        isinstance(getattr(dask_worker, "handlers", None), MutableMapping)
        and callable(getattr(dask_worker, "rpc", None))
        and hasattr(getattr(dask_worker, "loop", None), "asyncio_loop")
    )


def _deliver(group: str, rank: int, message: _Message) -> bool:
    if peers := _listening.get((group, rank)):
        peers.receive(message)
    return peers is not None
