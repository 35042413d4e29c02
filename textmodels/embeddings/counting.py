"""From a corpus to the rows of its co-occurrence matrix."""

from collections.abc import Iterator
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np

from .._ext.text import cooccurrence as kernels
from .._utils.arrays import offsets_of, spans, weighted_spans
from .._utils.linalg.row_builder import RowBuilder
from .._utils.linalg.sparse import SparseRows
from .._utils.progress import Progress
from .._utils.spill_arrays import Budget
from .._utils.types import Doubles, Ids, Longs
from ..corpus.encoded import Encoded

_PAIRS_PER_PIECE = 1 << 23  # A word with more is counted in pieces, each a few hundredths of a second.
_PAIRS_PER_THREAD = 1 << 24  # in one call of the kernel
_CELLS_PER_THREAD = 1 << 19
_TOKENS_PER_CALL = 1 << 22


class Window(NamedTuple):
    size: int
    harmonic: bool
    symmetric: bool
    linear: bool = False  # Weights fall linearly, which is the mean effect of word2vec's shrinking windows.

    def weights(self, reach: int) -> Doubles:
        """By distance, from 1."""
        distances = np.arange(1.0, reach + 1)
        return 1 / distances if self.harmonic else 1 - self.linear * (distances - 1) / self.size


class PairCounter:
    """Counts the pairs among the text's first words. `counts` says how often each of those occurs."""

    def __init__(self, text: Encoded, counts: Longs, window: Window, budget: Budget, threads: int) -> None:
        reach = min(window.size, text.longest_document() - 1)
        self._weights = window.weights(reach)
        self._symmetric, self._pairs_per_token = window.symmetric, reach * (1 + window.symmetric)
        self._offsets = offsets_of(counts)
        n_words, n_positions = len(counts), int(self._offsets[-1])
        # Each thread needs a row of sums. Those may take a quarter of the budget, and so may the results.
        threads = max(
            1, min(threads, n_positions * self._pairs_per_token >> 20, budget.left // (32 * n_words))
        )
        self._threads = threads
        self._cells_per_call = min(threads * max(_CELLS_PER_THREAD, n_words), budget.left // 96)
        self._builder = RowBuilder(n_words, self._cells_per_call, threads)
        budget.spend(self._builder.nbytes)
        self._stream, self._positions = _index_positions(text, self._offsets, budget, threads)

    def rows(self, bar: Progress) -> Iterator[SparseRows]:
        """All rows in order. A block is valid until the next is asked for."""
        offsets, n_words = self._offsets, len(self._offsets) - 1
        piece = max(1, _PAIRS_PER_PIECE // self._pairs_per_token)
        n_heavy = int(np.flatnonzero(np.diff(offsets) > piece).max(initial=-1)) + 1
        starts = [np.arange(offsets[word], offsets[word + 1], piece) for word in range(n_heavy)]
        blocks = self._count(np.concatenate([*starts, offsets[n_heavy : n_heavy + 1]]), bar)
        pieces = (
            (block.columns[start:stop], block.values[start:stop])
            for block in blocks
            for start, stop in pairwise(offsets_of(block.sizes))
        )
        for n_pieces in map(len, starts):
            sums = np.zeros(n_words)
            for columns, values in islice(pieces, n_pieces):
                np.add.at(sums, columns, values)
            columns = np.flatnonzero(sums).astype(np.int32)
            yield SparseRows(np.array([len(columns)]), columns, sums[columns])
        yield from self._count(offsets[n_heavy:], bar)

    def _count(self, offsets: Longs, bar: Progress) -> Iterator[SparseRows]:
        """Row i sums the windows around the indexed positions from offsets[i] to offsets[i + 1]."""
        pairs = np.diff(offsets) * self._pairs_per_token
        by_time = pairs * self._cells_per_call // (self._threads * _PAIRS_PER_THREAD)
        for part in weighted_spans(np.maximum(self._builder.capacity(pairs), by_time), self._cells_per_call):
            some = offsets[part.start : part.stop + 1]
            bar.advance(int(some[-1] - some[0]))
            yield self._builder.build(
                pairs[part],
                kernels.count_rows,
                self._stream,
                self._positions,
                some,
                self._weights,
                self._symmetric,
            )


def _index_positions(text: Encoded, offsets: Longs, budget: Budget, threads: int) -> tuple[Ids, Longs]:
    """The kept words with -1 around each document, and an inverted index of that stream."""
    n_positions, n_words, document_offsets = int(offsets[-1]), len(offsets) - 1, text.offsets
    threads = max(1, min(threads, n_positions // (2 * n_words)))  # Each counts every word.
    parts = list(spans(text.n_tokens, threads * max(_TOKENS_PER_CALL, 2 * n_words)))
    n_separators = 1 + min(n_positions + threads * len(parts), text.n_documents)
    stream = budget.empty(n_positions + n_separators, np.int32)
    positions = budget.empty(n_positions, np.int64)
    next_index, scratch = offsets[:-1].copy(), np.empty((threads, n_words), np.int64)
    stream[0], length = -1, 1
    for part in parts:
        ends = document_offsets[
            slice(*np.searchsorted(document_offsets, [part.start, part.stop], side="right"))
        ]
        ends = np.append(ends[np.diff(ends, prepend=-1) > 0], part.stop + 1)
        cuts = part.start + (part.stop - part.start) * np.arange(threads + 1, dtype=np.int64) // threads
        length = kernels.index_positions(text.ids, cuts, ends, stream, length, positions, next_index, scratch)
    return stream, positions
