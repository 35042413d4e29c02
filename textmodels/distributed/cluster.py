"""The few things that we ask of a Dask client."""

import math
import secrets
import threading
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent import futures as local
from functools import partial
from importlib.metadata import version
from itertools import islice
from operator import getitem
from typing import Any

from .. import __version__
from .._utils.arrays import spans
from .peers import has_peer_interface
from .tasks import Future, FutureSet, Imports, aligned, task
from .worker_monitor import Roster, Worker

_SECONDS_BETWEEN_CHECKS = 0.25
_FAN_IN = 8


class Cluster:
    def __init__(self, client: Any, threads: int | None, imports: Imports) -> None:
        """`threads` are for each worker's kernels. None: as many as Dask gave the smallest worker."""
        self.client, self.futures_in_use, self.imports = client, FutureSet(), imports
        self.roster = Roster(client)
        self._checked: set[str] = set()  # the workers whose version is ours
        self._requests: list[Future] = []
        self._asked_for = 0
        if not self.roster.workers():  # An adaptive cluster starts a worker only for a task.
            self._requests.append(self.futures_in_use.add(client.submit(int, pure=False)))
        self._dask_threads = min(worker.threads for worker in self.ready_workers(1, 0))
        self.threads = threads or self._dask_threads

    @property
    def size(self) -> int:
        """The workers that are ready now, or 1."""
        return max(1, sum(worker.is_ready for worker in self.roster.workers().values()))

    def ready_workers(self, wanted: int, seconds: float, shunned: Collection[str] = ()) -> list[Worker]:
        """After waiting at most so long for so many, and longer for one. The shunned are a last resort."""
        start = time.monotonic()
        while True:
            ready = [worker for worker in self.roster.workers(fresh=True).values() if worker.is_ready]
            found = [worker for worker in ready if worker.address not in shunned]
            if len(found) >= wanted or (ready and time.monotonic() - start >= seconds):
                self._check_versions({worker.address for worker in ready})
                return found or ready
            self.roster.require_progress(set)
            time.sleep(_SECONDS_BETWEEN_CHECKS)

    def ask_for(self, n_workers: int) -> None:
        """Have an adaptive cluster keep so many workers, or its maximum. Any other takes no notice.

        It sizes itself by the time that waiting tasks would take. These wait for a worker that never comes.
        """
        import dask.config
        from dask.utils import parse_timedelta

        if n_workers <= self._asked_for:
            return
        settings = "adaptive.target-duration", "scheduler.unknown-task-duration"
        per_thread, per_task = (parse_timedelta(dask.config.get(f"distributed.{name}")) for name in settings)
        count = (n_workers - self._asked_for) * self._dask_threads * math.ceil(per_thread / per_task)
        self._asked_for = n_workers
        keys = [f"request-workers-{secrets.token_hex(16)}" for _ in range(count)]
        requests = self.client.map(int, range(count), key=keys, workers=["textmodels-never-joins"])
        self._requests += map(self.futures_in_use.add, requests)

    def submit(self, function: Callable[..., Any], *futures: Any, **constants: Any) -> Future:
        """A task that Dask may run anywhere, and again if its result is lost."""
        key = f"{function.__name__.strip('_')}-{secrets.token_hex(16)}"
        job = partial(self.imports, task(function, **constants))
        return self.futures_in_use.add(self.client.submit(job, *futures, key=key))

    def split(self, future: Future, length: int) -> list[Future]:
        """A future for each item of a result, so that each can be sent on its own."""
        items = self.client.map(getitem, [future] * length, range(length), pure=False)
        return list(map(self.futures_in_use.add, items))

    def reduce(self, combine: Callable[..., Any], futures: Sequence[Future]) -> Future:
        """In a tree that keeps their order."""
        while len(futures) > 1:
            futures = [self.submit(combine, *futures[some]) for some in spans(len(futures), _FAN_IN)]
        return futures[0]

    def gather(self, futures: Any, check: Callable[[], None] = lambda: None) -> Any:
        from distributed import KilledWorker

        try:
            return aligned(self.watched(lambda: self.client.gather(futures), check))
        except KilledWorker as error:
            raise OSError(f"Workers die on one task, most likely for lack of memory: {error}") from error

    def each(self, futures: Iterator[Future]) -> Iterator[Any]:
        """The results in order. Only a few tasks are ahead, and the client holds one result at a time."""
        ahead = list(islice(futures, 2 * self.size))
        while ahead:
            yield self.gather(ahead.pop(0))
            ahead += islice(futures, 1)

    def watched(self, action: Callable[[], Any], check: Callable[[], None] = lambda: None) -> Any:
        """Run `action`, which waits on the cluster. `check` and the roster raise if it waits in vain."""
        job: local.Future[Any] = local.Future()

        def run() -> None:
            try:
                job.set_result(action())
            except BaseException as error:
                job.set_exception(error)

        check()
        threading.Thread(target=run, daemon=True).start()
        while not local.wait([job], _SECONDS_BETWEEN_CHECKS).done:
            check()
            self.roster.require_progress(self.futures_in_use.keys)
        if job.exception():
            self.roster.workers(fresh=True)
            check()
        return job.result()

    def require_peer_interface(self) -> None:
        """Raise unless the workers can send messages to each other, as training requires."""
        check = partial(self.client.run, has_peer_interface, workers=sorted(self._checked), on_error="ignore")
        if not all(self.watched(check).values()):
            raise RuntimeError(
                f"Dask {version('distributed')} lacks the worker interface through which training sends "
                "messages. Install a version of dask and distributed that is older than this textmodels."
            )

    def _check_versions(self, addresses: set[str]) -> None:
        if new := sorted(addresses - self._checked):
            ask = partial(self.client.run, partial(self.imports, _version), workers=new, on_error="ignore")
            if others := set(self.watched(ask).values()) - {__version__}:
                raise ValueError(
                    f"A worker has textmodels {others.pop()}, and this process has {__version__}."
                )
            self._checked.update(new)


def _version() -> str:
    return __version__
