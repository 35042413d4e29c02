/* A vector of eight floats and its operations, for AVX2 + FMA, NEON and plain C.
   simd.pxd says what each operation does. Loads and stores need no alignment. */
#ifndef TEXTMODELS_SIMD_H
#define TEXTMODELS_SIMD_H

#include <math.h>
#include <string.h>

#include "bits.h"

/* The compiler's flags choose the variant, unless TEXTMODELS_BASELINE asks for plain C. */
#if defined(TEXTMODELS_BASELINE)
#elif defined(__AVX2__) && (defined(__FMA__) || defined(_MSC_VER))
#define TM_AVX2
#elif defined(__aarch64__) || defined(_M_ARM64)
#define TM_NEON
#endif

#if defined(TM_AVX2)

#include <immintrin.h>
typedef __m256 tm_vec;

TM_INLINE tm_vec tm_splat(float x) { return _mm256_set1_ps(x); }
TM_INLINE tm_vec tm_load(const float *from) { return _mm256_loadu_ps(from); }
TM_INLINE void tm_store(float *to, tm_vec a) { _mm256_storeu_ps(to, a); }
TM_INLINE tm_vec tm_add(tm_vec a, tm_vec b) { return _mm256_add_ps(a, b); }
TM_INLINE tm_vec tm_subtract(tm_vec a, tm_vec b) { return _mm256_sub_ps(a, b); }
TM_INLINE tm_vec tm_multiply(tm_vec a, tm_vec b) { return _mm256_mul_ps(a, b); }
TM_INLINE tm_vec tm_divide(tm_vec a, tm_vec b) { return _mm256_div_ps(a, b); }
TM_INLINE tm_vec tm_minimum(tm_vec a, tm_vec b) { return _mm256_min_ps(a, b); }
TM_INLINE tm_vec tm_maximum(tm_vec a, tm_vec b) { return _mm256_max_ps(a, b); }
TM_INLINE tm_vec tm_fma(tm_vec a, tm_vec b, tm_vec c) { return _mm256_fmadd_ps(a, b, c); }
TM_INLINE tm_vec tm_root(tm_vec a) { return _mm256_sqrt_ps(a); }
TM_INLINE tm_vec tm_from_bits(tm_vec a) { return _mm256_cvtepi32_ps(_mm256_castps_si256(a)); }
TM_INLINE tm_vec tm_to_bits(tm_vec a) { return _mm256_castsi256_ps(_mm256_cvttps_epi32(a)); }
TM_INLINE tm_vec tm_floor(tm_vec a) { return _mm256_floor_ps(a); }
TM_INLINE int tm_lanes_above(tm_vec a, tm_vec b) { return _mm256_movemask_ps(_mm256_cmp_ps(a, b, _CMP_GT_OQ)); }
TM_INLINE int tm_lanes_equal(tm_vec a, tm_vec b) { return _mm256_movemask_ps(_mm256_cmp_ps(a, b, _CMP_EQ_OQ)); }

TM_INLINE tm_vec tm_running_totals(tm_vec a) {
    a = tm_add(a, _mm256_castsi256_ps(_mm256_slli_si256(_mm256_castps_si256(a), 4)));
    a = tm_add(a, _mm256_castsi256_ps(_mm256_slli_si256(_mm256_castps_si256(a), 8)));
    tm_vec fourths = _mm256_shuffle_ps(a, a, 0xFF);
    return tm_add(a, _mm256_permute2f128_ps(fourths, fourths, 0x08));
}

TM_INLINE float tm_total(tm_vec a) {
    __m128 four = _mm_add_ps(_mm256_castps256_ps128(a), _mm256_extractf128_ps(a, 1));
    __m128 two = _mm_add_ps(four, _mm_movehl_ps(four, four));
    return _mm_cvtss_f32(_mm_add_ss(two, _mm_movehdup_ps(two)));
}

/* _mm256_hadd_ps by another name: on AMD CPUs that instruction is the slower way. */
TM_INLINE tm_vec tm_add_pairs(tm_vec a, tm_vec b) {
    return tm_add(_mm256_shuffle_ps(a, b, 0x88), _mm256_shuffle_ps(a, b, 0xDD));
}

TM_INLINE tm_vec tm_totals(const tm_vec *v) {
    tm_vec low = tm_add_pairs(tm_add_pairs(v[0], v[1]), tm_add_pairs(v[2], v[3]));
    tm_vec high = tm_add_pairs(tm_add_pairs(v[4], v[5]), tm_add_pairs(v[6], v[7]));
    return tm_add(_mm256_blend_ps(low, high, 0xF0), _mm256_permute2f128_ps(low, high, 0x21));
}

#elif defined(TM_NEON)

#include <arm_neon.h>
typedef struct { float32x4_t low, high; } tm_vec;

#define TM_HALVES(low, high) { tm_vec result = {low, high}; return result; }
#define TM_UNARY(name, op) TM_INLINE tm_vec name(tm_vec a) TM_HALVES(op(a.low), op(a.high))
#define TM_BINARY(name, op) \
    TM_INLINE tm_vec name(tm_vec a, tm_vec b) TM_HALVES(op(a.low, b.low), op(a.high, b.high))
#define TM_FROM_BITS(a) vcvtq_f32_s32(vreinterpretq_s32_f32(a))
#define TM_TO_BITS(a) vreinterpretq_f32_s32(vcvtq_s32_f32(a))

TM_INLINE tm_vec tm_splat(float x) TM_HALVES(vdupq_n_f32(x), vdupq_n_f32(x))
TM_INLINE tm_vec tm_load(const float *from) TM_HALVES(vld1q_f32(from), vld1q_f32(from + 4))
TM_INLINE void tm_store(float *to, tm_vec a) { vst1q_f32(to, a.low), vst1q_f32(to + 4, a.high); }
TM_BINARY(tm_add, vaddq_f32)
TM_BINARY(tm_subtract, vsubq_f32)
TM_BINARY(tm_multiply, vmulq_f32)
TM_BINARY(tm_divide, vdivq_f32)
TM_BINARY(tm_minimum, vminq_f32)
TM_BINARY(tm_maximum, vmaxq_f32)
TM_UNARY(tm_root, vsqrtq_f32)
TM_UNARY(tm_from_bits, TM_FROM_BITS)
TM_UNARY(tm_to_bits, TM_TO_BITS)
TM_UNARY(tm_floor, vrndmq_f32)
TM_INLINE tm_vec tm_fma(tm_vec a, tm_vec b, tm_vec c)
    TM_HALVES(vfmaq_f32(c.low, a.low, b.low), vfmaq_f32(c.high, a.high, b.high))
TM_INLINE float tm_total(tm_vec a) { return vaddvq_f32(vaddq_f32(a.low, a.high)); }

TM_INLINE int tm_lane_bits(uint32x4_t low, uint32x4_t high) {
    static const uint32_t bits[8] = {1, 2, 4, 8, 16, 32, 64, 128};
    return (int)vaddvq_u32(vorrq_u32(vandq_u32(low, vld1q_u32(bits)), vandq_u32(high, vld1q_u32(bits + 4))));
}

TM_INLINE int tm_lanes_above(tm_vec a, tm_vec b) { return tm_lane_bits(vcgtq_f32(a.low, b.low), vcgtq_f32(a.high, b.high)); }
TM_INLINE int tm_lanes_equal(tm_vec a, tm_vec b) { return tm_lane_bits(vceqq_f32(a.low, b.low), vceqq_f32(a.high, b.high)); }

TM_INLINE float32x4_t tm_four_running_totals(float32x4_t a) {
    a = vaddq_f32(a, vextq_f32(vdupq_n_f32(0), a, 3));
    return vaddq_f32(a, vextq_f32(vdupq_n_f32(0), a, 2));
}

TM_INLINE tm_vec tm_running_totals(tm_vec a) {
    float32x4_t first = tm_four_running_totals(a.low);
    TM_HALVES(first, vaddq_f32(tm_four_running_totals(a.high), vdupq_laneq_f32(first, 3)))
}

TM_INLINE float32x4_t tm_four_totals(const tm_vec *v) {
    return vpaddq_f32(vpaddq_f32(vaddq_f32(v[0].low, v[0].high), vaddq_f32(v[1].low, v[1].high)),
                      vpaddq_f32(vaddq_f32(v[2].low, v[2].high), vaddq_f32(v[3].low, v[3].high)));
}

TM_INLINE tm_vec tm_totals(const tm_vec *v) TM_HALVES(tm_four_totals(v), tm_four_totals(v + 4))

#else

typedef struct { float lane[8]; } tm_vec;

#define TM_EACH(value) { tm_vec result; for (int i = 0; i < 8; i++) result.lane[i] = (value); return result; }

TM_INLINE float tm_one_from_bits(float x) { int32_t bits; memcpy(&bits, &x, 4); return (float)bits; }
TM_INLINE float tm_one_to_bits(float x) { int32_t bits = x == x ? (int32_t)x : 0; memcpy(&x, &bits, 4); return x; }

TM_INLINE tm_vec tm_splat(float x) TM_EACH(x)
TM_INLINE tm_vec tm_load(const float *from) TM_EACH(from[i])
TM_INLINE void tm_store(float *to, tm_vec a) { for (int i = 0; i < 8; i++) to[i] = a.lane[i]; }
TM_INLINE tm_vec tm_add(tm_vec a, tm_vec b) TM_EACH(a.lane[i] + b.lane[i])
TM_INLINE tm_vec tm_subtract(tm_vec a, tm_vec b) TM_EACH(a.lane[i] - b.lane[i])
TM_INLINE tm_vec tm_multiply(tm_vec a, tm_vec b) TM_EACH(a.lane[i] * b.lane[i])
TM_INLINE tm_vec tm_divide(tm_vec a, tm_vec b) TM_EACH(a.lane[i] / b.lane[i])
TM_INLINE tm_vec tm_minimum(tm_vec a, tm_vec b) TM_EACH(a.lane[i] < b.lane[i] ? a.lane[i] : b.lane[i])
TM_INLINE tm_vec tm_maximum(tm_vec a, tm_vec b) TM_EACH(a.lane[i] > b.lane[i] ? a.lane[i] : b.lane[i])
TM_INLINE tm_vec tm_fma(tm_vec a, tm_vec b, tm_vec c) TM_EACH(a.lane[i] * b.lane[i] + c.lane[i])
TM_INLINE tm_vec tm_root(tm_vec a) TM_EACH(sqrtf(a.lane[i]))
TM_INLINE tm_vec tm_from_bits(tm_vec a) TM_EACH(tm_one_from_bits(a.lane[i]))
TM_INLINE tm_vec tm_to_bits(tm_vec a) TM_EACH(tm_one_to_bits(a.lane[i]))
TM_INLINE tm_vec tm_floor(tm_vec a) TM_EACH(floorf(a.lane[i]))
TM_INLINE tm_vec tm_running_totals(tm_vec a) TM_EACH(a.lane[i] + (i ? result.lane[i - 1] : 0))

#define TM_BITS(test) { int bits = 0; for (int i = 0; i < 8; i++) bits |= (test) << i; return bits; }
TM_INLINE int tm_lanes_above(tm_vec a, tm_vec b) TM_BITS(a.lane[i] > b.lane[i])
TM_INLINE int tm_lanes_equal(tm_vec a, tm_vec b) TM_BITS(a.lane[i] == b.lane[i])

TM_INLINE float tm_total(tm_vec a) {
    const float *x = a.lane;
    return ((x[0] + x[4]) + (x[2] + x[6])) + ((x[1] + x[5]) + (x[3] + x[7]));
}

TM_INLINE tm_vec tm_totals(const tm_vec *v) TM_EACH(tm_total(v[i]))

#endif

TM_INLINE tm_vec tm_load_integers(const int32_t *from) {
#if defined(TM_AVX2)
    return _mm256_cvtepi32_ps(_mm256_loadu_si256((const __m256i *)from));
#else
    tm_vec bits;
    memcpy(&bits, from, sizeof bits);
    return tm_from_bits(bits);
#endif
}

TM_INLINE tm_vec tm_gather(const float *from, const int32_t *at) {
#if defined(TM_AVX2) /* The gather instruction is slower than this on AMD CPUs. */
    return _mm256_setr_ps(from[at[0]], from[at[1]], from[at[2]], from[at[3]],
                          from[at[4]], from[at[5]], from[at[6]], from[at[7]]);
#else
    float lanes[8];
    for (int i = 0; i < 8; i++) lanes[i] = from[at[i]];
    return tm_load(lanes);
#endif
}

TM_INLINE tm_vec tm_load_once(const float *from) {
    tm_vec a = tm_load(from);
#if defined(TM_AVX2) && defined(__GNUC__)
    __asm__("" : "+x"(a));
#endif
    return a;
}

#endif
