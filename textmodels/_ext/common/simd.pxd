"""Eight floats at a time. The operations come from simd.h; exp, log and sigmoid are built on them."""

from libc.stdint cimport int32_t

from textmodels._ext.common.bits cimport prefetch_to_write


cdef enum:
    LANES = 8
    LINE = 16  # floats in a cache line

cdef extern from "textmodels/simd.h" nogil:
    ctypedef struct vec "tm_vec":
        pass

    vec splat "tm_splat"(float x)
    vec load "tm_load"(const float* source)
    vec load_once "tm_load_once"(const float* source)  # GCC would load it again for each use
    vec load_integers "tm_load_integers"(const int32_t* source)
    vec gather "tm_gather"(const float* source, const int32_t* indices)
    void store "tm_store"(float* target, vec a)
    vec add "tm_add"(vec a, vec b)
    vec subtract "tm_subtract"(vec a, vec b)
    vec multiply "tm_multiply"(vec a, vec b)
    vec divide "tm_divide"(vec a, vec b)
    vec minimum "tm_minimum"(vec a, vec b)  # b, if that is NaN
    vec maximum "tm_maximum"(vec a, vec b)  # b, if that is NaN
    vec fma "tm_fma"(vec a, vec b, vec c)  # a * b + c
    vec root "tm_root"(vec a)
    vec floor "tm_floor"(vec a)
    vec from_bits "tm_from_bits"(vec a)  # the bits of each float, read as an integer
    vec to_bits "tm_to_bits"(vec a)  # the float whose bits are this whole number
    int lanes_above "tm_lanes_above"(vec a, vec b)  # a bit for each lane
    int lanes_equal "tm_lanes_equal"(vec a, vec b)
    vec running_totals "tm_running_totals"(vec a)
    float total "tm_total"(vec a)
    vec totals "tm_totals"(const vec* eight)  # lane i is the total of eight[i]


cdef inline vec clamp(vec x, float bound) noexcept nogil:
    return minimum(splat(bound), maximum(splat(-bound), x))


cdef inline vec power_of_two(vec whole) noexcept nogil:
    return to_bits(fma(whole, splat(1 << 23), splat(127 << 23)))


cdef inline vec exp(vec x) noexcept nogil:
    """For |x| < 87, to 5 digits: 2^n * 2^f, the second by a polynomial fitted on 0 <= f < 1."""
    cdef vec power = multiply(x, splat(1.44269504)), whole = floor(power), f = subtract(power, whole)
    cdef vec low = fma(f, splat(0.69304484), splat(1)), square = multiply(f, f)
    cdef vec high = fma(square, splat(0.01342661), fma(f, splat(0.05224254), splat(0.24128022)))
    return multiply(fma(square, high, low), power_of_two(whole))


cdef inline vec log(vec x) noexcept nogil:
    """For 1e-37 < x < 1e38: with x = 2^n * m and m near 1, n ln 2 + 2 artanh((m - 1) / (m + 1))."""
    cdef vec whole = floor(fma(from_bits(x), splat(1.0 / (1 << 23)), splat(-126.4142)))
    cdef vec unit = power_of_two(whole)
    cdef vec s = divide(subtract(x, unit), add(x, unit)), square = multiply(s, s)
    cdef vec series = fma(square, fma(square, splat(0.41287), splat(0.66653)), splat(2))
    return fma(whole, splat(0.69314718), multiply(s, series))


cdef inline vec sigmoid(vec x) noexcept nogil:
    """1 / (1 + e^-x). It stops at 2e-9, so that no denormal number, which is slow, comes of it."""
    return divide(splat(1), add(splat(1), exp(subtract(splat(0), clamp(x, 20)))))


cdef inline vec dots(const float* vector, float** rows, Py_ssize_t width) noexcept nogil:
    """The products of `vector` with LANES rows."""
    cdef vec[LANES] sums
    cdef Py_ssize_t at, i
    for i in range(LANES):
        sums[i] = splat(0)
    for at from 0 <= at < width by LANES:
        for i in range(LANES):
            sums[i] = fma(load(vector + at), load(rows[i] + at), sums[i])
    return totals(sums)


cdef inline void prefetch_row(float* row, Py_ssize_t width) noexcept nogil:
    cdef Py_ssize_t at
    for at from 0 <= at < width by LINE:
        prefetch_to_write(row + at)
