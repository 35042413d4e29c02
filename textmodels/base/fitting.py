"""The protocol through which a model is fitted alike by its own `fit`, by `compat` and on a cluster.

1. Making a `Fit` checks the model's settings, before any text is read.
2. The caller turns ids and offsets into what was learned: by counting, or through a `Trainer`.
3. `publish` puts that on the model. No earlier step changes the model.

Checks and warnings belong in the `Fit`, so that every caller gets them.
"""

from abc import ABC, abstractmethod
from typing import Any, Generic, TypeVar

from .._utils.threads import thread_count
from .._utils.types import PathLike
from .checkpoint import Checkpoint
from .epochs import Callback, Trainer, run_epochs

Source = TypeVar("Source")  # what a model keeps of its input, such as the words and the tokenizer
Learned = TypeVar("Learned")


class Fit(ABC, Generic[Source, Learned]):
    def __init__(self, model: Any) -> None:
        self.threads = thread_count(model.workers)
        self.progress: bool | None = model.progress

    @abstractmethod
    def publish(self, source: Source, learned: Learned) -> None: ...


class EpochFit(Fit[Source, Learned]):
    """For a model that is trained in epochs."""

    history_attribute = "loss_"

    def __init__(
        self, model: Any, callback: Callback | None, checkpoint: PathLike | None, on_cluster: bool
    ) -> None:
        super().__init__(model)
        if callback is not None and not callable(callback):
            raise TypeError(f"callback must be a function of (model, epoch), not {callback!r}.")
        self._estimator, self.callback = model, callback
        self.checkpoint = Checkpoint(checkpoint, model, "a cluster" if on_cluster else "one machine")
        self.earlier_history: list[float] = []  # of a model that is being trained further

    def run(self, source: Source, trainer: Trainer[Learned]) -> None:
        """Train to the end. The model is published then, and before each call of the callback."""

        def publish(history: list[float], is_last: bool) -> None:
            self.publish(source, trainer.learned(is_last))
            setattr(self._estimator, self.history_attribute, self.earlier_history + history)

        run_epochs(self._estimator, trainer, publish, self.callback, self.progress, self.checkpoint)
