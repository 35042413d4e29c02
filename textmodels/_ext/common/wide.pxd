"""WIDTH floats at a time, the most that this variant has. The operations are those of simd.pxd."""

from libc.stdint cimport int32_t, int64_t

from textmodels._ext.common.simd cimport vec


cdef extern from "common/wide.h" nogil:
    enum:
        WIDTH "TM_WIDTH"

    ctypedef struct wide "tm_wide":
        pass

    wide splat "TM_WIDE(splat)"(float x)
    wide load "TM_WIDE(load)"(const float* source)
    wide load_once "TM_WIDE(load_once)"(const float* source)
    wide load_integers "TM_WIDE(load_integers)"(const int32_t* source)
    wide load_unless "TM_WIDE(load_unless)"(const float* source, const int32_t* keys, int32_t x)  # 0 at key x
    wide gather "TM_WIDE(gather)"(const float* source, const int32_t* indices)
    # Lane i of four[j] is rows[i][at + j].
    void load_columns "TM_WIDE(load_columns)"(const int32_t** rows, int64_t at, wide* four)
    void store "TM_WIDE(store)"(float* target, wide a)
    wide add "TM_WIDE(add)"(wide a, wide b)
    wide subtract "TM_WIDE(subtract)"(wide a, wide b)
    wide multiply "TM_WIDE(multiply)"(wide a, wide b)
    wide divide "TM_WIDE(divide)"(wide a, wide b)
    wide minimum "TM_WIDE(minimum)"(wide a, wide b)
    wide maximum "TM_WIDE(maximum)"(wide a, wide b)
    wide fma "TM_WIDE(fma)"(wide a, wide b, wide c)
    wide where_equal "TM_WIDE(where_equal)"(wide a, wide b, wide x, wide y)  # x where a = b, and elsewhere y
    wide where_above "TM_WIDE(where_above)"(wide a, wide b, wide x, wide y)  # x where a > b
    wide add_if_equal "TM_WIDE(add_if_equal)"(wide a, wide b, wide x, wide y)  # x + y where a = b
    wide root "TM_WIDE(root)"(wide a)
    vec narrowed "TM_WIDE(narrowed)"(wide a)  # eight floats with the same total
    wide shift_to_exponent "TM_WIDE(shift_to_exponent)"(wide a)  # the bits of each float, 23 places up
    int lanes_above "TM_WIDE(lanes_above)"(wide a, wide b)
    int lanes_holding "TM_WIDE(lanes_holding)"(const int32_t* source, int32_t x)  # for integers below 2^24
    wide running_totals "TM_WIDE(running_totals)"(wide a)
    float total "TM_WIDE(total)"(wide a)
    wide totals "TM_WIDE(totals)"(const wide* vectors)  # lane i is the total of vectors[i]

cdef enum:
    MAX_WIDTH = 16  # for the sizes of arrays


cdef inline wide add_power_of_two(wide addend, wide power) noexcept nogil:
    """addend + 2^power, to 5 digits, for a power within 126 of 0.

    That is 2^n * 2^f with |f| <= 1/2. Adding 1.5 * 2^23 rounds a float to n, and leaves n in its low bits.
    """
    cdef wide rounder = splat((3 << 22) + 127), rounded = add(power, rounder)
    cdef wide f = subtract(power, subtract(rounded, rounder)), square = multiply(f, f)
    cdef wide high = fma(square, splat(0.00958286), fma(f, splat(0.05590643), splat(0.24024099)))
    cdef wide two_to_f = fma(square, high, fma(f, splat(0.69312419), splat(1)))
    return fma(two_to_f, shift_to_exponent(rounded), addend)


cdef inline wide sigmoid(wide x) noexcept nogil:
    """1 / (1 + e^-x), to 5 digits. It stops at 2e-9, so that no slow denormal number comes of it."""
    cdef wide power = minimum(splat(29), maximum(splat(-29), multiply(x, splat(-1.44269504))))
    return divide(splat(1), add_power_of_two(splat(1), power))


cdef inline wide softplus(wide x, wide sigmoid_x) noexcept nogil:
    """log(1 + e^x) = max(x, 0) - log(1 - q), where q = sigmoid(-|x|). A polynomial is fitted on q <= 1/2."""
    cdef wide q = minimum(subtract(splat(1), sigmoid_x), sigmoid_x), square = multiply(q, q)
    cdef wide series = fma(q, splat(0.9719543), splat(-0.4657450))
    series = fma(square, series, fma(q, splat(0.4697633), splat(0.3020999)))
    series = fma(square, series, fma(q, splat(0.5015953), splat(0.9999868)))
    return fma(q, series, maximum(splat(0), x))
