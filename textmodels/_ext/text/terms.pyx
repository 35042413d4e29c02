"""Counts the ids of each document into the rows of a sparse matrix."""

from cython.parallel cimport prange, threadid
from libc.stdint cimport int32_t, int64_t, uint64_t

from textmodels._ext.text.sparse_row cimport RowAccumulator, add_to, empty_in_order, accumulator_in


cdef int64_t count_document(const int32_t* ids, int64_t length, const int32_t* column_of, RowAccumulator row,
                            int32_t* columns, double* values) noexcept nogil:
    cdef int32_t* next_column = columns
    cdef int64_t i
    for i in range(length):
        if column_of[ids[i]] >= 0:
            next_column = add_to(row.sums, column_of[ids[i]], 1, next_column)
    empty_in_order(row, columns, next_column - columns, values)
    return next_column - columns


def count_rows(const int32_t[::1] ids, const int64_t[::1] offsets, const int32_t[::1] column_of,
               double[:, ::1] sums, uint64_t[:, ::1] bits, const int64_t[::1] cell_offsets,
               int32_t[::1] columns, double[::1] values, int64_t[::1] sizes):
    """Row i counts ids[offsets[i]:offsets[i + 1]] by `column_of`, where -1 drops an id.

    `RowBuilder` in _utils/linalg/row_builder.py explains the arguments from `sums` on.
    """
    cdef Py_ssize_t i
    for i in prange(sizes.shape[0], nogil=True, num_threads=sums.shape[0], schedule="guided"):
        sizes[i] = count_document(
            &ids[0] + offsets[i], offsets[i + 1] - offsets[i], &column_of[0],
            accumulator_in(&sums[threadid(), 0], &bits[threadid(), 0], sums.shape[1]),
            &columns[cell_offsets[i]], &values[cell_offsets[i]])
