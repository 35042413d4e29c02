"""GloVe on a cluster, by DSGD (Gemulla et al., 2011).

Each worker keeps some words with all their counts, and blocks of contexts rotate among the workers. A block
is at one worker at a time, so no row has two writers and nothing has to be merged.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from .._utils.arrays import all_finite
from .._utils.linalg.sparse import Csr
from .._utils.spill_arrays import Budget
from .._utils.types import State
from ..base.epochs import Slice
from ..embeddings.cooccurrence import CooccurrenceFit, MatrixKeys
from ..embeddings.glove.model import CountedWords, GloVeFit
from ..embeddings.glove.objective import FoldedRows, GloVeSettings, first_rows
from ..embeddings.glove.tiles import CELL_BLOCK, RowPermutation, Tiles, balanced_permutation, group_count
from ..embeddings.glove.trainers import CellScale, StochasticTrainer
from ..embeddings.validation import select_training_vocabulary
from ..serialization.arrays import read_array
from .counts import cooccurrence_rows
from .group import WorkerGroup
from .peers import Peers
from .rounds import Rounds, in_rounds, total
from .text import SharedText

_SIDES = ("words", "word_sums"), ("contexts", "context_sums")


def fit_glove(fit: GloVeFit, text: SharedText) -> None:
    words = select_training_vocabulary(text, *fit.counting.limits)
    rng = text.begin(fit.checkpoint, probe=fit.settings.weights(np.geomspace(0.1, 1e6, 100)))
    rounds = _GloVeRounds(text, fit.settings, fit.counting, rng)
    fit.check_counts(rounds.largest_count)
    with rounds.serving(fit):
        fit.run(CountedWords(MatrixKeys.of(words, text.tokenizer), rounds.is_empty, rounds.is_empty), rounds)


class _GloVeRounds(Rounds):
    unit = "cells"

    def __init__(
        self, text: SharedText, settings: GloVeSettings, counting: CooccurrenceFit, rng: np.random.Generator
    ) -> None:
        n_words, cluster, memory = len(text.vocabulary), text.cluster, counting.memory
        super().__init__(text, settings.epochs, n_words)
        x, y, _ = first_rows(settings, n_words, n_words, rng)
        ones = np.ones(n_words, np.float32)
        self.backup = {"words": x, "word_sums": ones, "contexts": y, "context_sums": ones}
        self._settings, self._memory, self._seed = settings, memory, int(rng.integers(2**63))
        self._count = partial(cooccurrence_rows, text, counting.window, memory)
        own = _dealt(min(n_words, cluster.size))
        self._blocks = list(self._count(own))
        self.is_empty, self.work_per_epoch, self.largest_count = np.empty(n_words, bool), 0, 0.0
        summaries = cluster.each(cluster.submit(_sizes_and_largest, block) for block in self._blocks)
        for rows, (sizes, largest) in zip(own, summaries, strict=True):
            self.is_empty[rows] = sizes == 0
            self.work_per_epoch += int(sizes.sum())
            self.largest_count = max(self.largest_count, largest)

    def bytes_per_state(self, n_states: int) -> float:
        """Its words, all contexts, and as many of its cells as `memory` lets it keep off the disk."""
        cells = min(CELL_BLOCK.itemsize / 8 * self.work_per_epoch / n_states, self._memory / 2)
        return cells + float(self.backup["contexts"].nbytes) * (1 + 1 / n_states)

    def start(self, group: WorkerGroup) -> None:
        counts, threads = self.text.vocabulary.counts, self.text.cluster.threads
        n_groups = group_count(self.work_per_epoch, (len(counts), len(counts)), group.size * threads)
        n_groups += -n_groups % group.size
        contexts = balanced_permutation(counts, n_groups, np.random.default_rng([self._seed, 0, 0, 1]))
        blocks, self._blocks = self._blocks, []  # The tiles replace them.
        if len(blocks) != group.size:
            blocks = list(self._count(_dealt(group.size)))
        job = {"settings": self._settings, "memory": self._memory, "seed": self._seed, "threads": threads}
        group.create_states(GloVeWorkerState, blocks, contexts=contexts, **job)
        self._scale = CellScale(*np.max(group.gather(group.call_all("scale")), axis=0).tolist())
        for rank, rows in enumerate(_dealt(group.size)):
            own = self.backup | {name: self.backup[name][rows] for name in _SIDES[0]}
            group.gather(group.call(rank, "resume", group.send(rank, own), scale=self._scale))

    def train(self, group: WorkerGroup, epoch: int, goes_on: bool) -> Iterator[Slice]:
        return in_rounds(group, ({"epoch": epoch, "turn": turn} for turn in range(group.size)))

    def collect(self, group: WorkerGroup) -> State:
        state = {name: np.empty_like(array) for name, array in self.backup.items()}
        for rank, rows in enumerate(_dealt(group.size)):
            own = group.gather(group.call(rank, "snapshot"))
            for side, where in zip(_SIDES, [rows, own["held"]], strict=True):
                for name in side:
                    state[name][where] = own[name]
        return state

    def resume(self, snapshot: State) -> None:
        self.backup = {
            name: np.array(read_array(snapshot, name, np.float32, *array.shape))
            for name, array in self.backup.items()
        }

    def learned(self, is_last: bool) -> FoldedRows:
        return FoldedRows(self.backup["words"].copy(), self.backup["contexts"].copy())

    def has_diverged(self, losses: list[float]) -> bool:
        return self._scale.rules_out(losses[-1]) or not all_finite(*self.backup.values())


def _dealt(n_workers: int) -> list[slice]:
    """Each worker's words."""
    return [slice(rank, None, n_workers) for rank in range(n_workers)]


def _sizes_and_largest(matrix: Csr) -> tuple[Any, float]:
    return np.diff(matrix.indptr), float(matrix.data.max(initial=0))


class GloVeWorkerState:
    """Between epochs it holds the block of its own number."""

    def __init__(
        self,
        counts: Csr,
        peers: Peers,
        contexts: RowPermutation,
        settings: GloVeSettings,
        memory: int,
        seed: int,
        threads: int,
    ) -> None:
        self._peers, self._seed, self._threads = peers, seed, threads
        self._settings, self._contexts, self._groups = settings, contexts, contexts.n_groups // peers.size
        self._tiles = Tiles(
            counts, contexts.n_groups, settings, Budget(memory), self._generator(), threads, contexts
        )

    def scale(self) -> CellScale:
        return CellScale(self._tiles.largest_log, self._tiles.largest_weight)

    def resume(self, state: State, scale: CellScale) -> None:
        self._trainer = StochasticTrainer(
            self._settings, self._tiles, self._generator(), self._threads, scale
        )
        self._arrays = self._trainer.snapshot()
        for side, rows in zip(_SIDES, [self._tiles.words.rows, self._contexts.rows], strict=True):
            for name in side:
                self._arrays[name][rows] = state[name]

    def train(self, epoch: int, turn: int) -> Slice:
        """In turn t, worker i trains block i + t, and then gets the next from worker i + 1."""
        number = (self._peers.rank + turn) % self._peers.size
        groups = np.arange(number * self._groups, (number + 1) * self._groups)
        done = total(self._trainer.train(self._generator(epoch, turn), groups), self._peers)
        arrays, following = [self._arrays[name] for name in _SIDES[1]], (number + 1) % self._peers.size
        received = self._peers.rotate([array[self._rows_of(number)].copy() for array in arrays])
        for array, block in zip(arrays, received, strict=True):
            array[self._rows_of(following)] = block
        return done

    def snapshot(self) -> State:
        """Its words, and the contexts that it holds."""
        rows, block = self._contexts.rows, self._rows_of(self._peers.rank)
        held = np.flatnonzero((block.start <= rows) & (rows < block.stop))
        indices = zip(_SIDES, [self._tiles.words.rows, rows[held]], strict=True)
        return {"held": held} | {name: self._arrays[name][where] for side, where in indices for name in side}

    def _rows_of(self, block: int) -> slice:
        size = self._groups * self._contexts.group_size
        return slice(block * size, (block + 1) * size)

    def _generator(self, *when: int) -> np.random.Generator:
        return np.random.default_rng([self._seed, self._peers.rank, *when])
