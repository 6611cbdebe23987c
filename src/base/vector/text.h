/* Vector steps for scanning text and reading digits. */
#ifndef HBK_BASE_VECTOR_TEXT_H
#define HBK_BASE_VECTOR_TEXT_H

#include "base/vector/core.h"

#include <string.h>

/* Bit i says whether `bytes[i]` is `wanted`, for 64 bytes. */
HBK_INLINE uint64_t hbk_find_in_64(const char *bytes, char wanted) {
#if defined(HBK_FOR_AVX512)
    return _mm512_cmpeq_epi8_mask(_mm512_loadu_si512(bytes), _mm512_set1_epi8(wanted));
#else
    uint64_t found = 0;
    for (unsigned at = 0; at < 64; at += HBK_VECTOR_BYTES) {
        const hbk_vu8 equal = (hbk_vu8)(hbk_load_u8(bytes + at) == (uint8_t)wanted);
#if defined(HBK_FOR_AVX2)
        found |= (uint64_t)(uint32_t)_mm256_movemask_epi8((__m256i)equal) << at;
#elif defined(__x86_64__)
        found |= (uint64_t)_mm_movemask_epi8((__m128i)equal) << at;
#else
        const hbk_vu64 bits = ((hbk_vu64)equal & 0x8040201008040201U) * 0x0101010101010101U >> 56;
        found |= (bits[0] | bits[1] << 8) << at;
#endif
    }
    return found;
#endif
}

/* Bit i says whether an odd number of bits 0 to i are set. */
HBK_INLINE uint64_t hbk_running_parity(uint64_t bits) {
#if defined(HBK_FOR_AVX512) || defined(HBK_FOR_AVX2)
    return (uint64_t)_mm_cvtsi128_si64(
        _mm_clmulepi64_si128(_mm_cvtsi64_si128((int64_t)bits), _mm_set1_epi8(-1), 0));
#else
    for (unsigned step = 1; step < 64; step *= 2)
        bits ^= bits << step;
    return bits;
#endif
}

/* Writes `base` plus the place of each set bit, and returns the end. Up to 16 more are written. */
HBK_INLINE uint32_t *hbk_list_bits(uint32_t *out, uint64_t bits, uint32_t base) {
#if defined(HBK_FOR_AVX512)
    uint32_t *end = out + __builtin_popcountll(bits);
    const hbk_vu64 eights = {0, 1, 2, 3, 4, 5, 6, 7};
    __m512i places = (__m512i)(eights * 0x0808080808080808U + 0x0706050403020100U);
    places = _mm512_mask_compress_epi8(places, bits, places);
    do {
        hbk_store_u32(out, (hbk_vu32)_mm512_cvtepu8_epi32(_mm512_castsi512_si128(places)) + base);
        places = _mm512_alignr_epi32(places, places, 4);
    } while ((out += 16) < end);
    return end;
#elif defined(HBK_FOR_AVX2)
    uint32_t *end = out + __builtin_popcountll(bits);
    do {
        for (int i = 0; i < 6; i++, bits &= bits - 1)
            *out++ = base + (uint32_t)_tzcnt_u64(bits);
    } while (out < end);
    return end;
#else
    for (; bits; bits &= bits - 1)
        *out++ = base + (uint32_t)__builtin_ctzll(bits);
    return out;
#endif
}

/* The number that each lane's eight digits spell; they are from 0 to 9, the first lowest. */
HBK_INLINE hbk_vu64 hbk_eight_digits(hbk_vu64 digits) {
#if defined(HBK_FOR_AVX512)
    const __m512i twos = _mm512_maddubs_epi16((__m512i)digits, _mm512_set1_epi16(0x010A));
    const __m512i fours = _mm512_madd_epi16(twos, _mm512_set1_epi32(0x00010064));
    return (hbk_vu64)_mm512_mul_epu32(fours, _mm512_set1_epi64(10000)) + ((hbk_vu64)fours >> 32);
#elif defined(HBK_FOR_AVX2)
    const __m256i twos = _mm256_maddubs_epi16((__m256i)digits, _mm256_set1_epi16(0x010A));
    const __m256i fours = _mm256_madd_epi16(twos, _mm256_set1_epi32(0x00010064));
    return (hbk_vu64)_mm256_mul_epu32(fours, _mm256_set1_epi64x(10000)) + ((hbk_vu64)fours >> 32);
#else
    const hbk_vu32 twos = (hbk_vu32)((hbk_vu16)digits * 0x0A01 >> 8);
    const hbk_vu64 fours = (hbk_vu64)(twos * 0x00640001 >> 16);
    return (fours & UINT32_MAX) * 10000 + (fours >> 32);
#endif
}

/* Each lane's lowest byte, eight times. */
HBK_INLINE hbk_vu8 hbk_spread_low_bytes(hbk_vu64 words) {
#if defined(HBK_FOR_AVX512)
    return (hbk_vu8)_mm512_shuffle_epi8((__m512i)words,
                                        _mm512_set4_epi32(0x08080808, 0x08080808, 0, 0));
#elif defined(HBK_FOR_AVX2)
    const int64_t upper = 0x0808080808080808;
    return (hbk_vu8)_mm256_shuffle_epi8((__m256i)words, _mm256_set_epi64x(upper, 0, upper, 0));
#else
    words &= 0xFF;
    words |= words << 8;
    words |= words << 16;
    return (hbk_vu8)(words | words << 32);
#endif
}

/* Bit i says whether lane i is not zero. */
HBK_INLINE unsigned hbk_nonzero_words(hbk_vu64 words) {
#if defined(HBK_FOR_AVX512)
    return _mm512_test_epi64_mask((__m512i)words, (__m512i)words);
#elif defined(HBK_FOR_AVX2)
    return (unsigned)_mm256_movemask_pd((__m256d)(words != 0));
#else
    return (unsigned)(words[0] != 0) | (unsigned)(words[1] != 0) << 1;
#endif
}

#endif
