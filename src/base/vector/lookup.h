/* Tables read by a vector of indices, and the conversions that make such indices. */
#ifndef HBK_BASE_VECTOR_LOOKUP_H
#define HBK_BASE_VECTOR_LOOKUP_H

#include "base/vector/core.h"

#include <stddef.h>
#include <string.h>

#if defined(HBK_FOR_AVX512)
HBK_INLINE __m512d hbk_look_up_16(const double *table, __m512i indices) {
    return _mm512_permutex2var_pd(_mm512_loadu_pd(table), indices, _mm512_loadu_pd(table + 8));
}

/* Defines the look-up in a table of `size` from those in its halves. */
#define HBK_DEFINE_LOOK_UP(size, half)                                                             \
    HBK_INLINE __m512d hbk_look_up_##size(const double *table, __m512i indices) {                  \
        return _mm512_mask_blend_pd(_mm512_test_epi64_mask(indices, _mm512_set1_epi64(half)),      \
                                    hbk_look_up_##half(table, indices),                            \
                                    hbk_look_up_##half(table + (half), indices));                  \
    }
HBK_DEFINE_LOOK_UP(32, 16)
HBK_DEFINE_LOOK_UP(64, 32)
HBK_DEFINE_LOOK_UP(128, 64)
#endif

/* `table[indices]`. `size` is a power of two, and best a constant. A whole vector may be read. */
HBK_INLINE hbk_vf64 hbk_look_up_f64(const double *table, size_t size, hbk_vi64 indices) {
    if (size == 1)
        return hbk_splat_f64(*table);
#if defined(HBK_FOR_AVX512)
    const __m512i at = (__m512i)indices;
    return size <= 8     ? _mm512_permutexvar_pd(at, _mm512_loadu_pd(table))
           : size == 16  ? hbk_look_up_16(table, at)
           : size == 32  ? hbk_look_up_32(table, at)
           : size == 64  ? hbk_look_up_64(table, at)
           : size == 128 ? hbk_look_up_128(table, at)
                         : _mm512_i64gather_pd(at, table, sizeof *table);
#elif defined(HBK_FOR_AVX2)
    return (hbk_vf64){table[indices[0]], table[indices[1]], table[indices[2]], table[indices[3]]};
#else
    return (hbk_vf64){table[indices[0]], table[indices[1]]};
#endif
}

#if defined(HBK_FOR_AVX512)
HBK_INLINE __m512i hbk_look_up_64_words(const uint16_t *table, __m512i at) {
    return _mm512_permutex2var_epi16(_mm512_load_si512(table), at, _mm512_load_si512(table + 32));
}

HBK_INLINE __m512i hbk_look_up_128_words(const uint16_t *table, __m512i at) {
    return _mm512_mask_blend_epi16(_mm512_test_epi16_mask(at, _mm512_set1_epi16(64)),
                                   hbk_look_up_64_words(table, at),
                                   hbk_look_up_64_words(table + 64, at));
}

HBK_INLINE __m512i hbk_look_up_words(const uint16_t *table, size_t size, __m512i at) {
    if (size == 32)
        return _mm512_permutexvar_epi16(at, _mm512_load_si512(table));
    if (size <= 128)
        return size == 64 ? hbk_look_up_64_words(table, at) : hbk_look_up_128_words(table, at);
    return _mm512_mask_blend_epi16(_mm512_test_epi16_mask(at, _mm512_set1_epi16(128)),
                                   hbk_look_up_128_words(table, at),
                                   hbk_look_up_128_words(table + 128, at));
}

/* Looks up each quarter of a double on its own, since one permute serves 32 rows of those. */
HBK_INLINE void hbk_add_by_quarters(const double *restrict table, size_t size,
                                    const uint8_t *restrict at, size_t count,
                                    double *restrict sums) {
    typedef uint16_t word __attribute__((may_alias));
    _Alignas(64) uint16_t quarters[4][256];
    for (size_t i = 0; i < size; i++)
        for (size_t quarter = 0; quarter < 4; quarter++)
            quarters[quarter][i] = ((const word *)table)[4 * i + quarter];
    /* Undoes the order in which the quarters are interleaved again. */
    const hbk_vu16 order = {0, 1, 8,  9,  16, 17, 24, 25, 2, 3, 10, 11, 18, 19, 26, 27,
                            4, 5, 12, 13, 20, 21, 28, 29, 6, 7, 14, 15, 22, 23, 30, 31};
    for (size_t row = 0; row < count; row += 32) {
        const __m512i bytes = _mm512_castsi256_si512(_mm256_loadu_si256((const void *)(at + row)));
        const __m512i indices = _mm512_permutexvar_epi8((__m512i)order, bytes);
        __m512i found[4];
#pragma GCC unroll 4
        for (size_t quarter = 0; quarter < 4; quarter++)
            found[quarter] = hbk_look_up_words(quarters[quarter], size, indices);
#pragma GCC unroll 2
        for (size_t half = 0; half < 2; half++) {
            const __m512i low = half ? _mm512_unpackhi_epi16(found[0], found[1])
                                     : _mm512_unpacklo_epi16(found[0], found[1]);
            const __m512i high = half ? _mm512_unpackhi_epi16(found[2], found[3])
                                      : _mm512_unpacklo_epi16(found[2], found[3]);
            double *to = sums + row + 16 * half;
            hbk_store_f64(to, hbk_load_f64(to) + (hbk_vf64)_mm512_unpacklo_epi32(low, high));
            hbk_store_f64(to + 8,
                          hbk_load_f64(to + 8) + (hbk_vf64)_mm512_unpackhi_epi32(low, high));
        }
    }
}
#endif

/* Adds `table[at[i]]` to `sums[i]`, for a multiple of 32. `size` is a constant power of two, from 8
 * to 256. */
HBK_INLINE void hbk_add_looked_up(const double *restrict table, size_t size,
                                  const uint8_t *restrict at, size_t count, double *restrict sums) {
#if defined(HBK_FOR_AVX512)
    if (size > 16) {
        hbk_add_by_quarters(table, size, at, count, sums);
        return;
    }
#endif
#pragma GCC unroll 4
    for (size_t row = 0; row < count; row += HBK_LANES(double), at += HBK_LANES(double)) {
#if defined(HBK_FOR_AVX512)
        const hbk_vi64 indices = (hbk_vi64)_mm512_cvtepu8_epi64(_mm_loadl_epi64((const void *)at));
#elif defined(HBK_FOR_AVX2)
        const hbk_vi64 indices = {at[0], at[1], at[2], at[3]};
#else
        const hbk_vi64 indices = {at[0], at[1]};
#endif
        hbk_store_f64(sums + row, hbk_load_f64(sums + row) + hbk_look_up_f64(table, size, indices));
    }
}

/* Adds `value` to byte i of `bytes` where bit i of `bits` is set. */
HBK_INLINE hbk_vu8 hbk_add_where_set(hbk_vu8 bytes, const uint8_t *bits, uint8_t value) {
#if defined(HBK_FOR_AVX512)
    uint64_t mask;
    memcpy(&mask, bits, sizeof mask);
    return (hbk_vu8)_mm512_mask_add_epi8((__m512i)bytes, mask, (__m512i)bytes,
                                         _mm512_set1_epi8((char)value));
#else
    const uint64_t in_each_byte = 0x0101010101010101;
#if defined(HBK_FOR_AVX2)
    uint32_t mask;
    memcpy(&mask, bits, sizeof mask);
    const hbk_vu64 sources = {0, in_each_byte, 2 * in_each_byte, 3 * in_each_byte};
    const hbk_vu8 spread =
        (hbk_vu8)_mm256_shuffle_epi8((__m256i)hbk_splat_u32(mask), (__m256i)sources);
#else
    const hbk_vu8 spread = (hbk_vu8)(hbk_vu64){bits[0] * in_each_byte, bits[1] * in_each_byte};
#endif
    const hbk_vu8 own_bit = (hbk_vu8)hbk_splat_u64(0x8040201008040201);
    return bytes + ((hbk_vu8)((spread & own_bit) == own_bit) & value);
#endif
}

/* Twice `indices`, plus 1 where `a` is less than `b`: a step of a binary search. */
HBK_INLINE hbk_vi64 hbk_append_is_less(hbk_vi64 indices, hbk_vf64 a, hbk_vf64 b) {
#if defined(HBK_FOR_AVX512)
    const __m512i doubled = (__m512i)(indices + indices);
    return (hbk_vi64)_mm512_mask_add_epi64(doubled, _mm512_cmp_pd_mask(a, b, _CMP_LT_OQ), doubled,
                                           _mm512_set1_epi64(1));
#else
    return indices + indices - (hbk_vi64)(a < b);
#endif
}

/* Copies to `kept` the indices whose sign is not negative, and counts them. `kept` may be
 * `indices`. All three arrays have room for a multiple of 16. */
HBK_INLINE size_t hbk_keep_not_negative(const uint32_t *indices, const int32_t *signs, size_t count,
                                        uint32_t *kept) {
    size_t kept_count = 0;
#if defined(HBK_FOR_AVX512)
    for (size_t i = 0; i < count; i += 16) {
        const uint32_t negative = _mm512_movepi32_mask(_mm512_loadu_si512(signs + i));
        const __mmask16 keep = (__mmask16)_bzhi_u32(~negative, count - i < 16 ? count - i : 16);
        const __m512i all = _mm512_loadu_si512(indices + i);
        _mm512_storeu_si512(kept + kept_count, _mm512_mask_compress_epi32(all, keep, all));
        kept_count += (size_t)__builtin_popcount(keep);
    }
#else
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        kept[kept_count] = indices[i];
        kept_count += signs[i] >= 0;
    }
#endif
    return kept_count;
}

/* Stores the low 16 bits of each lane. */
HBK_INLINE void hbk_store_narrowed_u16(uint16_t *to, hbk_vi64 numbers) {
#if defined(HBK_FOR_AVX512)
    _mm_storeu_si128((__m128i *)to, _mm512_cvtepi64_epi16((__m512i)numbers));
#else
    for (size_t lane = 0; lane < HBK_LANES(int64_t); lane++)
        to[lane] = (uint16_t)numbers[lane];
#endif
}

#endif
