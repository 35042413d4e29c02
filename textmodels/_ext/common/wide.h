/* The widest vector of this variant: sixteen floats with AVX-512, and otherwise simd.h's eight.
   With TEXTMODELS_SIMDE, SIMDe emulates AVX-512, so that any machine can test this code. */
#ifndef TEXTMODELS_WIDE_H
#define TEXTMODELS_WIDE_H

#include "textmodels/simd.h"

/* For load_columns. Part p of parts(rows + r, at) is four numbers of row 4p + r, and each part is transposed. */
#define TM_FOUR_OF(row) _mm_loadu_ps((const float *)(row + at))
#define TM_TRANSPOSE(type, shuffle, parts) \
    type a = parts(rows, at), b = parts(rows + 1, at), c = parts(rows + 2, at), d = parts(rows + 3, at); \
    type ab_low = shuffle(a, b, 0x44), ab_high = shuffle(a, b, 0xEE); \
    type cd_low = shuffle(c, d, 0x44), cd_high = shuffle(c, d, 0xEE); \
    four[0] = shuffle(ab_low, cd_low, 0x88), four[1] = shuffle(ab_low, cd_low, 0xDD); \
    four[2] = shuffle(ab_high, cd_high, 0x88), four[3] = shuffle(ab_high, cd_high, 0xDD);

#if defined(TEXTMODELS_SIMDE) || (defined(__AVX512F__) && !defined(TEXTMODELS_BASELINE))

#if defined(TEXTMODELS_SIMDE)
#include <simde/x86/avx512.h>
#define TM_512(name) simde_mm512_##name
#define TM_GREATER SIMDE_CMP_GT_OQ
#define TM_EQUAL SIMDE_CMP_EQ_OQ
#define TM_UNEQUAL ~simde_mm512_cmpeq_epi32_mask
typedef simde__m512 tm_wide;
#else
#define TM_512(name) _mm512_##name
#define TM_GREATER _CMP_GT_OQ
#define TM_EQUAL _CMP_EQ_OQ
#define TM_UNEQUAL _mm512_cmpneq_epi32_mask
typedef __m512 tm_wide;
#endif

#define TM_WIDTH 16
#define TM_WIDE(name) tm_wide_##name
#define TM_WIDE_BINARY(name, op) \
    TM_INLINE tm_wide tm_wide_##name(tm_wide a, tm_wide b) { return TM_512(op)(a, b); }

TM_INLINE tm_wide tm_wide_splat(float x) { return TM_512(set1_ps)(x); }
TM_INLINE tm_wide tm_wide_load(const float *from) { return TM_512(loadu_ps)(from); }
TM_INLINE void tm_wide_store(float *to, tm_wide a) { TM_512(storeu_ps)(to, a); }
TM_WIDE_BINARY(add, add_ps)
TM_WIDE_BINARY(subtract, sub_ps)
TM_WIDE_BINARY(multiply, mul_ps)
TM_WIDE_BINARY(divide, div_ps)
TM_WIDE_BINARY(minimum, min_ps)
TM_WIDE_BINARY(maximum, max_ps)
TM_INLINE tm_wide tm_wide_fma(tm_wide a, tm_wide b, tm_wide c) { return TM_512(fmadd_ps)(a, b, c); }

TM_INLINE tm_wide tm_wide_load_once(const float *from) {
    tm_wide a = tm_wide_load(from);
#if defined(__GNUC__) && !defined(TEXTMODELS_SIMDE)
    __asm__("" : "+v"(a));
#endif
    return a;
}

TM_INLINE tm_wide tm_wide_shift_to_exponent(tm_wide a) {
    return TM_512(castsi512_ps)(TM_512(slli_epi32)(TM_512(castps_si512)(a), 23));
}

/* Each halves the lanes that a's and b's sums take up, and puts both into one vector. */
TM_INLINE tm_wide tm_wide_add_pairs(tm_wide a, tm_wide b) {
    return tm_wide_add(TM_512(shuffle_ps)(a, b, 0x88), TM_512(shuffle_ps)(a, b, 0xDD));
}

TM_INLINE tm_wide tm_wide_add_quarters(tm_wide a, tm_wide b) {
    return tm_wide_add(TM_512(shuffle_f32x4)(a, b, 0x88), TM_512(shuffle_f32x4)(a, b, 0xDD));
}

TM_INLINE tm_wide tm_wide_four_totals(const tm_wide *v) {
    return tm_wide_add_pairs(tm_wide_add_pairs(v[0], v[1]), tm_wide_add_pairs(v[2], v[3]));
}

TM_INLINE tm_wide tm_wide_totals(const tm_wide *v) {
    return tm_wide_add_quarters(tm_wide_add_quarters(tm_wide_four_totals(v), tm_wide_four_totals(v + 4)),
                                tm_wide_add_quarters(tm_wide_four_totals(v + 8), tm_wide_four_totals(v + 12)));
}

TM_INLINE tm_wide tm_wide_root(tm_wide a) { return TM_512(sqrt_ps)(a); }
TM_INLINE int tm_wide_lanes_above(tm_wide a, tm_wide b) { return TM_512(cmp_ps_mask)(a, b, TM_GREATER); }

TM_INLINE int tm_wide_lanes_holding(const int32_t *from, int32_t x) {
    return TM_512(cmpeq_epi32_mask)(TM_512(loadu_si512)(from), TM_512(set1_epi32)(x));
}

TM_INLINE tm_wide tm_wide_load_unless(const float *from, const int32_t *keys, int32_t x) {
    return TM_512(maskz_mov_ps)(TM_UNEQUAL(TM_512(loadu_si512)(keys), TM_512(set1_epi32)(x)), tm_wide_load(from));
}

#define TM_WIDE_WHERE(name, test) \
    TM_INLINE tm_wide tm_wide_##name(tm_wide a, tm_wide b, tm_wide x, tm_wide y) { \
        return TM_512(mask_mov_ps)(y, TM_512(cmp_ps_mask)(a, b, test), x); \
    }

TM_WIDE_WHERE(where_equal, TM_EQUAL)
TM_WIDE_WHERE(where_above, TM_GREATER)

TM_INLINE tm_wide tm_wide_add_if_equal(tm_wide a, tm_wide b, tm_wide x, tm_wide y) {
    return TM_512(mask_add_ps)(y, TM_512(cmp_ps_mask)(a, b, TM_EQUAL), y, x);
}

#if defined(TEXTMODELS_SIMDE) /* It lacks these instructions. */

#define TM_WIDE_EACH(value) { float lanes[16]; for (int i = 0; i < 16; i++) lanes[i] = (value); return tm_wide_load(lanes); }
TM_INLINE tm_wide tm_wide_load_integers(const int32_t *from) TM_WIDE_EACH((float)from[i])
TM_INLINE tm_wide tm_wide_gather(const float *from, const int32_t *at) TM_WIDE_EACH(from[at[i]])
TM_INLINE tm_wide tm_wide_shifted(const float *from, int places) TM_WIDE_EACH(i < places ? 0 : from[i - places])
#define TM_LANES_UP(a, places) tm_wide_shifted((const float *)&(a), places)
TM_INLINE tm_vec tm_wide_narrowed(tm_wide a) { return tm_add(tm_load((float *)&a), tm_load((float *)&a + 8)); }
TM_INLINE tm_wide tm_wide_column(const int32_t *const *rows, int64_t at) TM_WIDE_EACH((float)rows[i][at])

TM_INLINE void tm_wide_load_columns(const int32_t *const *rows, int64_t at, tm_wide *four) {
    for (int i = 0; i < 4; i++) four[i] = tm_wide_column(rows, at + i);
}

#else

TM_INLINE tm_wide tm_wide_load_integers(const int32_t *from) { return _mm512_cvtepi32_ps(_mm512_loadu_si512(from)); }

TM_INLINE tm_wide tm_wide_gather(const float *from, const int32_t *at) {
    return _mm512_insertf32x8(_mm512_castps256_ps512(tm_gather(from, at)), tm_gather(from, at + 8), 1);
}

#define TM_LANES_UP(a, places) \
    _mm512_castsi512_ps(_mm512_alignr_epi32(_mm512_castps_si512(a), _mm512_setzero_si512(), 16 - places))

TM_INLINE tm_vec tm_wide_narrowed(tm_wide a) { return tm_add(_mm512_castps512_ps256(a), _mm512_extractf32x8_ps(a, 1)); }

TM_INLINE tm_wide tm_wide_quarters(const int32_t *const *rows, int64_t at) {
    tm_wide a = _mm512_broadcast_f32x4(TM_FOUR_OF(rows[0]));
    a = _mm512_mask_broadcast_f32x4(a, 0x00F0, TM_FOUR_OF(rows[4]));
    a = _mm512_mask_broadcast_f32x4(a, 0x0F00, TM_FOUR_OF(rows[8]));
    return _mm512_cvtepi32_ps(_mm512_castps_si512(_mm512_mask_broadcast_f32x4(a, 0xF000, TM_FOUR_OF(rows[12]))));
}

TM_INLINE void tm_wide_load_columns(const int32_t *const *rows, int64_t at, tm_wide *four) {
    TM_TRANSPOSE(tm_wide, _mm512_shuffle_ps, tm_wide_quarters)
}

#endif

TM_INLINE tm_wide tm_wide_running_totals(tm_wide a) {
    a = tm_wide_add(a, TM_LANES_UP(a, 1));
    a = tm_wide_add(a, TM_LANES_UP(a, 2));
    a = tm_wide_add(a, TM_LANES_UP(a, 4));
    return tm_wide_add(a, TM_LANES_UP(a, 8));
}

TM_INLINE float tm_wide_total(tm_wide a) { return tm_total(tm_wide_narrowed(a)); }

#else

typedef tm_vec tm_wide;
#define TM_WIDTH 8
#define TM_WIDE(name) tm_##name

TM_INLINE tm_vec tm_narrowed(tm_vec a) { return a; }

TM_INLINE int tm_lanes_holding(const int32_t *from, int32_t x) {
    return tm_lanes_equal(tm_load_integers(from), tm_splat((float)x));
}

#if defined(TM_AVX2)

TM_INLINE tm_vec tm_load_unless(const float *from, const int32_t *keys, int32_t x) {
    __m256i is_x = _mm256_cmpeq_epi32(_mm256_loadu_si256((const __m256i *)keys), _mm256_set1_epi32(x));
    return _mm256_andnot_ps(_mm256_castsi256_ps(is_x), tm_load(from));
}

#define TM_WHERE(name, test) \
    TM_INLINE tm_vec name(tm_vec a, tm_vec b, tm_vec x, tm_vec y) { return _mm256_blendv_ps(y, x, _mm256_cmp_ps(a, b, test)); }

TM_WHERE(tm_where_equal, _CMP_EQ_OQ)
TM_WHERE(tm_where_above, _CMP_GT_OQ)

TM_INLINE tm_vec tm_add_if_equal(tm_vec a, tm_vec b, tm_vec x, tm_vec y) {
    return tm_add(y, _mm256_and_ps(x, _mm256_cmp_ps(a, b, _CMP_EQ_OQ)));
}

TM_INLINE tm_vec tm_halves(const int32_t *const *rows, int64_t at) {
    return tm_from_bits(_mm256_insertf128_ps(_mm256_castps128_ps256(TM_FOUR_OF(rows[0])), TM_FOUR_OF(rows[4]), 1));
}

TM_INLINE void tm_load_columns(const int32_t *const *rows, int64_t at, tm_vec *four) {
    TM_TRANSPOSE(tm_vec, _mm256_shuffle_ps, tm_halves)
}

#else

TM_INLINE tm_vec tm_load_unless(const float *from, const int32_t *keys, int32_t x) {
    int32_t bits[8];
    tm_vec a;
    memcpy(bits, from, sizeof bits);
    for (int i = 0; i < 8; i++) bits[i] &= -(keys[i] != x);
    memcpy(&a, bits, sizeof a);
    return a;
}

#define TM_WHERE(name, test) \
    TM_INLINE tm_vec name(tm_vec a, tm_vec b, tm_vec x, tm_vec y) { \
        float as[8], bs[8], xs[8], ys[8]; \
        tm_store(as, a), tm_store(bs, b), tm_store(xs, x), tm_store(ys, y); \
        for (int i = 0; i < 8; i++) ys[i] = as[i] test bs[i] ? xs[i] : ys[i]; \
        return tm_load(ys); \
    }

TM_WHERE(tm_where_equal, ==)
TM_WHERE(tm_where_above, >)

TM_INLINE tm_vec tm_add_if_equal(tm_vec a, tm_vec b, tm_vec x, tm_vec y) { return tm_where_equal(a, b, tm_add(x, y), y); }

TM_INLINE void tm_load_columns(const int32_t *const *rows, int64_t at, tm_vec *four) {
    int32_t column[8];
    for (int j = 0; j < 4; j++) {
        for (int i = 0; i < 8; i++) column[i] = rows[i][at + j];
        four[j] = tm_load_integers(column);
    }
}

#endif

TM_INLINE tm_vec tm_shift_to_exponent(tm_vec a) {
#if defined(TM_AVX2)
    return _mm256_castsi256_ps(_mm256_slli_epi32(_mm256_castps_si256(a), 23));
#else
    uint32_t bits[8];
    memcpy(bits, &a, sizeof a);
    for (int i = 0; i < 8; i++) bits[i] <<= 23;
    memcpy(&a, bits, sizeof a);
    return a;
#endif
}

#endif

#endif
