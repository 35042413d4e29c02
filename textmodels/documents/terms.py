"""Documents as a sparse matrix of term counts, and the choice of which terms to keep."""

from collections.abc import Iterator

import numpy as np

from .._ext.text import terms as kernels
from .._utils.arrays import weighted_spans
from .._utils.linalg import sparse
from .._utils.linalg.row_builder import RowBuilder
from .._utils.linalg.sparse import Csr, SparseRows
from .._utils.spill_arrays import Budget
from .._utils.types import Ids, Longs
from ..corpus.encoded import count_occurrences

_CELLS_PER_BLOCK = 1 << 17  # few enough to stay in the cache


def count_ids(ids: Ids, offsets: Longs, column_of: Ids, n_columns: int, threads: int) -> Csr:
    """A row for each run of `ids` between two offsets. Id i counts in `column_of[i]`, unless that is -1."""
    rows = counted_rows(ids, offsets, column_of, n_columns, threads)
    return sparse.collect(rows, n_columns, np.float64, Budget(), threads)


def counted_rows(
    ids: Ids, offsets: Longs, column_of: Ids, n_columns: int, threads: int
) -> Iterator[SparseRows]:
    lengths, threads = np.diff(offsets), max(1, min(threads, len(ids) >> 16))
    if not len(ids):
        yield SparseRows(lengths, ids, np.empty(0))
        return
    builder = RowBuilder(n_columns, threads * _CELLS_PER_BLOCK, threads)
    for part in weighted_spans(lengths + 1, threads * _CELLS_PER_BLOCK):
        yield builder.build(
            lengths[part], kernels.count_rows, ids, offsets[part.start : part.stop + 1], column_of
        )


def document_frequencies(counts: Csr, threads: int = 1) -> Longs:
    return count_occurrences(counts.indices.astype(np.int32, copy=False), counts.shape[1], threads)
