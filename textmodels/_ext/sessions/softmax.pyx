"""The softmax of one hidden vector against all rows, in one pass over the matrix."""

import numpy as np

from cython.parallel cimport prange
from libc.math cimport INFINITY, exp
from libc.string cimport memcpy

from textmodels._ext.common.threads cimport team_size
from textmodels._ext.common.wide cimport (
    MAX_WIDTH, WIDTH, add, add_power_of_two, fma, load, maximum, multiply, splat, store, total, totals, wide
)


cdef enum:
    PIECE = 2048  # rows whose scores stay in the first cache, and share one shift

ctypedef struct Piece:  # Its chances are those in the result times exp(top).
    double top
    double total


cdef inline void score_tile(const float* rows, const float* hidden, Py_ssize_t width, const float* bias,
                            float* scores) noexcept nogil:
    cdef wide[MAX_WIDTH] sums
    cdef Py_ssize_t whole = width - width % WIDTH, at, r
    for r in range(WIDTH):
        sums[r] = splat(0)
    for at from 0 <= at < whole by WIDTH:
        for r in range(WIDTH):
            sums[r] = fma(load(hidden + at), load(rows + r * width + at), sums[r])
    store(scores, add(totals(sums), load(bias)))
    for at in range(whole, width):
        for r in range(WIDTH):
            scores[r] += hidden[at] * rows[r * width + at]


cdef Piece exponentiate(const float* rows, Py_ssize_t n_rows, const float* hidden, Py_ssize_t width,
                        const float* bias, float* result) noexcept nogil:
    cdef float[PIECE + MAX_WIDTH] scores
    cdef float[MAX_WIDTH] lanes
    cdef Py_ssize_t whole = n_rows - n_rows % WIDTH, at, r
    cdef wide tops = splat(-INFINITY), sums = splat(0), flaws = splat(0), shift, chances
    cdef float top = -INFINITY, rest = 0
    for r from 0 <= r < whole by WIDTH:
        score_tile(rows + r * width, hidden, width, bias + r, scores + r)
    for r in range(whole, n_rows):
        scores[r] = bias[r]
        for at in range(width):
            scores[r] += hidden[at] * rows[r * width + at]
    for r in range(n_rows, n_rows + WIDTH):  # to fill the last vector
        scores[r] = scores[0]
    for r from 0 <= r < n_rows by WIDTH:
        tops, flaws = maximum(tops, load(scores + r)), fma(load(scores + r), splat(0), flaws)
    store(lanes, tops)
    for r in range(WIDTH):
        top = max(top, lanes[r])
    shift = splat(-top)
    for r from 0 <= r < n_rows by WIDTH:
        chances = maximum(splat(-60), multiply(add(load(scores + r), shift), splat(1.44269504)))
        store(scores + r, add_power_of_two(splat(0), chances))
    for r from 0 <= r < whole by WIDTH:
        sums = add(sums, load(scores + r))
    for r in range(whole, n_rows):
        rest += scores[r]
    memcpy(result, scores, n_rows * sizeof(float))
    return Piece(top + total(flaws), total(sums) + rest)


def blend(const float[:, ::1] rows, const float[::1] hidden, const float[::1] bias, double weight,
          const float[::1] base, float base_weight, float[::1] result, int threads):
    """Set `result` to weight * softmax(rows @ hidden + bias) + base_weight * base.

    Returns how many threads ran, or 0 if a score is not finite. The result is the same on any number.
    """
    cdef Py_ssize_t n_rows = rows.shape[0], n_pieces = (n_rows + PIECE - 1) // PIECE, i, first, r
    cdef double[:, ::1] memory = np.empty((n_pieces, 2))
    cdef Piece* pieces = <Piece*>&memory[0, 0]
    cdef double top = -INFINITY, whole = 0
    cdef float scale
    cdef int team = 0
    with nogil:
        for i in prange(n_pieces, num_threads=threads, schedule="static"):
            first = i * PIECE
            pieces[i] = exponentiate(&rows[first, 0], min(<Py_ssize_t>PIECE, n_rows - first), &hidden[0],
                                     rows.shape[1], &bias[first], &result[first])
            team += team_size() if i == 0 else 0
        for i in range(n_pieces):
            top = max(top, pieces[i].top)
        for i in range(n_pieces):
            whole += pieces[i].total * exp(pieces[i].top - top)
        for i in prange(n_pieces, num_threads=threads, schedule="static"):
            scale = weight * exp(pieces[i].top - top) / whole
            for r in range(i * PIECE, min((i + 1) * PIECE, n_rows)):
                result[r] = scale * result[r] + base_weight * base[r]
    return team if 0 < whole < INFINITY else 0
