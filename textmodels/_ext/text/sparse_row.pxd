"""A sparse accumulator (Gustavson, 1978): sums one row in a dense array, and reads it out by column."""

from libc.stdint cimport int32_t, uint64_t

from textmodels._ext.common.bits cimport lowest_bit


ctypedef struct RowAccumulator:  # all zeros between two uses
    double* sums  # by column
    uint64_t* marks  # a bit for each column with a sum
    uint64_t* summary  # a bit for each word of `marks` with a bit set
    Py_ssize_t n_summary
    Py_ssize_t n_columns


cdef inline RowAccumulator accumulator_in(double* sums, uint64_t* bits, Py_ssize_t n_columns) noexcept nogil:
    cdef Py_ssize_t n_marks = (n_columns + 63) >> 6
    return RowAccumulator(sums, bits, bits + n_marks, (n_marks + 63) >> 6, n_columns)


cdef inline int32_t* add_to(double* sums, int32_t column, double amount, int32_t* next_column) noexcept nogil:
    """Add a positive amount. A column that is new to the row is listed at `next_column`, which moves on."""
    cdef double old = sums[column]
    sums[column], next_column[0] = old + amount, column
    return next_column + (not old > 0)


cdef inline void empty_in_order(RowAccumulator row, int32_t* columns, Py_ssize_t count,
                                double* values) noexcept nogil:
    """Sort `columns` by setting and scanning a bit for each, and move their sums to `values`."""
    cdef Py_ssize_t i, word
    cdef uint64_t bits
    for i in range(count):
        row.marks[columns[i] >> 6] |= 1ULL << (columns[i] & 63)
        row.summary[columns[i] >> 12] |= 1ULL << (columns[i] >> 6 & 63)
    count = 0
    for i in range(row.n_summary):
        while row.summary[i]:
            word = 64 * i + lowest_bit(row.summary[i])
            row.summary[i] &= row.summary[i] - 1
            bits, row.marks[word] = row.marks[word], 0
            while bits:
                columns[count] = 64 * word + lowest_bit(bits)
                bits &= bits - 1
                count += 1
    for i in range(count):
        values[i], row.sums[columns[i]] = row.sums[columns[i]], 0


cdef inline Py_ssize_t empty_densely(RowAccumulator row, int32_t* columns, double* values) noexcept nogil:
    """The same by going through all sums, for a row whose columns were not listed. Returns their number."""
    cdef Py_ssize_t count = 0, column
    cdef double value
    for column in range(row.n_columns):
        value, row.sums[column] = row.sums[column], 0
        columns[count], values[count] = column, value
        count += value > 0
    return count
