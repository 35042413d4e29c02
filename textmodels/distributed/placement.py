"""How many worker states a run has, and which workers hold them."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from .._utils.errors import TooLarge
from .worker_monitor import Worker

_TOKENS_PER_SQUARED_WORKER = 250_000  # for workers of one thread
_MOST_ASKED_FOR = 64


class Placement(NamedTuple):
    n_states: int
    addresses: list[str]  # The states are dealt to these in turn.

    def load(self) -> int:
        """The most states on one worker."""
        return math.ceil(self.n_states / len(self.addresses))

    def speed(self) -> float:
        return self.n_states / self.load()


def worthwhile_workers(n_tokens: int, threads: int) -> int:
    """Training time falls as 1 / n and merging time grows as n, so the best n goes with a square root."""
    return min(math.ceil(math.sqrt(n_tokens / threads / _TOKENS_PER_SQUARED_WORKER)), _MOST_ASKED_FOR)


def place(
    workers: Sequence[Worker], n_before: int, max_states: int, bytes_per_state: Callable[[int], float]
) -> Placement:
    """On as many workers as have the memory.

    A run that had `n_before` states keeps as many if they fit, since its result depends on their number.
    """
    largest_first = sorted(workers, key=_usable_bytes, reverse=True)
    for n_workers in range(most := min(len(workers), max_states), 0, -1):
        chosen = largest_first[:n_workers]
        for n_states in max(n_before, n_workers), n_workers:
            placement = Placement(n_states, [worker.address for worker in chosen])
            if placement.load() * bytes_per_state(n_states) <= _usable_bytes(chosen[-1]):
                return placement
    worker = largest_first[most - 1]
    raise TooLarge(
        f"Each of {most} workers needs {bytes_per_state(most) / 1e9:,.2f} GB for its share of the text and "
        f"its copy of the model. Dask pauses {worker.address} at {_usable_bytes(worker) / 1e9:,.2f} GB. "
        "Raise the workers' memory limit, start fewer on each machine, or train a smaller model."
    )


def _usable_bytes(worker: Worker) -> float:
    import dask.config

    share = dask.config.get("distributed.worker.memory.pause") or 1
    return share * worker.memory_limit or math.inf
