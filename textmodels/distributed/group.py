"""Training state that stays on the Dask workers for a whole run, and the tasks that call its methods.

A worker state holds one shard of the text with its trainer, and changes in place. If each round were a pure
task instead, it would copy the model, and Dask would recover a lost worker by replaying every round.
"""

import secrets
import weakref
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from .cluster import Cluster
from .peers import Peers, WorkerLost
from .tasks import Future, FutureSet, task

_SECONDS_PAUSED = 10.0  # A shorter pause may end by itself, once the worker has spilled other data.

_states: "weakref.WeakValueDictionary[tuple[str, int], _Holder]" = weakref.WeakValueDictionary()


class WorkerPaused(WorkerLost):
    """Dask starts no task on it, and its state cannot be spilled."""

    def __init__(self, message: str, address: str) -> None:
        super().__init__(message)
        self.address = address


class _Holder:
    """A Dask actor, so it is never moved or spilled. It is freed with its future or its client."""

    def __init__(
        self, group: str, rank: int, addresses: Sequence[str], make: Callable[..., object], share: Any
    ) -> None:
        self.peers = Peers(group, rank, addresses)
        weakref.finalize(self, self.peers.close)  # That ends the tasks that still work or wait for it.
        self.state = make(share, self.peers)
        _states[group, rank] = self

    def __sizeof__(self) -> int:
        return 0


class WorkerGroup:
    """The states of one run, numbered by rank. If workers are fewer than states, some hold two."""

    def __init__(
        self, cluster: Cluster, size: int, addresses: Sequence[str], check: Callable[[], None]
    ) -> None:
        """`check` is called while the client waits, and may raise."""
        self.size, self._cluster, self._client, self._own_check = size, cluster, cluster.client, check
        self.addresses = [addresses[i % len(addresses)] for i in range(size)]
        self._name = secrets.token_hex(8)
        self._held: list[Future] = []
        self._futures_in_use = FutureSet()

    def create_states(self, make: Callable[..., object], shares: Sequence[Future], **constants: Any) -> None:
        """State i is make(shares[i], peers, **constants)."""
        for rank, share in enumerate(shares):
            holder = partial(_Holder, self._name, rank, self.addresses, task(make, **constants))
            self._held.append(self._submit(rank, "state", holder, share, actor=True))
        self.gather(self._held)
        self._held += [self._submit(i, "stay", partial(_stay, self._name, i)) for i in range(self.size)]

    def release(self) -> None:
        self._futures_in_use.release()

    def call(self, rank: int, method: str, *futures: Any, after: Future = None, **constants: Any) -> Future:
        """To keep a state's calls in order, gather the result of the call before, or give it as `after`."""
        return self._submit(rank, method, task(_call, self._name, rank, method, **constants), after, *futures)

    def call_all(self, method: str, after: Sequence[Future] = (), **constants: Any) -> list[Future]:
        """Only a method that is called on all states may exchange messages."""
        return [
            self.call(rank, method, after=after[rank] if after else None, **constants)
            for rank in range(self.size)
        ]

    def send(self, rank: int, value: Any) -> Future:
        scatter = partial(self._client.scatter, [value], [self.addresses[rank]], hash=False)
        return self._futures_in_use.add(self._cluster.watched(scatter, self._check)[0])

    def gather(self, futures: Any) -> Any:
        return self._cluster.gather(futures, self._check)

    def _submit(self, rank: int, name: str, job: Any, *futures: Any, actor: bool = False) -> Future:
        where = {"key": f"{name}-{secrets.token_hex(16)}", "workers": [self.addresses[rank]], "actor": actor}
        try:
            future = self._client.submit(partial(self._cluster.imports, job), *futures, **where)
        except Exception:
            self._cluster.roster.workers(fresh=True)
            self._check()
            raise
        return self._futures_in_use.add(future)

    def _check(self) -> None:
        workers = self._cluster.roster.workers()
        for address in self.addresses:
            if (worker := workers.get(address)) is None or worker.status not in ("running", "paused"):
                raise WorkerLost(f"Worker {address} was lost")
            if worker.status == "paused" and worker.seconds_in_status > _SECONDS_PAUSED:
                raise WorkerPaused(worker.pause_told(), address)
        self._own_check()


def _call(group: str, rank: int, method: str, after: object, /, *arguments: Any, **constants: Any) -> Any:
    """The task leaves the worker's thread pool, since the state that it waits for may need a thread there."""
    from distributed import secede

    run = getattr(_holder(group, rank).state, method)
    secede()
    return run(*arguments, **constants)


def _stay(group: str, rank: int) -> None:
    """Lasts as long as the state. An adaptive cluster never retires a worker with a task that has seceded."""
    from distributed import secede

    secede()
    with suppress(WorkerLost):
        peers = _holder(group, rank).peers
        peers.wait_for(lambda: False)


def _holder(group: str, rank: int) -> _Holder:
    if (holder := _states.get((group, rank))) is None:
        raise WorkerLost("A worker was restarted at its old address")
    return holder
