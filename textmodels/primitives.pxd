"""Inline building blocks for other packages' Cython. docs/embedding.md says how to compile against them.

These names are public. The files that they come from are not.
"""

from textmodels._ext.common.random cimport AliasCell, below, build_alias, draw_alias, next_random, random_at
from textmodels._ext.common.simd cimport (
    LANES, add, divide, exp, fma, load, log, maximum, minimum, multiply, sigmoid, splat, store, subtract,
    total, vec,
)


cdef inline float dot(const float* a, const float* b, Py_ssize_t length) noexcept nogil:
    cdef Py_ssize_t at, whole = length - length % LANES
    cdef vec sums = splat(0)
    for at from 0 <= at < whole by LANES:
        sums = fma(load(a + at), load(b + at), sums)
    cdef float result = total(sums)
    for at in range(whole, length):
        result += a[at] * b[at]
    return result


cdef inline void add_scaled(float* target, const float* step, float scale, Py_ssize_t length) noexcept nogil:
    """target += scale * step"""
    cdef Py_ssize_t at, whole = length - length % LANES
    for at from 0 <= at < whole by LANES:
        store(target + at, fma(splat(scale), load(step + at), load(target + at)))
    for at in range(whole, length):
        target[at] += scale * step[at]
