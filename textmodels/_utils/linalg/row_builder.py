"""The working memory of kernels that sum the rows of a sparse matrix with _ext/text/sparse_row.pxd."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..._ext.common import memory as kernels
from ..arrays import offsets_of
from ..types import Longs
from .sparse import SparseRows


class RowBuilder:
    def __init__(self, n_columns: int, cells: int, threads: int) -> None:
        """A block may be one row, or any rows whose `capacity` adds up to `cells`."""
        self._n_columns = n_columns
        self._sums = np.zeros((threads, n_columns + 16))
        self._bits = np.zeros((threads, n_columns // 60 + 32), np.uint64)
        self._columns = np.empty((2, cells + n_columns + 1), np.int32)  # with gaps between rows, and packed
        self._values = np.empty(self._columns.shape)
        self.nbytes = self._sums.nbytes + self._columns.nbytes + self._values.nbytes

    def capacity(self, additions: Longs) -> Longs:
        """The cells that rows with so many additions may need, and one that is written and not kept."""
        return np.minimum(additions, self._n_columns) + 1

    def build(self, additions: Longs, kernel: Callable[..., None], *arguments: Any) -> SparseRows:
        """A block of rows, valid until the next call.

        After `arguments` the kernel gets `sums` and `bits`, which are zeros with a row for each thread, and
        `offsets`, `columns`, `values` and `sizes`: it gives row i sizes[i] cells, from offsets[i] on.
        """
        capacity = self.capacity(additions)
        starts, sizes = capacity.cumsum() - capacity, np.empty(len(capacity), np.int64)
        (columns, packed_columns), (values, packed_values) = self._columns, self._values
        kernel(*arguments, self._sums, self._bits, starts, columns, values, sizes)
        offsets = offsets_of(sizes)
        kernels.pack_rows(starts, columns, values, offsets, packed_columns, packed_values, len(self._sums))
        return SparseRows(sizes, packed_columns[: offsets[-1]], packed_values[: offsets[-1]])
