"""A trainer whose epochs run on Dask workers. When those change, it goes on from its last backup."""

import logging
import math
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from .._utils.errors import TooLarge
from .._utils.types import State
from ..base.epochs import Slice
from ..base.fitting import EpochFit
from .group import WorkerGroup, WorkerPaused
from .peers import Peers, WorkerLost
from .placement import Placement, place, worthwhile_workers
from .tasks import Future
from .text import SharedText

_SECONDS_BETWEEN_BACKUPS = 30.0  # or ten times as long as the last backup took, if that is more
_SECONDS_FOR_A_RESTART = 10.0
_MAX_LOSSES = 4  # in a row, with no backup between them
_MIN_GAIN = 1.3  # in speed, for which the states are made again on more workers

_log = logging.getLogger("textmodels")


class _WorkersJoined(Exception):
    """So many that starting the epoch again is quicker than finishing it."""


class Rounds(ABC):
    unit, measure = "tokens", "loss"
    work_per_epoch: int

    def __init__(self, text: SharedText, epochs: int, max_states: int) -> None:
        self.text, self.epochs, self._max_states = text, epochs, max(1, max_states)
        self.backup: State = {}  # on the client; empty before the first
        self._group: WorkerGroup | None = None
        self._placement = Placement(0, [])
        self._shunned: set[str] = set()  # the workers that Dask has paused
        self._backed_up: int | None = None  # the epoch after which it was made
        self._done: list[Slice] | None = None  # of this epoch, if it starts from the backup
        self._losses, self._epoch_seconds = 0, math.inf
        self._next_backup, self._each_epoch = time.monotonic() + _SECONDS_BETWEEN_BACKUPS, False

    @abstractmethod
    def bytes_per_state(self, n_states: int) -> float:
        """At least."""

    @abstractmethod
    def start(self, group: WorkerGroup) -> None:
        """Create each worker's state, from the backup if there is one."""

    @abstractmethod
    def train(self, group: WorkerGroup, epoch: int, goes_on: bool) -> Iterator[Slice]:
        """With `goes_on`, the next call will be for the next epoch, which the workers may thus begin."""

    @abstractmethod
    def collect(self, group: WorkerGroup) -> State: ...

    def is_ahead(self) -> bool:
        """Whether the workers have begun the next epoch, so that their state cannot be collected."""
        return False

    @contextmanager
    def serving(self, fit: EpochFit[Any, Any]) -> Iterator[None]:
        """Around the fit's run. The workers' memory is released at the end, however it ends."""
        self._each_epoch = fit.callback is not None or bool(fit.checkpoint)
        cluster = self.text.cluster
        wanted = min(worthwhile_workers(self.text.n_tokens, cluster.threads), self._max_states)
        if wanted > cluster.size:
            cluster.ask_for(wanted)
        try:
            yield
        finally:
            self._release()

    def snapshot(self) -> State:
        return self.backup

    def run_epoch(self, epoch: int) -> Iterator[Slice]:
        if self._backed_up is None:
            self._backed_up = epoch - 1
        while True:
            done: list[Slice] = []
            self._done = done if self._backed_up == epoch - 1 else None
            try:
                group = self._group_after(epoch - 1)
                start, goes_on = time.monotonic(), not self._is_backup_due(epoch, self._epoch_seconds)
                for part in self.train(group, epoch, goes_on):
                    done.append(part)
                    yield part
                self._done, self._epoch_seconds = None, time.monotonic() - start
                if not self.is_ahead() and self._is_backup_due(epoch):
                    self._back_up(group, epoch)
                return
            except _WorkersJoined:
                self._disband()
            except WorkerLost as lost:
                self._disband()
                self._count_loss(lost)
                _log.warning("%s. Going back to epoch %d.", lost, self._backed_up + 1)
            yield from (Slice(-work, -loss, -terms) for work, loss, terms, _ in done)

    def _group_after(self, epoch: int) -> WorkerGroup:
        if self._group is None:
            cluster, before = self.text.cluster, self._placement
            wanted = len(set(before.addresses) - self._shunned) or 1
            workers = cluster.ready_workers(wanted, _SECONDS_FOR_A_RESTART, self._shunned)
            self._placement = place(workers, before.n_states, self._max_states, self.bytes_per_state)
            _log.info("Training on %d workers", len(self._placement.addresses))
            self._group = WorkerGroup(cluster, *self._placement, self._watch_for_new_workers)
            self.start(self._group)
            for missed in range((self._backed_up or 0) + 1, epoch + 1):
                list(self.train(self._group, missed, True))
        return self._group

    def _gain(self) -> float:
        """How much faster training would be on the workers that are there now."""
        workers = self.text.cluster.roster.workers().values()
        ready = [worker for worker in workers if worker.is_ready and worker.address not in self._shunned]
        if len(ready) <= len(self._placement.addresses):
            return 1.0
        possible = place(ready, self._placement.n_states, self._max_states, self.bytes_per_state)
        return possible.speed() / self._placement.speed()

    def _watch_for_new_workers(self) -> None:
        if self._done is not None and (gain := self._gain()) >= _MIN_GAIN:
            share_left = 1 - total(self._done).work / self.work_per_epoch
            if not self._done or share_left * gain > 1:
                raise _WorkersJoined

    def _is_backup_due(self, epoch: int, in_seconds: float = 0) -> bool:
        if self._each_epoch or epoch == self.epochs or time.monotonic() + in_seconds > self._next_backup:
            return True
        return self._gain() >= _MIN_GAIN

    def _back_up(self, group: WorkerGroup, epoch: int) -> None:
        start = time.monotonic()
        self.backup, self._backed_up, self._losses = self.collect(group), epoch, 0
        self._next_backup = time.monotonic() + max(_SECONDS_BETWEEN_BACKUPS, 10 * (time.monotonic() - start))

    def _count_loss(self, lost: WorkerLost) -> None:
        self._losses += 1
        if isinstance(lost, WorkerPaused):
            self._shunned.add(lost.address)
        if self._losses < _MAX_LOSSES:
            return
        message = f"Workers were lost {_MAX_LOSSES} times in a row. The last time: {lost}."
        if isinstance(lost, WorkerPaused):
            raise TooLarge(f"{message} Give the workers more memory.") from None
        raise OSError(f"{message} Workers that die may lack memory.") from None

    def _disband(self) -> None:
        """Without their states, nothing else would keep an adaptive cluster from retiring the workers."""
        cluster = self.text.cluster
        cluster.ask_for(max(len(self._placement.addresses), cluster.size))
        self._release()

    def _release(self) -> None:
        if self._group:
            self._group.release()
        self._group = None


def in_rounds(group: WorkerGroup, rounds: Iterable[dict[str, Any]]) -> Iterator[Slice]:
    """Call each state's `train` with each round's arguments. The next round is always submitted ahead."""
    running: list[Future] = []
    for arguments in rounds:
        before, running = running, group.call_all("train", running, **arguments)
        yield from group.gather(before)
    yield from group.gather(running)


def total(slices: Iterable[Slice], peers: Peers | None = None) -> Slice:
    """With `peers`, training stops after a slice if the run has ended."""
    work, loss, terms, threads = Slice(0, 0, 0)
    for done in slices:
        work, loss, terms = work + done.work, loss + done.loss_sum, terms + done.loss_terms
        threads = max(threads, done.threads)
        if peers:
            peers.require_open()
    return Slice(work, loss, terms, threads)
