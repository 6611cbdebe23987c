/* Dividing lists in two, a batch of items at a time. Bit i of a mask is for item i. */
#ifndef HBK_BASE_VECTOR_COMPRESS_H
#define HBK_BASE_VECTOR_COMPRESS_H

#include "base/vector/core.h"

#include <stddef.h>

enum {
    HBK_BATCH = 16
};

/* Which of `bytes[places[i] * stride]`, for `count` rising places, are in a set of 256 bits. Those
 * products are below 2^31. May read 64 bytes past the last. */
HBK_INLINE uint32_t hbk_batch_in_set(const uint8_t *bytes, uint32_t stride, const uint32_t *places,
                                     size_t count, const uint32_t *set) {
#if defined(HBK_FOR_AVX512)
    const __mmask16 present = (__mmask16)_bzhi_u32(~0U, (unsigned)count);
    const __m512i at = _mm512_maskz_loadu_epi32(present, places);
    __m512i found;
    const __m512i offsets = _mm512_sub_epi32(at, _mm512_set1_epi32((int)places[0]));
    const uint8_t *window = bytes + places[0];
    const uint32_t last = places[count - 1] - places[0];
    if (stride == 1 && last < 128)
        found = _mm512_permutex2var_epi8(_mm512_loadu_si512(window), offsets,
                                         _mm512_loadu_si512(window + (last & 64)));
    else
        found = _mm512_mask_i32gather_epi32(_mm512_setzero_si512(), present,
                                            (__m512i)((hbk_vu32)at * stride), bytes, 1);
    const __m512i words = _mm512_permutexvar_epi32(
        _mm512_srli_epi32(found, 5), _mm512_broadcast_i32x8(_mm256_loadu_si256((const void *)set)));
    return _mm512_mask_test_epi32_mask(present, _mm512_rorv_epi32(words, found),
                                       _mm512_set1_epi32(1));
#else
    uint32_t mask = 0;
    for (size_t i = count; i-- > 0;) {
        const uint8_t byte = bytes[(size_t)places[i] * stride];
        mask = 2 * mask + (set[byte / 32] >> byte % 32 & 1);
    }
    return mask;
#endif
}

/* Copies `count` items, those in `mask` to `chosen` and the rest to `others`. Either may be
 * overwritten for `count` items, and `chosen` may overlap `items` from below. */
#define HBK_DIVIDE_SINGLY(items, count, mask, chosen, others)                                      \
    for (size_t i = 0, kept = 0; i < (count); i++) {                                               \
        (chosen)[kept] = (others)[i - kept] = (items)[i];                                          \
        kept += (mask) >> i & 1;                                                                   \
    }

HBK_INLINE void hbk_batch_divide_u32(const uint32_t *items, size_t count, uint32_t mask,
                                     uint32_t *chosen, uint32_t *others) {
#if defined(HBK_FOR_AVX512)
    const __mmask16 present = (__mmask16)_bzhi_u32(~0U, (unsigned)count);
    const __m512i all = _mm512_maskz_loadu_epi32(present, items);
    _mm512_mask_storeu_epi32(chosen, present,
                             _mm512_mask_compress_epi32(all, (__mmask16)mask, all));
    _mm512_mask_storeu_epi32(others, present,
                             _mm512_mask_compress_epi32(all, (__mmask16)~mask, all));
#else
    HBK_DIVIDE_SINGLY(items, count, mask, chosen, others)
#endif
}

HBK_INLINE void hbk_batch_divide_u64(const uint64_t *items, size_t count, uint32_t mask,
                                     uint64_t *chosen, uint64_t *others) {
#if defined(HBK_FOR_AVX512)
    for (unsigned half = 0; half < HBK_BATCH && half < count; half += 8) {
        const __mmask8 present = (__mmask8)_bzhi_u32(~0U, (unsigned)count - half);
        const __mmask8 part = (__mmask8)(mask >> half);
        const __m512i all = _mm512_maskz_loadu_epi64(present, items + half);
        _mm512_mask_storeu_epi64(chosen, present, _mm512_mask_compress_epi64(all, part, all));
        _mm512_mask_storeu_epi64(others, present,
                                 _mm512_mask_compress_epi64(all, (__mmask8)~part, all));
        chosen += __builtin_popcount(part);
        others += 8 - __builtin_popcount(part);
    }
#else
    HBK_DIVIDE_SINGLY(items, count, mask, chosen, others)
#endif
}

#endif
