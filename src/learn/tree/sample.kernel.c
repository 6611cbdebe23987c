#include "learn/tree/sample.h"

#include "base/vector/lanes.h"

/* Moments are summed in this many lanes whatever the instruction set, so that all round alike. */
enum {
    LANES = 16,
    VECTORS = LANES / HBK_WORDS
};

static double sum_lanes(const hbk_vf32 *vectors) {
    double sum = 0;
    for (size_t lane = 0; lane < LANES; lane++)
        sum += vectors[lane / HBK_WORDS][lane % HBK_WORDS];
    return sum;
}

/* The clamp matters only under a scale that the moments will show to be wrong. */
HBK_INLINE hbk_vi32 round_weighted(hbk_vf32 values, hbk_vf32 weights, float least, bool copies) {
    const float most = 0x1.8p30F;
    if (copies)
        return (hbk_vi32)((hbk_vu32)hbk_round_floats(hbk_clamp_floats(values, least, most)) *
                          (hbk_vu32) __builtin_convertvector(weights, hbk_vi32));
    return hbk_round_floats(hbk_clamp_floats(values * weights, least, most)) & (weights > 0);
}

hbk_moments HBK_KERNEL(hbk_round_pairs)(const hbk_derived *block, hbk_pair_scale scale,
                                        hbk_pair *pairs, hbk_pair *total) {
    const bool copies = block->copies, classes = block->classes;
    hbk_vf32 weight[VECTORS] = {0}, hessian[VECTORS] = {0};
    hbk_vf32 magnitude[VECTORS] = {0}, square[VECTORS] = {0};
    for (size_t start = 0; start < block->count; start += LANES)
        for (size_t part = 0; part < VECTORS; part++) {
            const size_t at = start + part * HBK_WORDS;
            const hbk_vf32 gradients = hbk_load_f32(block->gradients + at);
            const hbk_vf32 hessians = hbk_load_f32(block->hessians + at);
            const hbk_vf32 weights = hbk_load_f32(block->weights + at);
            weight[part] += weights;
            hessian[part] += weights * hessians;
            magnitude[part] += weights * hbk_greater_floats(gradients, -gradients);
            square[part] += weights * gradients * gradients;
            hbk_store_halves(
                pairs + at, round_weighted(hessians * scale.hessian, weights, 1, copies),
                classes ? hbk_round_floats(gradients)
                        : round_weighted(gradients * scale.gradient, weights, -0x1.8p30F, copies));
        }
    hbk_pair sum = 0;
    for (size_t i = 0; i < block->count; i++)
        sum += pairs[i];
    *total += sum;
    return (hbk_moments){sum_lanes(weight), sum_lanes(hessian), sum_lanes(magnitude),
                         sum_lanes(square)};
}
