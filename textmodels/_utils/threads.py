"""How many threads to use, and how to share a process with other users of threads."""

import logging
import math
import os
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

import numpy as np

from .._ext import cpu_isas, supported_isas
from .._ext.common import runtime
from . import validation
from .cgroups import cpu_quota
from .errors import warn

MAX_THREADS = 1024

_log = logging.getLogger("textmodels")


def validate_workers(name: str, value: object) -> int:
    """Return `value`, a thread count or -1 for the default count."""
    return -1 if validation.integer(name, value, -1, MAX_THREADS) == -1 else validation.integer(name, value)


def thread_count(workers: object = None) -> int:
    """`workers` if given, else the limit set by OMP_NUM_THREADS or threadpoolctl, else every usable CPU."""
    if not (isinstance(workers, int) and workers == 1):
        _warn_of_a_slow_build()
    if workers is not None and (count := validate_workers("workers", workers)) != -1:
        return count
    requested = runtime.default_threads()
    if requested != runtime.PROCESSORS or os.environ.get("OMP_NUM_THREADS"):
        return min(requested, MAX_THREADS)
    return math.ceil(min(runtime.processors(), cpu_quota()))


@cache
def _warn_of_a_slow_build() -> None:
    """Once. pip hides the warnings of a build, so this is where its user can learn of them."""
    if not runtime.OPENMP:
        way_out = "run `brew install libomp`" if sys.platform == "darwin" else "get a compiler with OpenMP"
        warn(
            f"textmodels was built without OpenMP, so it runs on one thread. To use every CPU, {way_out} and "
            "install it again with --force-reinstall --no-cache-dir.",
            RuntimeWarning,
        )
    if (best := cpu_isas()[0]) not in supported_isas():
        warn(
            f"This build of textmodels lacks the {best} kernels for this CPU, and is slower.", RuntimeWarning
        )


def log_threads(task: str, count: int) -> None:
    """Small inputs get fewer threads than `workers`. The log says how many really ran."""
    _log.debug("%s ran on %d threads", task, count, extra={"threads": count})


def run_cancellably(kernel: Callable[..., Any], *arguments: Any) -> Any:
    """Run a long kernel on another thread, so that this one can take Ctrl-C.

    The kernel gets one more argument: a flag that it must poll, and that is set when it should give up.
    """
    cancelled = np.zeros(1, np.int32)
    with ThreadPoolExecutor(1) as pool:
        try:
            return pool.submit(kernel, *arguments, cancelled).result()
        finally:
            cancelled[0] = True


def fork_safe_lock() -> threading.Lock:
    """A lock that no forked child inherits in the locked state."""
    lock = threading.Lock()
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release)
    return lock


class _BlasLimit:
    """Lowers the process-wide BLAS thread count, and never raises it: a lower count is the user's limit.

    Of calls that overlap, the last restores it.
    """

    def __init__(self) -> None:
        self._lock, self._users, self._restore = fork_safe_lock(), 0, ExitStack()
        self._pools: Any = None

    @contextmanager
    def __call__(self, threads: int) -> Iterator[None]:
        from threadpoolctl import ThreadpoolController

        with self._lock:
            self._pools = self._pools or ThreadpoolController().select(user_api="blas")
            if not self._users:
                for pool in self._pools.lib_controllers:
                    if (current := pool.num_threads) and current > threads:
                        self._restore.callback(pool.set_num_threads, current)
                        pool.set_num_threads(threads)
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    self._restore.close()


blas_threads = _BlasLimit()
