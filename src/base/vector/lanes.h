/* Arithmetic on 32-bit lanes that gives the same bits with every instruction set. */
#ifndef HBK_BASE_VECTOR_LANES_H
#define HBK_BASE_VECTOR_LANES_H

#include "base/vector/core.h"

#include <stddef.h>

/* HBK_EACH_LANE(pick, argument) lists pick(lane, argument) for every lane. */
#define HBK_FOUR_LANES(pick, from, argument)                                                       \
    pick(from, argument), pick((from) + 1, argument), pick((from) + 2, argument),                  \
        pick((from) + 3, argument)
#if HBK_VECTOR_BYTES == 16
#define HBK_EACH_LANE(pick, argument) HBK_FOUR_LANES(pick, 0, argument)
#elif HBK_VECTOR_BYTES == 32
#define HBK_EACH_LANE(pick, argument)                                                              \
    HBK_FOUR_LANES(pick, 0, argument), HBK_FOUR_LANES(pick, 4, argument)
#else
#define HBK_EACH_LANE(pick, argument)                                                              \
    HBK_FOUR_LANES(pick, 0, argument), HBK_FOUR_LANES(pick, 4, argument),                          \
        HBK_FOUR_LANES(pick, 8, argument), HBK_FOUR_LANES(pick, 12, argument)
#endif

enum {
    HBK_WORDS = HBK_VECTOR_BYTES / 4
};

#define HBK_PICK_EARLIER(lane, by) (HBK_WORDS + (lane) - (by) % HBK_WORDS)
#define HBK_PICK_LAST(lane, unused) (HBK_WORDS - 1)
#define HBK_PICK_EVERY_OTHER(lane, first) (2 * (lane) + (first))
#define HBK_PICK_ALTERNATELY(lane, first) ((first) + (lane) / 2 + (lane) % 2 * HBK_WORDS)
#define HBK_SHUFFLE(a, b, pick, argument)                                                          \
    __builtin_shufflevector(a, b, HBK_EACH_LANE(pick, argument))

/* Each lane's sum with all before it, on top of `*carried`, which moves on to the total. */
HBK_INLINE hbk_vi32 hbk_running_sums(hbk_vi32 values, hbk_vi32 *carried) {
    const hbk_vi32 zero = {0};
    values += HBK_SHUFFLE(zero, values, HBK_PICK_EARLIER, 1);
    values += HBK_SHUFFLE(zero, values, HBK_PICK_EARLIER, 2);
    if (HBK_WORDS > 4)
        values += HBK_SHUFFLE(zero, values, HBK_PICK_EARLIER, 4);
    if (HBK_WORDS > 8)
        values += HBK_SHUFFLE(zero, values, HBK_PICK_EARLIER, 8);
    const hbk_vi32 sums = values + *carried;
    *carried += HBK_SHUFFLE(values, values, HBK_PICK_LAST, 0);
    return sums;
}

/* The halves of HBK_WORDS 64-bit numbers. */
HBK_INLINE void hbk_load_halves(const uint64_t *from, hbk_vi32 *low, hbk_vi32 *high) {
    const hbk_vi32 first = hbk_load_i32(from), second = hbk_load_i32(from + HBK_WORDS / 2);
    *low = HBK_SHUFFLE(first, second, HBK_PICK_EVERY_OTHER, 0);
    *high = HBK_SHUFFLE(first, second, HBK_PICK_EVERY_OTHER, 1);
}

HBK_INLINE void hbk_store_halves(uint64_t *to, hbk_vi32 low, hbk_vi32 high) {
    hbk_store_i32(to, HBK_SHUFFLE(low, high, HBK_PICK_ALTERNATELY, 0));
    hbk_store_i32(to + HBK_WORDS / 2, HBK_SHUFFLE(low, high, HBK_PICK_ALTERNATELY, HBK_WORDS / 2));
}

HBK_INLINE hbk_vf32 hbk_to_floats(hbk_vi32 values) {
    return __builtin_convertvector(values, hbk_vf32);
}

/* `mask` comes from a comparison. */
HBK_INLINE hbk_vf32 hbk_choose_floats(hbk_vi32 mask, hbk_vf32 where_set, hbk_vf32 elsewhere) {
    return (hbk_vf32)((mask & (hbk_vi32)where_set) | (~mask & (hbk_vi32)elsewhere));
}

#if defined(HBK_FOR_AVX512)
#define HBK_FLOAT_INSTRUCTION(name) _mm512_##name##_ps
#elif defined(HBK_FOR_AVX2)
#define HBK_FLOAT_INSTRUCTION(name) _mm256_##name##_ps
#elif defined(__x86_64__)
#define HBK_FLOAT_INSTRUCTION(name) _mm_##name##_ps
#else
#define HBK_FLOAT_INSTRUCTION(name) v##name##q_f32
#endif

/* Neither may be NaN. */
HBK_INLINE hbk_vf32 hbk_greater_floats(hbk_vf32 a, hbk_vf32 b) {
    return HBK_FLOAT_INSTRUCTION(max)(a, b);
}

HBK_INLINE hbk_vf32 hbk_clamp_floats(hbk_vf32 values, float low, float high) {
    return HBK_FLOAT_INSTRUCTION(min)(hbk_greater_floats(values, hbk_splat_f32(low)),
                                      hbk_splat_f32(high));
}

HBK_INLINE hbk_vf32 hbk_square_roots(hbk_vf32 values) {
    return HBK_FLOAT_INSTRUCTION(sqrt)(values);
}

/* Halves round away from 0. The values must fit. */
HBK_INLINE hbk_vi32 hbk_round_floats(hbk_vf32 values) {
    const hbk_vi32 half = ((hbk_vi32)values & INT32_MIN) | (hbk_vi32)hbk_splat_f32(0.5F);
    return __builtin_convertvector(values + (hbk_vf32)half, hbk_vi32);
}

/* One bit for each lane of a comparison. */
HBK_INLINE uint32_t hbk_lane_bits(hbk_vi32 mask) {
#if defined(HBK_FOR_AVX512)
    return _mm512_movepi32_mask((__m512i)mask);
#elif defined(__x86_64__)
    return (uint32_t)HBK_FLOAT_INSTRUCTION(movemask)((hbk_vf32)mask);
#else
    return (uint32_t)vaddvq_s32(mask & (hbk_vi32){1, 2, 4, 8});
#endif
}

/* To about 1 part in 300,000, of values clamped to [-30, 30]. */
HBK_INLINE hbk_vf32 hbk_rough_exp(hbk_vf32 values) {
    values = hbk_clamp_floats(values, -30, 30);
    const hbk_vi32 doublings = hbk_round_floats(values * 1.44269504F);
    const hbk_vf32 rest = values - hbk_to_floats(doublings) * 0.693147181F;
    const hbk_vf32 series =
        1 + rest * (1 + rest * (0.5F + rest * (1 / 6.F + rest * (1 / 24.F + rest * (1 / 120.F)))));
    return series * (hbk_vf32)((doublings + 127) << 23);
}

#endif
