"""The epoch loop that every iterative model runs in: progress, Ctrl-C, callback, divergence, checkpoint."""

import logging
import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, Protocol, TypeAlias, TypeVar

import numpy as np

from .._utils.errors import Diverged
from .._utils.progress import progress_bar
from .._utils.threads import log_threads
from .._utils.types import State
from .checkpoint import Checkpoint, History

Learned = TypeVar("Learned", covariant=True)
Callback: TypeAlias = Callable[[Any, int], object]

_log = logging.getLogger("textmodels")


class Slice(NamedTuple):
    """What one kernel call did. A call lasts about 0.1 s, and Python sees Ctrl-C between two."""

    work: int
    loss_sum: float
    loss_terms: float
    threads: int = 1  # that ran the kernel


class Trainer(Protocol[Learned]):
    """Owns the arrays of one run."""

    unit: str  # what `work` counts
    measure: str  # what `loss_sum` sums
    epochs: int
    work_per_epoch: int

    def run_epoch(self, epoch: int) -> Iterator[Slice]:
        """Train for the epoch, counted from 1."""

    def has_diverged(self, losses: list[float]) -> bool:
        """Whether the parameters are beyond use, given the mean loss of each epoch so far."""

    def snapshot(self) -> State:
        """All that an epoch changes, apart from the generator."""

    def resume(self, snapshot: State) -> None:
        """Take a snapshot back. It is not trusted: raise ValueError for whatever does not fit."""

    def learned(self, is_last: bool) -> Learned:
        """What the model's `Fit` publishes. Unless `is_last`, training goes on, so this must be a copy."""


def run_epochs(
    model: object,
    trainer: Trainer[object],
    publish: Callable[[list[float], bool], None],
    callback: Callback | None,
    progress: bool | None,
    checkpoint: Checkpoint,
) -> None:
    """Train to the end, or until `callback` says stop. `publish(losses, is_last)` updates `model`."""
    name = type(model).__name__
    losses, is_stopped = checkpoint.resume(trainer.resume)
    if (left := trainer.epochs - len(losses)) <= 0 or (is_stopped and callback is not None):
        publish(losses, left <= 0)
        return
    with progress_bar(progress, name, trainer.unit, left * trainer.work_per_epoch) as bar:
        for epoch in range(len(losses) + 1, trainer.epochs + 1):
            total, terms, mean = 0.0, 0.0, losses[-1] if losses else 0.0
            threads = 1
            for done in trainer.run_epoch(epoch):
                threads = max(threads, done.threads)
                total, terms = total + done.loss_sum, terms + done.loss_terms
                mean = total / terms if terms else mean
                bar.advance(done.work, f"epoch {epoch}/{trainer.epochs}, {trainer.measure} {mean:.4f}")
                if not math.isfinite(mean):
                    break
            losses.append(mean)
            if not math.isfinite(mean) or trainer.has_diverged(losses):
                raise Diverged(f"{name} diverged in epoch {epoch} (loss {mean:.4g}). Lower learning_rate.")
            _log.info("%s: epoch %d of %d, %s %.6f", name, epoch, trainer.epochs, trainer.measure, mean)
            log_threads(name, threads)
            if checkpoint:
                checkpoint.save(trainer.snapshot(), History(losses))
            last = epoch == trainer.epochs
            if last or callback is not None:
                publish(list(losses), last)
            if callback is not None and _is_stop_request(callback(model, epoch)):
                if checkpoint and not last:
                    checkpoint.save(trainer.snapshot(), History(losses, is_stopped=True))
                return


def _is_stop_request(result: object) -> bool:
    if result is not None and not isinstance(result, bool | np.bool_):
        raise TypeError(
            f"callback must return True to stop training, or False or None to continue; got {result!r:.60}."
        )
    return bool(result)
