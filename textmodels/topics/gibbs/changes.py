"""Keeps one sampler's table of words by topics in step with those of others, by changes alone."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..._ext.topics import changes as kernels
from ..._utils.linalg.sparse import Csr, column_totals
from ..._utils.types import Longs
from .tables import DenseTable, SparseTable


class SharedTable:
    """A table, beside the counts that all samplers last agreed on. Those start at zero."""

    def __init__(
        self, table: DenseTable | SparseTable, n_words: int, n_topics: int, n_tokens: int, totals: Longs
    ) -> None:
        """`n_tokens` are this sampler's. Each changes at most two counts. `totals` are the table's."""
        self._shape = n_words, n_topics
        self._totals, self._agreed_totals = totals, np.zeros(n_topics, np.int64)
        room = min(2 * n_tokens, len(table.cells)) + 1
        self._found = np.zeros(n_words + 1, np.int64), np.empty(room, np.int32), np.empty(room, np.int32)
        before = np.zeros_like(table.cells)
        self._tables: tuple[Any, ...]
        self._find: Callable[..., None]
        self._apply: Callable[..., None]
        if isinstance(table, DenseTable):
            self._find, self._apply = kernels.find_dense, kernels.apply_dense
            self._tables = table.cells.reshape(n_words, -1), before.reshape(n_words, -1)
        else:
            self._find, self._apply = kernels.find_sparse, kernels.apply_sparse
            sizes = np.zeros(n_words, np.int32)
            self._tables = table.cells, table.sizes, before, sizes, table.word_offsets, n_topics

    def changes(self) -> Csr:
        """The table less the agreed counts. The next call overwrites the result."""
        from scipy.sparse import csr_matrix

        self._find(*self._tables, *self._found)
        offsets, topics, amounts = self._found
        return csr_matrix((amounts[: offsets[-1]], topics[: offsets[-1]], offsets), self._shape)

    def agree(self, changes: Csr) -> None:
        """Add the changes of all samplers, this one's too, to the agreed counts. The table becomes those."""
        topics = changes.indices.astype(np.int32, copy=False)
        self._apply(changes.indptr.astype(np.int64), topics, changes.data, *self._tables)
        self._agreed_totals += column_totals(changes).astype(np.int64)
        self._totals[:] = self._agreed_totals
