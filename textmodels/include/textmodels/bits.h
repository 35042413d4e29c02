/* The integer operations and hints that C does not spell the same way for every compiler. */
#ifndef TEXTMODELS_BITS_H
#define TEXTMODELS_BITS_H

#include <stdint.h>

#if defined(_MSC_VER)
#include <intrin.h>
#define TM_INLINE static __forceinline
#else
#define TM_INLINE static inline __attribute__((always_inline))
#endif

/* Cython's `inline` is a hint. A kernel needs its small steps inlined, so that counts become constants
   and arrays of vectors become registers. Other packages' code is left alone. */
#if defined(__GNUC__) && defined(TEXTMODELS_INLINE_ALL)
#undef CYTHON_INLINE
#define CYTHON_INLINE inline __attribute__((always_inline))
#elif defined(_MSC_VER) && defined(TEXTMODELS_INLINE_ALL)
#undef CYTHON_INLINE
#define CYTHON_INLINE __forceinline
#endif

/* The upper 64 bits of a * b. */
TM_INLINE uint64_t tm_multiply_high(uint64_t a, uint64_t b) {
#if defined(_MSC_VER)
    return __umulh(a, b);
#else
    return (uint64_t)((__uint128_t)a * b >> 64);
#endif
}

/* The position of the lowest set bit. `bits` is not zero. */
TM_INLINE int tm_lowest_bit(uint64_t bits) {
#if defined(_MSC_VER)
    unsigned long position;
    _BitScanForward64(&position, bits);
    return (int)position;
#else
    return __builtin_ctzll(bits);
#endif
}

/* Asks for a cache line early. To write it, a core must take it away from the others, which takes longer. */
#if defined(_MSC_VER) && defined(_M_X64)
#define tm_prefetch(address) _mm_prefetch((const char *)(address), _MM_HINT_T0)
#define tm_prefetch_to_write(address) _m_prefetchw(address)
#elif defined(_MSC_VER)
#define tm_prefetch(address) __prefetch(address)
#define tm_prefetch_to_write(address) __prefetch(address)
#else
#define tm_prefetch(address) __builtin_prefetch(address, 0)
#define tm_prefetch_to_write(address) __builtin_prefetch(address, 1)
#endif

#endif
