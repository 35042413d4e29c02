"""The changes to a table of words by topics since it was copied, as the rows of a sparse matrix.

A table is laid out as in dense.pxd or as in sparse.pxd.
"""

import numpy as np

from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memcpy

from textmodels._ext.common.bits cimport lowest_bit


ctypedef struct Sums:  # of one word, by topic; all zeros between two words
    int32_t* amounts
    uint64_t* marks  # a bit for each topic that was added to
    Py_ssize_t n_marks


cdef inline void add(Sums sums, const int32_t* topics, const int32_t* amounts, int64_t size,
                     int32_t sign) noexcept nogil:
    cdef int64_t i
    for i in range(size):
        sums.amounts[topics[i]] += sign * amounts[i]
        sums.marks[topics[i] >> 6] |= 1ULL << (topics[i] & 63)


cdef inline int32_t empty_in_order(Sums sums, int32_t* topics, int32_t* amounts) noexcept nogil:
    """List the sums that are not zero. Returns their number."""
    cdef int32_t size = 0, topic
    cdef Py_ssize_t i
    for i in range(sums.n_marks):
        while sums.marks[i]:
            topic = 64 * i + lowest_bit(sums.marks[i])
            sums.marks[i] &= sums.marks[i] - 1
            if sums.amounts[topic]:
                topics[size], amounts[size] = topic, sums.amounts[topic]
                sums.amounts[topic] = 0
                size += 1
    return size


def find_dense(const int32_t[:, ::1] table, const int32_t[:, ::1] before, int64_t[::1] offsets,
               int32_t[::1] topics, int32_t[::1] amounts):
    """`topics` and `amounts` need room for one entry more than there are changes."""
    cdef int64_t count = 0, word
    cdef int32_t topic
    with nogil:
        for word in range(table.shape[0]):
            for topic in range(table.shape[1]):
                topics[count], amounts[count] = topic, table[word, topic] - before[word, topic]
                count += amounts[count] != 0
            offsets[word + 1] = count


def apply_dense(const int64_t[::1] offsets, const int32_t[::1] topics, const int32_t[::1] amounts,
                int32_t[:, ::1] table, int32_t[:, ::1] before):
    """Add the changes to `before`, and make `table` equal to it."""
    cdef int64_t word, i
    with nogil:
        for word in range(table.shape[0]):
            for i in range(offsets[word], offsets[word + 1]):
                before[word, topics[i]] += amounts[i]
            memcpy(&table[word, 0], &before[word, 0], 4 * table.shape[1])


def find_sparse(const int32_t[::1] table, const int32_t[:] sizes, const int32_t[::1] before,
                const int32_t[:] sizes_before, const int64_t[::1] word_offsets, Py_ssize_t n_topics,
                int64_t[::1] offsets, int32_t[::1] topics, int32_t[::1] amounts):
    cdef int32_t[::1] scratch = np.zeros(n_topics, np.int32)
    cdef uint64_t[::1] marks = np.zeros(n_topics // 64 + 1, np.uint64)
    cdef Sums sums = Sums(&scratch[0], &marks[0], marks.shape[0])
    cdef int64_t count = 0, word, of_topics, of_counts
    with nogil:
        for word in range(sizes.shape[0]):
            of_topics, of_counts = 2 * word_offsets[word], word_offsets[word] + word_offsets[word + 1]
            add(sums, &table[0] + of_topics, &table[0] + of_counts, sizes[word], 1)
            add(sums, &before[0] + of_topics, &before[0] + of_counts, sizes_before[word], -1)
            count += empty_in_order(sums, &topics[count], &amounts[count])
            offsets[word + 1] = count


def apply_sparse(const int64_t[::1] offsets, const int32_t[::1] topics, const int32_t[::1] amounts,
                 int32_t[::1] table, int32_t[:] sizes, int32_t[::1] before, int32_t[:] sizes_before,
                 const int64_t[::1] word_offsets, Py_ssize_t n_topics):
    """As `apply_dense`. Each word's topics end up sorted, so the table depends on the counts alone."""
    cdef int32_t[::1] scratch = np.zeros(n_topics, np.int32)
    cdef uint64_t[::1] marks = np.zeros(n_topics // 64 + 1, np.uint64)
    cdef Sums sums = Sums(&scratch[0], &marks[0], marks.shape[0])
    cdef int64_t word, of_topics, of_counts, start, i
    cdef int32_t size
    with nogil:
        for word in range(sizes.shape[0]):
            of_topics, of_counts = 2 * word_offsets[word], word_offsets[word] + word_offsets[word + 1]
            start, size = offsets[word], sizes_before[word]
            if offsets[word + 1] > start:
                add(sums, &before[of_topics], &before[of_counts], size, 1)
                add(sums, &topics[start], &amounts[start], offsets[word + 1] - start, 1)
                size = empty_in_order(sums, &before[of_topics], &before[of_counts])
            for i in range(size):
                table[of_topics + i], table[of_counts + i] = before[of_topics + i], before[of_counts + i]
            for i in range(size, sizes[word]):
                table[of_topics + i] = table[of_counts + i] = 0
            sizes[word] = sizes_before[word] = size
