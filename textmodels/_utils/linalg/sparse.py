"""SciPy CSR matrices that may be larger than memory: built, checked and stored a block of rows at a time."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ..arrays import BLOCK, copy_of, spans, weighted_spans
from ..spill_arrays import Budget, GrowingArray
from ..types import Doubles, Ids, Longs

Csr: TypeAlias = Any  # a scipy.sparse.csr_matrix, for which SciPy ships no types

_MAX_NARROW_CELLS = 2**31 - 1


class SparseRows(NamedTuple):
    """Consecutive rows: the number of cells in each, and the cells, in order."""

    sizes: Longs
    columns: Ids
    values: NDArray[Any]


def collect(
    blocks: Iterable[SparseRows], n_columns: int, dtype: DTypeLike, budget: Budget, threads: int = 1
) -> Csr:
    """The matrix of these rows. What passes the budget goes to mapped files."""
    cells = budget.left // (4 + np.dtype(dtype).itemsize)
    sizes = [np.zeros(1, np.int64)]
    with GrowingArray(np.int32, 4 * cells) as columns, GrowingArray(dtype, budget.left - 4 * cells) as values:
        for block in blocks:
            sizes.append(block.sizes)
            columns.extend(block.columns, threads)
            values.extend(block.values, threads)
        indices, data = columns.finish(), values.finish()
    if len(indices) > _MAX_NARROW_CELLS:  # SciPy wants one type for the row starts and the columns.
        narrow, indices = indices, Budget(0).empty(len(indices), np.int64)
        for part in spans(len(indices), BLOCK):
            indices[part] = narrow[part]
    return wrap(np.concatenate(sizes).cumsum().astype(indices.dtype), indices, data, n_columns)


def wrap(offsets: NDArray[Any], columns: NDArray[Any], values: NDArray[Any], n_columns: int) -> Csr:
    """A matrix on these very arrays, whose columns rise in each row. SciPy's constructor might copy them."""
    from scipy.sparse import csr_matrix

    matrix = csr_matrix((len(offsets) - 1, n_columns), dtype=values.dtype)
    matrix.indptr, matrix.indices, matrix.data = offsets, columns, values
    matrix.has_canonical_format = True
    return matrix


def column_totals(matrix: Csr) -> Doubles:
    """In blocks, since SciPy would copy a mapped matrix to transpose it."""
    totals = np.zeros(matrix.shape[1])
    for part in spans(len(matrix.data), max(1 << 16, len(totals))):
        totals += np.bincount(matrix.indices[part], matrix.data[part], len(totals))
    return totals


def copied(matrix: Csr, threads: int) -> Csr:
    arrays = matrix.indptr, matrix.indices, matrix.data
    offsets, columns, values = (copy_of(array, threads) for array in arrays)
    return wrap(offsets, columns, values, matrix.shape[1])


def narrowed(matrix: Csr) -> Csr:
    """In float32, on the same indices."""
    return wrap(matrix.indptr, matrix.indices, matrix.data.astype(np.float32, copy=False), matrix.shape[1])


def row_blocks(matrix: Csr, cells: int = BLOCK) -> Iterator[tuple[slice, SparseRows]]:
    """Which rows, and those rows, about so many cells at a time."""
    sizes = np.diff(matrix.indptr).astype(np.int64)
    for rows in weighted_spans(sizes, cells):
        part = slice(matrix.indptr[rows.start], matrix.indptr[rows.stop])
        yield (
            rows,
            SparseRows(sizes[rows], matrix.indices[part].astype(np.int32, copy=False), matrix.data[part]),
        )


def of_counts(given: Any) -> Csr:
    """A user's sparse or dense counts as a float64 matrix of our own, with no repeated or zero cell."""
    from scipy.sparse import csr_matrix, issparse

    given = given if issparse(given) else np.ma.filled(np.ma.asarray(given), 0)
    if given.ndim != 2 or given.dtype.kind not in "fiub":
        raise TypeError(f"Counts must be a 2-D matrix of numbers, not {given.ndim}-D of {given.dtype}.")
    matrix = csr_matrix(given.astype(np.float64))  # Widened first, or repeated cells would overflow.
    matrix.check_format(full_check=True)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    check(matrix)
    return matrix


def check(matrix: Csr, counts: bool = True) -> None:
    """Raise ValueError unless a kernel can walk the matrix, and its `counts` are positive and finite."""
    offsets, n_cells = matrix.indptr, len(matrix.data)
    if len(offsets) != matrix.shape[0] + 1 or offsets[0] or (offsets[1:] < offsets[:-1]).any():
        raise ValueError("The matrix's row starts are out of order.")
    if not offsets[-1] == n_cells == len(matrix.indices):
        raise ValueError(f"The matrix's rows do not hold its {n_cells:,} cells.")
    for part in spans(n_cells, BLOCK):
        columns, values = matrix.indices[part], matrix.data[part]
        if columns.min() < 0 or columns.max() >= matrix.shape[1]:
            raise ValueError(f"A column of the matrix is out of range for {matrix.shape[1]:,} columns.")
        if counts and not 0 < values.min() <= values.max() < np.inf:
            bad = np.argmin((values > 0) & (values < np.inf))
            row = np.searchsorted(offsets, part.start + bad, side="right") - 1
            raise ValueError(
                f"Row {row}, column {columns[bad]} is {values[bad]}: a count must be positive and finite."
            )
