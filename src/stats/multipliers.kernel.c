#include "stats/multipliers.h"

#include "base/random.h"
#include "base/vector/core.h"
#include "stats/key_index.h"

#include <math.h>

enum {
    LANES = HBK_LANES(float),
    MOST_POISSON = 10 /* a larger count is rarer than one draw in 2^24 */
};

typedef double wide __attribute__((vector_size(2 * HBK_VECTOR_BYTES), aligned(8), may_alias));

/* The finaliser of MurmurHash3. Philox would cost more than all that is done with the draws. */
HBK_INLINE hbk_vu32 mix(hbk_vu32 bits) {
    bits = (bits ^ bits >> 16) * 0x85ebca6bU;
    bits = (bits ^ bits >> 13) * 0xc2b2ae35U;
    return bits ^ bits >> 16;
}

/* In (0, 1), ends excluded. */
HBK_INLINE hbk_vf32 uniform(hbk_vu32 bits) {
    return __builtin_convertvector((hbk_vi32)(bits >> 8 | 1), hbk_vf32) * 0x1p-24F;
}

/* With the mantissa m in [sqrt(1/2), sqrt(2)), log m = 2 atanh((m - 1) / (m + 1)). */
HBK_INLINE hbk_vf32 negative_log(hbk_vf32 value) {
    const hbk_vi32 exponent = ((hbk_vi32)value - 0x3f3504f3) >> 23;
    const hbk_vf32 mantissa = (hbk_vf32)((hbk_vu32)value - ((hbk_vu32)exponent << 23));
    const hbk_vf32 ratio = (mantissa - 1) / (mantissa + 1), square = ratio * ratio;
    const hbk_vf32 series = 2 + square * (2.F / 3 + square * (2.F / 5 + square * (2.F / 7)));
    return __builtin_convertvector(exponent, hbk_vf32) * (float)-M_LN2 - ratio * series;
}

HBK_INLINE hbk_vf32 poisson(hbk_vf32 chance) {
    hbk_vi32 count = {0};
    double term = exp(-1), below = 0;
#pragma GCC unroll 16
    for (int k = 1; k <= MOST_POISSON; k++) {
        below += term;
        term /= k;
        count -= chance > (float)below;
    }
    return __builtin_convertvector(count, hbk_vf32);
}

/* Half the square of a normal, by Box and Muller: Exp(1) times the squared sine of an angle. */
HBK_INLINE hbk_vf32 half_gamma(hbk_vu32 bits) {
    const hbk_vf32 angle = uniform(mix(bits + 0x9e3779b9U)) * (float)M_PI_2, square = angle * angle;
    hbk_vf32 sine = hbk_splat_f32(1);
    for (int power = 11; power > 1; power -= 2)
        sine = 1 - sine * square * (1.F / (float)(power * (power - 1)));
    return negative_log(uniform(bits)) * sine * sine * square;
}

HBK_INLINE void draw(hbk_multiplier_law law, const hbk_multiplier_request *request, double *out) {
    hbk_random stream = hbk_random_stream(request->seed, "multipliers", law);
    const uint64_t salt = hbk_random_bits(&stream);
    hbk_vu32 lanes;
    for (uint32_t lane = 0; lane < LANES; lane++)
        lanes[lane] = (uint32_t)request->first_replicate + lane;
    const size_t count = request->replicate_count;
    for (size_t g = 0; g < request->group_count; g++) {
        const uint64_t group = request->groups ? request->groups[g] : request->first_group + g;
        const uint64_t key = hbk_scramble(group * 0x9e3779b97f4a7c15U + salt);
        for (uint32_t r = 0; r < count; r += LANES, out += LANES) {
            const hbk_vu32 bits = mix(mix(lanes + (r + (uint32_t)key)) ^ (uint32_t)(key >> 32));
            const hbk_vf32 drawn = law == HBK_EXPONENTIAL ? negative_log(uniform(bits))
                                   : law == HBK_POISSON   ? poisson(uniform(bits))
                                                          : half_gamma(bits);
            *(wide *)out = __builtin_convertvector(drawn, wide);
        }
    }
}

void HBK_KERNEL(hbk_draw_multipliers)(const hbk_multiplier_request *request, double *multipliers) {
    if (request->law == HBK_EXPONENTIAL)
        draw(HBK_EXPONENTIAL, request, multipliers);
    else if (request->law == HBK_POISSON)
        draw(HBK_POISSON, request, multipliers);
    else
        draw(HBK_HALF_GAMMA, request, multipliers);
}
