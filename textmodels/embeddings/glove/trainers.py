"""The ways of minimising GloVe's objective. Each steps along the gradient of half of it."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..._ext.glove import sgd as kernels
from ..._utils import validation
from ..._utils.arrays import BLOCK, all_finite, spans
from ..._utils.linalg import sparse
from ..._utils.linalg.sparse import Csr
from ..._utils.memory import require_memory
from ..._utils.threads import thread_count
from ..._utils.types import Doubles, Longs, State
from ...base.epochs import Slice
from ...serialization.arrays import read_arrays_into
from .objective import FoldedRows, GloVeSettings, first_rows
from .tiles import Tiles

_ADAGRAD_RATE, _DAMPING = 0.2, 0.008
_NUMBERS_PER_SLICE = 1 << 29  # changed by each core in about 0.1 s


def _require_weight(largest: float) -> None:
    if not 1e-12 < largest < 1e12:
        raise ValueError(
            f"The largest weight of a cell is {largest:g}, and should be near 1. Change cell_weight or x_max."
        )


def _has_diverged(loss: float, zero_loss: float) -> bool:
    """Whether the fit is far worse than that of all zeros."""
    return loss > 10 * zero_loss


class CellScale(NamedTuple):
    """Of a whole matrix's cells."""

    largest_log: float
    largest_weight: float

    def rules_out(self, loss: float) -> bool:
        return _has_diverged(loss, self.largest_weight * (1 + self.largest_log) ** 2)


class StochasticTrainer:
    """AdaGrad or plain SGD, tile by tile. `scale` is given where the tiles are part of a larger matrix."""

    unit, measure = "cells", "loss"

    def __init__(
        self,
        settings: GloVeSettings,
        tiles: Tiles,
        rng: np.random.Generator,
        threads: int,
        scale: CellScale | None = None,
    ) -> None:
        self.epochs, self.work_per_epoch = settings.epochs, tiles.n_cells
        self._tiles, self._rng, self._threads = tiles, rng, min(threads, tiles.n_groups)
        sizes = tiles.n_groups * tiles.words.group_size, tiles.n_groups * tiles.contexts.group_size
        self._words, self._contexts, self._masks = first_rows(settings, *sizes, rng, threads)
        self._histories = [np.ones(size, np.float32) for size in sizes]
        self._scale = scale = scale or CellScale(tiles.largest_log, tiles.largest_weight)
        _require_weight(scale.largest_weight)
        # Plain SGD is stable while the rate times the squared length of a cell block's rows is small,
        # and rows that fit log n have a squared length of about that.
        stable_rate = min(0.05, 0.15 / (1 + scale.largest_log)) / scale.largest_weight
        rate, damping = settings.learning_rate or stable_rate, 0.0
        if settings.optimizer == "adagrad":  # The unit of the weights changes nothing.
            rate = (settings.learning_rate or _ADAGRAD_RATE) / scale.largest_weight
            damping = _DAMPING / scale.largest_weight**2
        self._rule = {
            "rate": rate,
            "damping": damping,
            "log_x_max": math.log(settings.x_max),
            "exponent": settings.weight_exponent,
            "width": settings.width,
        }
        numbers_per_tile = tiles.n_cells * (settings.width + 32) // tiles.n_groups**2
        per_thread = _NUMBERS_PER_SLICE * min(self._threads, thread_count()) // self._threads
        self._tiles_per_slice = self._threads * max(1, per_thread // max(1, numbers_per_tile))

    def run_epoch(self, epoch: int) -> Iterator[Slice]:
        return self.train(self._rng, np.arange(self._tiles.n_groups))

    def train(self, rng: np.random.Generator, groups: Longs) -> Iterator[Slice]:
        """On the cells of these groups of contexts."""
        word_history, context_history = self._histories
        tiles, cells = self._tiles.rounds(rng, groups)
        for turns in spans(len(tiles) if self._tiles.n_cells else 0, self._tiles_per_slice // len(groups)):
            for some in spans(len(groups), self._tiles_per_slice):
                losses, threads = kernels.train(
                    self._rule, self._tiles.cell_blocks, tiles[turns, some], self._words, word_history,
                    self._contexts, context_history, self._masks, self._threads,
                )  # fmt: skip
                n_cells = int(cells[turns, some].sum())
                yield Slice(n_cells, float(losses.sum()), n_cells, threads)

    def has_diverged(self, losses: list[float]) -> bool:
        return self._scale.rules_out(losses[-1]) or not all_finite(self._words, self._contexts)

    def snapshot(self) -> State:
        sums = dict(zip(["word_sums", "context_sums"], self._histories, strict=True))
        return {"words": self._words, "contexts": self._contexts, **sums}

    def resume(self, snapshot: State) -> None:
        read_arrays_into(snapshot, self.snapshot())

    def learned(self, is_last: bool) -> FoldedRows:
        return FoldedRows(self._words[self._tiles.words.rows], self._contexts[self._tiles.contexts.rows])


class FullGradientTrainer:
    """One step an epoch, in float64. Without a learning rate, it is as long as still lowers the loss."""

    unit, measure = "cells", "loss"

    def __init__(self, settings: GloVeSettings, matrix: Csr, rng: np.random.Generator) -> None:
        require_memory(48 * matrix.nnz, f'optimizer="gd" on {matrix.nnz:,} cells', 'Use "adagrad".')
        self.epochs, self.work_per_epoch = settings.epochs, matrix.nnz
        self._matrix, self._weights, self._logs = matrix, settings.weights(matrix.data), np.log(matrix.data)
        _require_weight(self._weights.max())
        self._words_of_cells = np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))
        first = first_rows(settings, matrix.shape[0], matrix.shape[1], rng)
        self._words, self._contexts, self._masks = (rows[:, : settings.width].astype(float) for rows in first)
        self._adaptive = settings.learning_rate is None
        self._rate = settings.learning_rate or 1 / self._weights.max()
        self._errors = self._errors_at(self._words, self._contexts)

    def run_epoch(self, epoch: int) -> Iterator[Slice]:
        matrix, loss = self._matrix, self._loss(self._errors)
        gradients = sparse.wrap(matrix.indptr, matrix.indices, self._weights * self._errors, matrix.shape[1])
        on_words = gradients @ self._contexts * self._masks[0]
        on_contexts = gradients.T @ self._words * self._masks[1]
        with np.errstate(over="ignore", invalid="ignore"):
            while True:
                words = self._words + self._rate * on_words
                contexts = self._contexts + self._rate * on_contexts
                errors = self._errors_at(words, contexts)
                if not self._adaptive or self._loss(errors) <= loss:
                    break
                self._rate /= 2
        self._words, self._contexts, self._errors = words, contexts, errors
        self._rate = min(self._rate * 1.2, 1e30) if self._adaptive else self._rate
        yield Slice(matrix.nnz, self._loss(errors), matrix.nnz)

    def has_diverged(self, losses: list[float]) -> bool:
        return _has_diverged(losses[-1], self._loss(1 + np.abs(self._logs)) / len(self._logs))

    def snapshot(self) -> State:
        return {"words": self._words, "contexts": self._contexts, "rate": self._rate}

    def resume(self, snapshot: State) -> None:
        read_arrays_into(snapshot, {"words": self._words, "contexts": self._contexts})
        self._rate = validation.real("rate", snapshot["rate"], minimum=0)
        self._errors = self._errors_at(self._words, self._contexts)

    def learned(self, is_last: bool) -> FoldedRows:
        return FoldedRows(self._words.astype(np.float32), self._contexts.astype(np.float32))

    def _errors_at(self, words: Doubles, contexts: Doubles) -> Doubles:
        errors: Doubles = self._logs.copy()
        for part in spans(len(errors), BLOCK // words.shape[1]):
            errors[part] -= np.einsum(
                "ij,ij->i", words[self._words_of_cells[part]], contexts[self._matrix.indices[part]]
            )
        return errors

    def _loss(self, errors: Doubles) -> float:
        return float(np.einsum("i,i,i", self._weights, errors, errors))
