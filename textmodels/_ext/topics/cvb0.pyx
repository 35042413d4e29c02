"""Infers a document's topics under fixed topics, by CVB0 (Asuncion et al., 2009).

A token's share in a topic is in proportion to p(word | topic) * (alpha + the shares of all other tokens).
Nothing is random, so the result depends on the document alone.
"""

import numpy as np

from cython.parallel cimport prange, threadid
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memset

from textmodels._ext.common.simd cimport (
    LANES, add, fma, load, maximum, multiply, splat, store, subtract, total, vec
)


ctypedef struct Topics:
    const float* rows  # for each word, its probability under each topic, in any unit
    const float* alpha
    Py_ssize_t width  # a multiple of LANES
    int max_passes
    float tolerance  # the mean change of a token's shares at which to stop

ctypedef struct Document:
    const int32_t* words
    const double* counts
    int64_t size
    const float* alpha


cdef inline float renew_shares(const float* row, float count, float* shares, float* sums, float* fresh,
                               Topics topics) noexcept nogil:
    """Update the topic shares of one word's tokens, and the document's `sums`. Returns how far they moved."""
    cdef vec mass = splat(0), moved = splat(0), others, change
    cdef Py_ssize_t at
    for at from 0 <= at < topics.width by LANES:
        others = maximum(subtract(load(sums + at), load(shares + at)), splat(0))
        store(fresh + at, multiply(load(row + at), add(others, load(topics.alpha + at))))
        mass = add(mass, load(fresh + at))
    cdef vec scale = splat(1 / total(mass))
    for at from 0 <= at < topics.width by LANES:
        change = subtract(multiply(load(fresh + at), scale), load(shares + at))
        store(shares + at, multiply(load(fresh + at), scale))
        store(sums + at, fma(change, splat(count), load(sums + at)))
        moved = add(moved, maximum(change, subtract(splat(0), change)))
    return count * total(moved)


cdef void infer_one(Document document, Topics topics, float* scratch, float* sums) noexcept nogil:
    topics.alpha = document.alpha
    cdef float* shares = scratch + topics.width
    cdef double length = 0, moved
    cdef int64_t i
    cdef Py_ssize_t at
    memset(sums, 0, topics.width * sizeof(float))
    memset(shares, 0, document.size * topics.width * sizeof(float))
    for i in range(document.size):  # Each word starts as if it were alone, so none is favoured.
        renew_shares(topics.rows + document.words[i] * topics.width, 0, shares + i * topics.width, sums,
                     scratch, topics)
        length += document.counts[i]
    for i in range(document.size):
        for at in range(topics.width):
            sums[at] += <float>document.counts[i] * shares[i * topics.width + at]
    for _ in range(topics.max_passes):
        moved = 0
        for i in range(document.size):
            moved += renew_shares(topics.rows + document.words[i] * topics.width, document.counts[i],
                                  shares + i * topics.width, sums, scratch, topics)
        if moved <= topics.tolerance * length:
            break


def infer(const int64_t[::1] offsets, const int32_t[::1] words, const double[::1] counts,
          const float[:, ::1] rows, const float[:, ::1] alpha, int max_passes, float tolerance,
          float[:, ::1] sums, int threads):
    """Write each document's expected number of tokens in each topic to `sums`.

    `alpha` has one row, or one for each document.
    """
    cdef Topics topics = Topics(&rows[0, 0], NULL, rows.shape[1], max_passes, tolerance)
    cdef float[:, ::1] scratch = np.empty((threads, (np.diff(offsets).max() + 3) * topics.width), np.float32)
    cdef Py_ssize_t i
    for i in prange(sums.shape[0], nogil=True, num_threads=threads, schedule="guided"):
        infer_one(Document(&words[0] + offsets[i], &counts[0] + offsets[i], offsets[i + 1] - offsets[i],
                           &alpha[i % alpha.shape[0], 0]),
                  topics, &scratch[threadid(), 0], &sums[i, 0])
