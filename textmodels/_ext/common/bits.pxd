from libc.stdint cimport uint64_t


cdef extern from "textmodels/bits.h" nogil:
    uint64_t multiply_high "tm_multiply_high"(uint64_t a, uint64_t b)
    int lowest_bit "tm_lowest_bit"(uint64_t bits)
    void prefetch "tm_prefetch"(const void* address)
    void prefetch_to_write "tm_prefetch_to_write"(const void* address)


cdef inline uint64_t mix(uint64_t a, uint64_t b) noexcept nogil:
    """The two halves of the 128-bit product, folded together."""
    return multiply_high(a, b) ^ (a * b)
