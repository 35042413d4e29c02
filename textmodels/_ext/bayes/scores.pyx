"""Scores a family with each possible further parent, all in one pass over the rows.

A row is stored one-hot, with four bits for each state of each variable. The sum of the rows that share a
configuration of the family is then that configuration's count with every state of every other variable.
Fifteen rows are added before a field can overflow, and one 16-byte addition makes 32 counts.
"""

from cython.parallel cimport prange, threadid
from libc.math cimport lgamma, log
from libc.stdint cimport int16_t, int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memset

import numpy as np

from textmodels._ext.common.threads cimport team_size


cdef enum:
    STRIP = 32  # bytes of a row that are summed in registers
    STRIP_WORDS = 4
    ROWS_PER_NIBBLE = 15
    ROWS_PER_BYTE = 255
    ROWS_AT_ONCE = 4096  # that are packed together

ctypedef struct Data:
    const uint8_t* columns  # the state in each row, variable by variable
    const uint8_t* was_set  # likewise, 1 where an intervention chose the state; NULL if none did
    const uint8_t* packed  # State s is the low half of byte s, or the high half of byte s - width.
    const int64_t* offsets  # of each variable's states
    const double* n_log_n
    Py_ssize_t rows
    Py_ssize_t variables
    Py_ssize_t width  # of a packed row, in whole strips
    double prior  # BDeu's equivalent sample size, or 0 for BIC

ctypedef struct Scratch:
    int32_t* keys  # the configuration of each row
    int32_t* rows  # sorted by that
    int32_t* ends  # of each configuration among those
    int32_t* counts  # of each state, in one configuration of the family
    int32_t* totals  # and in one of the parents


cdef inline Py_ssize_t size_of(const Data* data, Py_ssize_t variable) noexcept nogil:
    return data.offsets[variable + 1] - data.offsets[variable]


cdef inline void add_digit(int32_t* keys, const uint8_t* column, Py_ssize_t rows,
                           int32_t stride) noexcept nogil:
    cdef Py_ssize_t row
    for row in range(rows):
        keys[row] += column[row] * stride


cdef Py_ssize_t sort_rows(const Data* data, Py_ssize_t child, const int16_t* parents,
                          Scratch* scratch) noexcept nogil:
    """A counting sort by configuration, in which the child changes fastest. Returns how many there are.

    Rows in which the child was set say nothing of its table (Cooper and Yoo, 1999), and come after all.
    """
    cdef Py_ssize_t row, key, rows = data.rows
    cdef int32_t count, start = 0, cells = <int32_t>size_of(data, child)
    cdef int32_t* keys = scratch.keys
    cdef int32_t* ends = scratch.ends
    cdef int32_t* sorted_rows = scratch.rows
    memset(keys, 0, rows * sizeof(int32_t))
    add_digit(keys, data.columns + child * rows, rows, 1)
    while parents[0] >= 0:
        add_digit(keys, data.columns + parents[0] * rows, rows, cells)
        cells *= <int32_t>size_of(data, parents[0])
        parents += 1
    if data.was_set:
        for row in range(rows):
            keys[row] = cells if data.was_set[child * rows + row] else keys[row]
    memset(ends, 0, (cells + 1) * sizeof(int32_t))
    for row in range(rows):
        ends[keys[row]] += 1
    for key in range(cells + 1):
        count = ends[key]
        ends[key] = start
        start += count
    for row in range(rows):
        count = ends[keys[row]]
        ends[keys[row]] = count + 1
        sorted_rows[count] = <int32_t>row
    return cells


cdef inline void add_strip(const uint8_t* packed, Py_ssize_t width, const int32_t* rows, Py_ssize_t count,
                           int32_t* counts) noexcept nogil:
    """Of at most ROWS_PER_BYTE rows. No field overflows, so whole words can be added."""
    cdef uint64_t[STRIP_WORDS] both, low, high
    cdef const uint64_t* row
    cdef Py_ssize_t i, j, first = 0
    for j in range(STRIP_WORDS):
        low[j] = high[j] = 0
    while first < count:
        for j in range(STRIP_WORDS):
            both[j] = 0
        for i in range(first, min(first + ROWS_PER_NIBBLE, count)):
            row = <const uint64_t*>(packed + rows[i] * width)
            for j in range(STRIP_WORDS):
                both[j] += row[j]
        for j in range(STRIP_WORDS):
            low[j] += both[j] & 0x0F0F0F0F0F0F0F0FULL
            high[j] += both[j] >> 4 & 0x0F0F0F0F0F0F0F0FULL
        first += ROWS_PER_NIBBLE
    for j in range(STRIP):
        counts[j] += (<uint8_t*>low)[j]
    for j in range(STRIP):
        counts[width + j] += (<uint8_t*>high)[j]


cdef void count_states(const Data* data, const int32_t* rows, Py_ssize_t count,
                       int32_t* counts) noexcept nogil:
    cdef Py_ssize_t strip, part
    memset(counts, 0, 2 * data.width * sizeof(int32_t))
    while count:
        part = min(count, <Py_ssize_t>ROWS_PER_BYTE)
        for strip in range(data.width // STRIP):
            add_strip(data.packed + strip * STRIP, data.width, rows, part, counts + strip * STRIP)
        rows += part
        count -= part


cdef void add_terms(const Data* data, const int32_t* counts, Py_ssize_t cells, double sign,
                    double* scores) noexcept nogil:
    """BIC sums n log n over counts. BDeu sums log Gamma(a + n) / Gamma(a), where a is a cell's prior."""
    cdef Py_ssize_t variable, state
    cdef double total, share, base
    for variable in range(data.variables):
        total = 0
        if data.prior:
            share = data.prior / (cells * size_of(data, variable))
            base = lgamma(share)
            for state in range(data.offsets[variable], data.offsets[variable + 1]):
                if counts[state]:
                    total += lgamma(share + counts[state]) - base
        else:
            for state in range(data.offsets[variable], data.offsets[variable + 1]):
                total += data.n_log_n[counts[state]]
        scores[variable] += sign * total


cdef void extend(const Data* data, Py_ssize_t child, const int16_t* parents, Scratch* scratch,
                 double* scores) noexcept nogil:
    cdef Py_ssize_t cells = sort_rows(data, child, parents, scratch), size = size_of(data, child)
    cdef Py_ssize_t configuration, cell, state, variable, start = 0, states = data.offsets[data.variables]
    cdef double penalty = 0 if data.prior else log(<double>data.rows) / 2 * (cells // size) * (size - 1)
    for variable in range(data.variables):
        scores[variable] = -penalty * size_of(data, variable)
    for configuration in range(cells // size):
        if scratch.ends[(configuration + 1) * size - 1] == start:
            continue
        memset(scratch.totals, 0, states * sizeof(int32_t))
        for cell in range(configuration * size, (configuration + 1) * size):
            if scratch.ends[cell] > start:
                count_states(data, scratch.rows + start, scratch.ends[cell] - start, scratch.counts)
                add_terms(data, scratch.counts, cells, 1, scores)
                for state in range(states):
                    scratch.totals[state] += scratch.counts[state]
                start = scratch.ends[cell]
        add_terms(data, scratch.totals, cells // size, -1, scores)


cdef void pack(const Data* data, Py_ssize_t first, Py_ssize_t stop, uint8_t* packed) noexcept nogil:
    cdef Py_ssize_t variable, row, state, width = data.width
    memset(packed + first * width, 0, (stop - first) * width)
    for variable in range(data.variables):
        for row in range(first, stop):
            state = data.offsets[variable] + data.columns[variable * data.rows + row]
            if state < width:
                packed[row * width + state] |= 1
            else:
                packed[row * width + state - width] |= 16


cdef class Scorer:
    """`columns` has a row for each variable. No family may have more than `max_cells` configurations."""

    cdef Data data
    cdef int32_t[:, ::1] scratch
    cdef object arrays  # that `data` points into

    def __init__(self, const uint8_t[:, ::1] columns, const uint8_t[:, ::1] was_set,
                 const int64_t[::1] offsets, double prior, Py_ssize_t max_cells, int threads):
        cdef Py_ssize_t block, variables = columns.shape[0], rows = columns.shape[1]
        cdef Py_ssize_t width = (offsets[variables] + 2 * STRIP - 1) // (2 * STRIP) * STRIP
        cdef uint8_t[::1] packed = np.empty(rows * width, np.uint8)
        cdef double[::1] n_log_n = np.arange(rows + 1) * np.log(np.arange(rows + 1).clip(1))
        self.arrays = columns, was_set, offsets, packed, n_log_n
        self.scratch = np.empty((threads, 2 * rows + 4 * width + max_cells + 1), np.int32)
        self.data = Data(
            &columns[0, 0], NULL, &packed[0], &offsets[0], &n_log_n[0], rows, variables, width, prior
        )
        if was_set is not None:
            self.data.was_set = &was_set[0, 0]
        for block in prange((rows + ROWS_AT_ONCE - 1) // ROWS_AT_ONCE, nogil=True, num_threads=threads):
            pack(&self.data, block * ROWS_AT_ONCE, min(rows, (block + 1) * ROWS_AT_ONCE), &packed[0])

    def extend(self, const int16_t[::1] children, const int16_t[:, ::1] parents, double[:, ::1] scores):
        """scores[i, z] becomes the score of family i with z as one more parent. Returns the threads that ran.

        Each row of `parents` ends in -1.
        """
        cdef Py_ssize_t i
        cdef int threads = <int>min(self.scratch.shape[0], children.shape[0])
        cdef int[1] ran = [1]
        for i in prange(children.shape[0], nogil=True, num_threads=threads, schedule="dynamic"):
            self.extend_one(children[i], &parents[i, 0], &self.scratch[threadid(), 0], &scores[i, 0])
            if i == 0:
                ran[0] = team_size()
        return ran[0]

    cdef void extend_one(self, Py_ssize_t child, const int16_t* parents, int32_t* memory,
                         double* scores) noexcept nogil:
        cdef int32_t* counts = memory + 2 * self.data.rows
        cdef Py_ssize_t states = 2 * self.data.width
        cdef Scratch scratch = Scratch(
            memory, memory + self.data.rows, counts + 2 * states, counts, counts + states
        )
        extend(&self.data, child, parents, &scratch, scores)
