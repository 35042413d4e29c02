"""Counts a co-occurrence matrix one row at a time, from an inverted index of each word's positions.

A row is summed by one thread in the order of the text, so nothing is hashed or merged, and the result
does not depend on the number of threads.
"""

import numpy as np

from cython.parallel cimport prange, threadid
from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memset

from textmodels._ext.common.bits cimport prefetch, prefetch_to_write
from textmodels._ext.text.sparse_row cimport (
    RowAccumulator, accumulator_in, add_to, empty_densely, empty_in_order
)


cdef enum:
    SEPARATOR = -1  # stands before and after each document in the stream
    AHEAD = 12  # positions, for prefetching

ctypedef struct Piece:  # of the text
    const int32_t* ids
    int64_t start
    int64_t stop
    const int64_t* next_end  # of a document

ctypedef struct Window:
    const double* weights  # by distance, from 1
    int64_t reach
    bint symmetric


cdef int64_t measure_piece(Piece piece, int64_t* counts, int64_t n_words) noexcept nogil:
    """Count its words, and return its length in the stream."""
    cdef int64_t length = 0, i
    cdef bint is_open = True
    memset(counts, 0, n_words * sizeof(int64_t))
    for i in range(piece.start, piece.stop):
        if piece.ids[i] < n_words:
            counts[piece.ids[i]] += 1
            length, is_open = length + 1, True
        if piece.next_end[0] == i + 1:
            piece.next_end += 1
            length, is_open = length + is_open, False
    return length


cdef void index_piece(Piece piece, int32_t* stream, int64_t length, int64_t* positions, int64_t* next_index,
                      int64_t n_words) noexcept nogil:
    cdef int64_t i
    cdef int32_t word
    cdef bint is_open = True
    for i in range(piece.start, piece.stop):
        prefetch_to_write(positions + next_index[min(piece.ids[min(i + AHEAD, piece.stop - 1)], n_words - 1)])
        word = piece.ids[i]
        if word < n_words:
            stream[length], positions[next_index[word]] = word, length
            next_index[word] += 1
            length, is_open = length + 1, True
        if piece.next_end[0] == i + 1:
            piece.next_end += 1
            if is_open:
                stream[length] = SEPARATOR
                length, is_open = length + 1, False


cdef void share_out(int64_t[:, ::1] counts, int64_t* next_index, int64_t first, int64_t stop) noexcept nogil:
    """Turn each piece's counts of these words into the index at which it begins to write them."""
    cdef int64_t piece, word
    for piece in range(counts.shape[0]):
        for word in range(first, stop):
            counts[piece, word], next_index[word] = next_index[word], next_index[word] + counts[piece, word]


def index_positions(const int32_t[::1] ids, const int64_t[::1] cuts, const int64_t[::1] ends,
                    int32_t[::1] stream, int64_t length, int64_t[::1] positions, int64_t[::1] next_index,
                    int64_t[:, ::1] scratch):
    """Append ids[cuts[0]:cuts[-1]] to stream[:length], less the pruned words, and return the new length.

    A thread takes the piece between two cuts, and has a row of `scratch`. `ends` are the ends of documents
    after cuts[0], each once, and then one that is too large. Each position of word w in the stream is written
    to positions[next_index[w]], and a word past the end of `next_index` is pruned.
    """
    cdef Py_ssize_t n = scratch.shape[0], n_words = next_index.shape[0], i
    cdef const Py_ssize_t[::1] first_ends = np.searchsorted(ends, cuts, side="right")
    cdef int64_t[::1] starts = np.full(n + 1, length, np.int64)
    with nogil:
        for i in prange(n, num_threads=n, schedule="static"):
            starts[i + 1] = measure_piece(Piece(&ids[0], cuts[i], cuts[i + 1], &ends[first_ends[i]]),
                                          &scratch[i, 0], n_words)
        for i in range(n):
            starts[i + 1] += starts[i]
        for i in prange(n, num_threads=n, schedule="static"):
            share_out(scratch, &next_index[0], n_words * i // n, n_words * (i + 1) // n)
        for i in prange(n, num_threads=n, schedule="static"):
            index_piece(Piece(&ids[0], cuts[i], cuts[i + 1], &ends[first_ends[i]]), &stream[0], starts[i],
                        &positions[0], &scratch[i, 0], n_words)
    return starts[n]


cdef inline int32_t* add_side(const int32_t* word, int direction, Window window, double* sums,
                              int32_t* next_column, bint is_dense) noexcept nogil:
    """Add the contexts on one side of a word, as `add_to` does. A dense row needs no list of its columns."""
    cdef int64_t distance
    cdef int32_t context
    for distance in range(window.reach):
        context = word[direction * (distance + 1)]
        if context == SEPARATOR:
            break
        if is_dense:
            sums[context] += window.weights[distance]
        else:
            next_column = add_to(sums, context, window.weights[distance], next_column)
    return next_column


cdef int64_t count_row(const int32_t* stream, const int64_t* positions, int64_t n_positions,
                       int64_t n_readable, Window window, RowAccumulator row, int32_t* contexts,
                       double* values) noexcept nogil:
    cdef int32_t* next_column = contexts
    cdef bint is_dense = n_positions * window.reach * (1 + window.symmetric) > row.n_columns
    cdef const int32_t* coming
    cdef int64_t i
    for i in range(n_positions):
        coming = stream + positions[min(i + AHEAD, n_readable - 1)]
        prefetch(coming - 10)
        prefetch(coming)
        prefetch(coming + 10)
        next_column = add_side(stream + positions[i], -1, window, row.sums, next_column, is_dense)
        if window.symmetric:
            next_column = add_side(stream + positions[i], 1, window, row.sums, next_column, is_dense)
    if is_dense:
        return empty_densely(row, contexts, values)
    empty_in_order(row, contexts, next_column - contexts, values)
    return next_column - contexts


def count_rows(const int32_t[::1] stream, const int64_t[::1] positions, const int64_t[::1] word_offsets,
               const double[::1] weights, bint symmetric, double[:, ::1] sums, uint64_t[:, ::1] bits,
               const int64_t[::1] cell_offsets, int32_t[::1] contexts, double[::1] values,
               int64_t[::1] sizes):
    """Row i sums the windows around positions[word_offsets[i]:word_offsets[i + 1]].

    `RowBuilder` in _utils/linalg/row_builder.py explains the arguments from `sums` on.
    """
    cdef Window window = Window(&weights[0], weights.shape[0], symmetric)
    cdef Py_ssize_t i
    cdef int thread, batch = 1 + sizes.shape[0] // (64 * sums.shape[0])
    for i in prange(sizes.shape[0], nogil=True, num_threads=sums.shape[0], schedule="dynamic",
                    chunksize=batch):
        thread = threadid()
        sizes[i] = count_row(
            &stream[0], &positions[0] + word_offsets[i], word_offsets[i + 1] - word_offsets[i],
            positions.shape[0] - word_offsets[i], window,
            accumulator_in(&sums[thread, 0], &bits[thread, 0], sums.shape[1]),
            &contexts[cell_offsets[i]], &values[cell_offsets[i]])
