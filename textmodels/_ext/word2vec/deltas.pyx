"""The changes that workers made to copies of a matrix: found, merged and applied.

A change travels as bfloat16, the upper half of each float. distributed/merging.py explains the merge.
"""

import numpy as np

from libc.stdint cimport int32_t, uint16_t, uint32_t
from libc.string cimport memcpy

from textmodels._ext.common.bits cimport prefetch
from textmodels._ext.common.simd cimport LANES, LINE, add, dots, load, multiply, prefetch_row, store, subtract
from textmodels.primitives cimport add_scaled


cpdef enum:
    DIRECTIONS = 7  # With one lane for the remainder, their squares fill a vector.


cdef inline uint32_t narrow(const float* row, uint16_t* bfloat16s, Py_ssize_t width) noexcept nogil:
    """Round to bfloat16. Returns 0 if all the values are zero."""
    cdef uint32_t bits, seen = 0
    cdef Py_ssize_t i
    for i in range(width):
        memcpy(&bits, row + i, 4)
        seen |= bits
        bfloat16s[i] = (bits + 0x8000) >> 16
    return seen


cdef inline void widen(const uint16_t* bfloat16s, float* row, Py_ssize_t width) noexcept nogil:
    cdef uint32_t bits
    cdef Py_ssize_t i
    for i in range(width):
        bits = <uint32_t>bfloat16s[i] << 16
        memcpy(row + i, &bits, 4)


cdef inline void split(float* change, float* directions, Py_ssize_t width, float* along,
                       float* squares) noexcept nogil:
    """Project the change on each direction. `squares` ends with the squared length of the remainder."""
    cdef float* rows[LANES]
    cdef int i
    for i in range(DIRECTIONS):
        rows[i] = directions + i * width
    rows[DIRECTIONS] = change
    store(along, dots(change, rows, width))
    store(squares, multiply(load(along), load(along)))
    squares[DIRECTIONS] = along[DIRECTIONS]
    for i in range(DIRECTIONS):
        squares[DIRECTIONS] -= squares[i]


def find(const float[:, ::1] rows, const float[:, ::1] before, Py_ssize_t first, Py_ssize_t step,
         int32_t[::1] indices, uint16_t[:, ::1] bfloat16s):
    """List which of rows[first::step] differ from `before`, and by what. Returns their number."""
    cdef Py_ssize_t width = rows.shape[1], count = 0, row, i
    cdef float[::1] scratch = np.empty(width, np.float32)
    cdef float* change = &scratch[0]
    with nogil:
        for row from first <= row < rows.shape[0] by step:
            for i from 0 <= i < width by LINE:
                prefetch(&rows[row, i] + 3 * step * width)
                prefetch(&before[row, i] + 3 * step * width)
            for i from 0 <= i < width by LANES:
                store(change + i, subtract(load(&rows[row, i]), load(&before[row, i])))
            indices[count] = row // step
            count += narrow(change, &bfloat16s[count, 0], width) != 0
    return count


def merge(const int32_t[::1] offsets, const Py_ssize_t[::1] order, const uint16_t[:, ::1] bfloat16s,
          float[:, ::1] directions, const float[::1] ceilings, uint16_t[:, ::1] merged):
    """Row i of `merged` comes from those of `bfloat16s` that order[offsets[i]:offsets[i + 1]] lists.

    No part of their sum is scaled by more than ceilings[i], unless there is only one.
    """
    cdef Py_ssize_t width = bfloat16s.shape[1], row, at
    cdef float[:, ::1] scratch = np.empty((2, width), np.float32)
    cdef float* change = &scratch[0, 0]
    cdef float* total = &scratch[1, 0]
    cdef float[LANES] along, squares, apart, kept
    cdef int i
    with nogil:
        for row in range(merged.shape[0]):
            memcpy(&merged[row, 0], &bfloat16s[order[offsets[row]], 0], 2 * width)
            if offsets[row + 1] - offsets[row] == 1:
                continue
            widen(&merged[row, 0], total, width)
            split(total, &directions[0, 0], width, along, apart)
            for at in range(offsets[row] + 1, offsets[row + 1]):
                widen(&bfloat16s[order[at], 0], change, width)
                split(change, &directions[0, 0], width, along, squares)
                store(apart, add(load(apart), load(squares)))
                add_scaled(total, change, 1, width)
            split(total, &directions[0, 0], width, along, squares)
            for i in range(LANES):
                kept[i] = min(max(apart[i], 0) / squares[i] if squares[i] > 0 else 1, ceilings[row])
            add_scaled(total, total, kept[DIRECTIONS] - 1, width)
            for i in range(DIRECTIONS):
                add_scaled(total, &directions[i, 0], along[i] * (kept[i] - kept[DIRECTIONS]), width)
            narrow(total, &merged[row, 0], width)


def apply(const int32_t[::1] indices, const uint16_t[:, ::1] bfloat16s, Py_ssize_t first, Py_ssize_t step,
          float[:, ::1] rows, float[:, ::1] before):
    """Add the changes to those of before[first::step], and copy the results to `rows`."""
    cdef Py_ssize_t width = rows.shape[1], row, i
    with nogil:
        for i in range(indices.shape[0]):
            row = first + indices[min(i + 3, indices.shape[0] - 1)] * step
            prefetch_row(&rows[row, 0], width)
            prefetch_row(&before[row, 0], width)
            row = first + indices[i] * step
            widen(&bfloat16s[i, 0], &rows[row, 0], width)
            add_scaled(&rows[row, 0], &before[row, 0], 1, width)
            memcpy(&before[row, 0], &rows[row, 0], 4 * width)
