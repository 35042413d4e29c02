"""The counts of words by topics, in the two layouts that the samplers use."""

from collections.abc import Iterator

import numpy as np

from ..._ext.topics import gibbs as kernels
from ..._utils.arrays import LINE, Count, aligned_rows, offsets_of, spans, weighted_spans
from ..._utils.linalg import sparse
from ..._utils.linalg.sparse import Csr, SparseRows
from ..._utils.types import Ids, Longs
from .tokens import CELLS_PER_BLOCK, TokenArrays, order_in_rows


def padded(count: Count) -> Count:
    """Up to a whole number of the kernel's vectors."""
    return count + -count % kernels.VECTOR


class DenseTable:
    """For _ext/topics/dense.pxd: a row of counts for each word."""

    word_offsets = sizes = None

    def __init__(self, tokens: TokenArrays, topics: Ids, n_topics: int) -> None:
        self._width = width = padded(n_topics)
        self.cells: Ids = _zeros(len(tokens.frequencies) * width)
        for part in spans(len(topics), CELLS_PER_BLOCK):
            np.add.at(self.cells, tokens.words[part].astype(np.int64) * width + topics[part], np.int32(1))

    def fill(self, counts: Csr) -> None:
        self.cells[:] = 0
        rows = np.repeat(np.arange(counts.shape[0]) * self._width, np.diff(counts.indptr))
        self.cells[rows + counts.indices] = counts.data

    def count_ranges(self) -> tuple[Longs, Ids]:
        """Where each word's counts start, and how many there are."""
        starts = np.arange(0, len(self.cells), self._width, dtype=np.int64)
        return starts, np.full(len(starts), self._width, np.int32)

    def rows(self) -> Iterator[SparseRows]:
        table = self.cells.reshape(-1, self._width)
        for part in spans(len(table), CELLS_PER_BLOCK // self._width):
            block = table[part]
            filled = np.flatnonzero(block)
            topics = (filled % self._width).astype(np.int32)
            yield SparseRows(np.count_nonzero(block, axis=1), topics, block.ravel()[filled])


class SparseTable:
    """For the sparse sampler: each word has room for all the topics it can have, and for their counts."""

    def __init__(self, tokens: TokenArrays, topics: Ids, n_topics: int) -> None:
        from scipy.sparse import csr_matrix

        shape = len(tokens.frequencies), n_topics
        most = np.minimum(tokens.frequencies, n_topics)
        self.word_offsets: Longs = offsets_of(padded(most))
        self.fill(csr_matrix((np.ones(len(topics), np.int32), (tokens.words, topics)), shape))

    def fill(self, counts: Csr) -> None:
        self.sizes: Ids = _zeros(LINE * counts.shape[0])[::LINE]  # Different threads change neighbours.
        self.sizes[:] = np.diff(counts.indptr)
        self.cells: Ids = _zeros(2 * int(self.word_offsets[-1]))
        for words, block in sparse.row_blocks(counts, CELLS_PER_BLOCK):
            of_topics, of_counts = self._indices(np.arange(words.start, words.stop, dtype=np.int32))
            self.cells[of_topics], self.cells[of_counts] = block.columns, block.values

    def count_ranges(self) -> tuple[Longs, Ids]:
        return self.word_offsets[:-1] + self.word_offsets[1:], self.sizes

    def rows(self) -> Iterator[SparseRows]:
        words, sizes = np.arange(len(self.sizes), dtype=np.int32), self.sizes.astype(np.int64)
        for part in weighted_spans(sizes, CELLS_PER_BLOCK):
            topics, counts = (self.cells[indices] for indices in self._indices(words[part]))
            order = order_in_rows(sizes[part], topics)
            yield SparseRows(sizes[part], topics[order], counts[order])

    def order(self) -> Ids:
        """Each word's topics as they lie now. Which topic a random number draws depends on that."""
        topics: Ids = self.cells[self._indices(np.arange(len(self.sizes), dtype=np.int32))[0]]
        return topics

    def reorder(self, topics: Ids) -> None:
        """Lay a new table, whose topics are sorted, out as `order` found it."""
        of_topics, of_counts = self._indices(np.arange(len(self.sizes), dtype=np.int32))
        order = np.lexsort((topics, np.repeat(np.arange(len(self.sizes)), self.sizes)))
        if not np.array_equal(topics[order], self.cells[of_topics]):
            raise ValueError("its table of topics does not match its tokens.")
        self.cells[of_topics], self.cells[of_counts[order]] = topics, self.cells[of_counts]

    def _indices(self, words: Ids) -> tuple[Longs, Longs]:
        """Where the topics of these words are, and where their counts."""
        sizes, offsets = self.sizes[words].astype(np.int64), self.word_offsets[words]
        topics = np.arange(sizes.sum()) + np.repeat(2 * offsets - (sizes.cumsum() - sizes), sizes)
        return topics, topics + np.repeat(self.word_offsets[words + 1] - offsets, sizes)


def _zeros(size: int) -> Ids:
    """They start on a cache line."""
    return aligned_rows(1, size)[0, :size].view(np.int32)
