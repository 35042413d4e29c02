"""A cluster's workers and their health. Dask itself waits for ever on a worker that is paused or frozen."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from .._utils.errors import TooLarge

_SECONDS_BETWEEN_POLLS = 1.0
_SECONDS_FOR_A_WORKER = 120.0
_SECONDS_STUCK = 30.0  # for a paused worker that runs nothing, and so will free nothing
_SECONDS_QUIET = 30.0  # without a heartbeat. Then the user is told.
_SECONDS_SILENT = 600.0  # Dask gives up on a worker sooner, unless its worker-ttl is off.

_log = logging.getLogger("textmodels")


class Worker(NamedTuple):
    address: str
    threads: int
    status: str  # "running", "paused", or one that is on its way out
    seconds_in_status: float
    seconds_idle: float  # in this status, without a running task
    seconds_silent: float
    memory: int
    memory_limit: int  # 0 for none

    @property
    def is_ready(self) -> bool:
        return self.status == "running" and self.seconds_silent < _SECONDS_QUIET

    def pause_told(self) -> str:
        limit = f" of its {self.memory_limit / 1e9:,.2f} GB" if self.memory_limit else ""
        return f"Worker {self.address} is paused for lack of memory, at {self.memory / 1e9:,.2f} GB{limit}"


class Roster:
    """Asks the scheduler at most once a second. Times are by this process's clock, from its first sight."""

    def __init__(self, client: Any) -> None:
        self._client = client
        self._workers: dict[str, Worker] = {}
        self._worker_info: dict[str, dict[str, Any]] = {}
        self._since: dict[tuple[str, str], tuple[object, float]] = {}
        self._polled, self._had_workers = -_SECONDS_BETWEEN_POLLS, time.monotonic()

    def workers(self, fresh: bool = False) -> dict[str, Worker]:
        """By address, in order."""
        if fresh or time.monotonic() - self._polled >= _SECONDS_BETWEEN_POLLS:
            found, before = self._fetch_worker_info(), self._workers
            self._polled = time.monotonic()
            self._workers = {address: self._worker(address, found[address]) for address in sorted(found)}
            if found:
                self._had_workers = self._polled
            for address in self._workers.keys() & before.keys():
                if before[address].seconds_silent < _SECONDS_QUIET <= self._workers[address].seconds_silent:
                    _log.warning(
                        "Worker %s does not answer. Waiting for it, or for Dask to drop it.", address
                    )
        return self._workers

    def require_progress(self, keys: Callable[[], set[object]]) -> None:
        """Raise if the tasks with these keys would wait for ever."""
        workers = self.workers().values()
        if self._polled - self._had_workers > _SECONDS_FOR_A_WORKER:
            raise TimeoutError(f"The cluster has had no worker for {_SECONDS_FOR_A_WORKER:.0f} seconds.")
        if silent := [worker.address for worker in workers if worker.seconds_silent > _SECONDS_SILENT]:
            raise TimeoutError(f"Worker {silent[0]} has not answered for {_SECONDS_SILENT:.0f} seconds.")
        stuck = [w for w in workers if w.status == "paused" and w.seconds_idle > _SECONDS_STUCK]
        for worker in stuck:
            assigned = self._client.processing([worker.address]).get(worker.address, ())
            if len(stuck) == len(workers) or keys().intersection(assigned):
                raise TooLarge(f"{worker.pause_told()}, and does not recover. Give the workers more memory.")

    def _fetch_worker_info(self) -> dict[str, dict[str, Any]]:
        """Ask the scheduler itself: `Client.scheduler_info` can return a cache that lacks workers."""
        client = self._client
        if client.status != "running" or (scheduler := client.scheduler) is None:
            raise ConnectionError("The client is closed, or has lost its scheduler.")
        # After a connection error the previous result is reused. The client's status reports a lasting one.
        with suppress(OSError):
            self._worker_info = client.sync(scheduler.identity)["workers"]
        return self._worker_info

    def _worker(self, address: str, facts: dict[str, Any]) -> Worker:
        def seconds_with(what: str, value: object) -> float:
            if self._since.get((address, what), (None,))[0] != value:
                self._since[address, what] = value, self._polled
            return self._polled - self._since[address, what][1]

        status, metrics = facts["status"], facts["metrics"]
        is_busy = bool(metrics.get("task_counts", {}).get("executing"))
        unchanged = seconds_with("work", (status, is_busy))
        return Worker(
            address,
            facts["nthreads"],
            status,
            seconds_in_status=seconds_with("status", status),
            seconds_idle=0 if is_busy else unchanged,
            seconds_silent=seconds_with("heartbeat", facts["last_seen"]),
            memory=metrics.get("memory", 0),
            memory_limit=facts["memory_limit"] or 0,
        )
