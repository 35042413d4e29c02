"""The cells of a matrix, laid out in the order in which GloVe trains on them.

Words and contexts are each split at random into groups, and a tile holds the cells of one group of words
and one of contexts. Tiles that share no group run at once without a race, as in DSGD (Gemulla et al., 2011),
and their rows stay in the cache.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..._ext.glove import tiling as kernels
from ..._utils.arrays import BLOCK, offsets_of, weighted_spans
from ..._utils.linalg import sparse
from ..._utils.linalg.sparse import Csr, SparseRows
from ..._utils.spill_arrays import Budget
from ..._utils.types import Ids, Longs
from .objective import GloVeSettings

# as in _ext/glove/cell_blocks.pxd
CELL_BLOCK = np.dtype([("word", "i4"), ("size", "i4"), ("contexts", "u2", 8), ("log_counts", "f4", 8)])

_CELLS_PER_RUN = 40  # of one word in one tile, on average: shorter runs leave many cell blocks part empty
_MAX_GROUPS = 64  # unless the threads or the limits below need more
_MAX_CELLS_PER_TILE = 1 << 21
_MIN_CELLS_PER_TILE = 1 << 12  # for a thread to be worth waking
_LARGEST_GROUP = 1 << 16


def group_count(n_cells: int, shape: tuple[int, int], threads: int, tiles_per_thread: int = 1) -> int:
    by_runs = min(n_cells // (shape[0] * _CELLS_PER_RUN), _MAX_GROUPS)
    wanted = min(max(by_runs, 4, tiles_per_thread * threads), math.isqrt(n_cells // _MIN_CELLS_PER_TILE))
    needed = max(math.isqrt(n_cells // _MAX_CELLS_PER_TILE), shape[1] // _LARGEST_GROUP) + 1
    count = max(wanted, needed)
    return count + -count % max(1, min(threads, wanted))  # so that a round keeps every thread busy


class RowPermutation(NamedTuple):
    """The row that holds the parameters of each word, or of each context. A group is a range of rows."""

    rows: Ids
    n_groups: int
    group_size: int  # in rows


def balanced_permutation(sizes: Longs, n_groups: int, rng: np.random.Generator) -> RowPermutation:
    """Items are sorted by size, and each run of `n_groups` is spread over the groups at random."""
    group_size = -(-len(sizes) // n_groups)
    group_size += -group_size % 16  # so that groups share no cache line, even in an array of floats
    groups = rng.permuted(np.tile(np.arange(n_groups), (group_size, 1)), axis=1).ravel()[: len(sizes)]
    rows = np.empty(len(sizes), np.int32)
    rows[np.argsort(-sizes, kind="stable")] = groups * group_size + np.arange(len(sizes)) // n_groups
    return RowPermutation(rows, n_groups, group_size)


class Tiles:
    """`contexts` is given where the matrix is some rows of a larger one, whose parts must agree."""

    def __init__(
        self,
        matrix: Csr,
        n_groups: int,
        settings: GloVeSettings,
        budget: Budget,
        rng: np.random.Generator,
        threads: int,
        contexts: RowPermutation | None = None,
    ) -> None:
        self.n_cells, self.n_groups, self._threads = int(matrix.nnz), n_groups, min(threads, n_groups)
        self.words = balanced_permutation(np.diff(matrix.indptr).astype(np.int64), n_groups, rng)
        self.contexts = contexts or balanced_permutation(_column_sizes(matrix), n_groups, rng)
        groups, indices = np.divmod(self.contexts.rows, self.contexts.group_size)
        self._slots = (groups << 16 | indices).astype(np.int32)

        self._cells, padding = self._per_tile(), self._per_tile()
        for block, offsets, words in self._blocks(matrix):
            kernels.count_cells(
                offsets, block.columns, words, self.words.group_size, self._slots, self._cells, padding,
                self._threads,
            )  # fmt: skip
        sizes = ((self._cells + padding) // 8).ravel()
        self._offsets = offsets_of(sizes)
        block_bytes = CELL_BLOCK.itemsize + (32 if settings.weight_function else 0)
        self.cell_blocks = budget.empty(int(sizes.sum()) * block_bytes, np.uint8).reshape(-1, block_bytes)
        self.largest_log, self.largest_weight = self._scatter(matrix, settings)
        seed = int(rng.integers(2**63))
        for some in weighted_spans(sizes, self._threads << 19) if self.n_cells else ():
            kernels.shuffle(self.cell_blocks, self._offsets[some.start : some.stop + 1], seed, self._threads)

    def rounds(self, rng: np.random.Generator, groups: Longs) -> tuple[Longs, Longs]:
        """Each tile of these groups of contexts once, in rounds whose tiles share no group.

        Returns them as the kernel takes them, and each one's number of cells.
        """
        all_words, contexts = rng.permutation(self.n_groups), rng.permutation(groups)
        shifts = rng.permutation(self.n_groups)[:, None]
        words = all_words[(shifts + np.arange(len(contexts))) % self.n_groups]
        tiles = words * self.n_groups + contexts
        first, stop = self._offsets[tiles], self._offsets[tiles + 1]
        first_rows = np.broadcast_to(contexts * self.contexts.group_size, tiles.shape)
        return np.dstack([first, stop - first, first_rows]), self._cells[words, contexts]

    def _per_tile(self) -> Longs:
        """Zeros. Threads write to different rows, which therefore lie some cache lines apart."""
        return np.zeros((self.n_groups, self.n_groups + 32), np.int64)[:, : self.n_groups]

    def _blocks(self, matrix: Csr) -> Iterator[tuple[SparseRows, Longs, Ids]]:
        """Blocks of rows that have cells, with where each row starts and which word it is."""
        for rows, block in sparse.row_blocks(matrix, self._threads * BLOCK):
            if len(block.values):
                yield block, offsets_of(block.sizes), self.words.rows[rows]

    def _scatter(self, matrix: Csr, settings: GloVeSettings) -> tuple[float, float]:
        """Returns the largest absolute log of a count, and the largest weight."""
        next_index, largest, heaviest = self._per_tile(), np.zeros((self.n_groups, 2)), 0.0
        next_index[:] = 8 * self._offsets[:-1].reshape(next_index.shape)
        for block, offsets, words in self._blocks(matrix):
            weights = None
            if settings.weight_function:
                weights = settings.weights(block.values).astype(np.float32, order="C")
                heaviest = max(heaviest, float(weights.max()))
            kernels.scatter(
                offsets, block.columns, np.ascontiguousarray(block.values), weights, words,
                self.words.group_size, self._slots, next_index, self.cell_blocks, largest, self._threads,
            )  # fmt: skip
        if not settings.weight_function and self.n_cells:
            heaviest = float(settings.weights(largest[:, 0]).max())
        return float(largest[:, 1].max()), heaviest


def _column_sizes(matrix: Csr) -> Longs:
    """Roughly, which is enough to balance the groups."""
    return np.bincount(matrix.indices[:: 1 + matrix.nnz // (1 << 23) | 1], minlength=matrix.shape[1]).astype(
        np.int64
    )
