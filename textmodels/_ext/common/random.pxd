"""A counter-based generator of the wyrand kind, and Walker's alias tables."""

from libc.math cimport INFINITY
from libc.stdint cimport INT32_MAX, UINT32_MAX, int32_t, int64_t, uint32_t, uint64_t

from textmodels._ext.common.bits cimport mix, multiply_high


ctypedef struct AliasCell:
    uint32_t threshold  # the cell's own outcome is drawn with probability threshold / 2^32
    int32_t other


cdef inline uint64_t random_at(uint64_t seed, uint64_t counter) noexcept nogil:
    """Number `counter` of the stream `seed`. Every thread gets the same bits for the same pair."""
    cdef uint64_t state = seed + counter * 0xa0761d6478bd642fULL
    return mix(state, state ^ 0xe7037ed1a0b428dbULL)


cdef inline uint64_t next_random(uint64_t* state) noexcept nogil:
    state[0] += 0xa0761d6478bd642fULL
    return random_at(state[0], 0)


cdef inline double next_uniform(uint64_t* state) noexcept nogil:
    """In [0, 1)."""
    return <int64_t>(next_random(state) >> 11) * (1.0 / (1LL << 53))


cdef inline uint64_t below(uint64_t bits, uint64_t bound) noexcept nogil:
    """Random bits as an integer in [0, bound)."""
    return multiply_high(bits, bound)


cdef inline bint build_alias(double* weights, Py_ssize_t size, AliasCell* table) noexcept nogil:
    """Fill `size` cells, using up `weights`. False if one is negative, or their sum is 0 or not finite."""
    cdef double whole = 0
    cdef Py_ssize_t i, needy, donor = 0
    for i in range(size):
        if weights[i] < 0:
            return False
        whole += weights[i]
    if not 0 < whole < INFINITY or size > INT32_MAX:
        return False
    for i in range(size):
        weights[i] = weights[i] / whole * size  # in units of one full cell
        table[i] = AliasCell(UINT32_MAX, <int32_t>i)
    for i in range(size):
        needy = i
        while needy <= i and weights[needy] < 1:  # A donor left short is filled now, if `i` has passed it.
            while donor < size and weights[donor] < 1:
                donor += 1
            if donor == size:  # What is still missing is rounding error.
                return True
            table[needy] = AliasCell(<uint32_t>(weights[needy] * 2.0 ** 32), <int32_t>donor)
            weights[donor] -= 1 - weights[needy]
            needy = donor
    return True


cdef inline int32_t draw_alias(const AliasCell* table, uint64_t size, uint64_t bits) noexcept nogil:
    """The whole part of (bits / 2^64) * size picks a cell, and the fraction one of its two outcomes."""
    cdef int32_t own = <int32_t>below(bits, size)
    cdef AliasCell cell = table[own]
    cdef int32_t take_other = -<int32_t>((bits * size) >> 32 >= cell.threshold)
    return own ^ ((own ^ cell.other) & take_other)
