#include "learn/boost/loss.h"

#include "base/vector/lanes.h"

typedef struct derivatives {
    hbk_vf32 gradient, hessian;
} derivatives;

HBK_INLINE hbk_vf32 one_where(hbk_vi32 mask) {
    return hbk_to_floats(-mask);
}

HBK_INLINE derivatives derivatives_at(const hbk_standing *standing, size_t output, size_t row) {
    const hbk_vf32 target = hbk_load_f32(standing->targets + row);
    const hbk_vf32 margin = hbk_load_f32(standing->margins + output * standing->stride + row);
    switch (standing->loss.kind) {
    case HBK_SQUARED_ERROR:
        return (derivatives){target - margin, hbk_splat_f32(1)};
    case HBK_PINBALL: {
        const float quantile = (float)standing->loss.quantile;
        return (derivatives){quantile * one_where(target > margin) -
                                 (1 - quantile) * one_where(target < margin),
                             hbk_splat_f32(1)};
    }
    case HBK_POISSON_DEVIANCE: {
        const hbk_vf32 mean = hbk_rough_exp(margin);
        return (derivatives){target - mean, mean};
    }
    case HBK_LOG_LOSS: {
        const hbk_vf32 odds = hbk_rough_exp(margin), no = 1 / (1 + odds), yes = odds * no;
        return (derivatives){hbk_choose_floats(target > 0, no, -yes), yes * no};
    }
    default: {
        const hbk_vf32 share = hbk_rough_exp(margin - hbk_load_f32(standing->peaks + row)) *
                               hbk_load_f32(standing->normalisers + row);
        /* Friedman's factor: every class takes its step at once. */
        const float classes = (float)standing->loss.outputs;
        return (derivatives){one_where(target == (float)output) - share,
                             share * (1 + 0x1p-20F - share) * (classes / (classes - 1))};
    }
    }
}

void HBK_KERNEL(hbk_derive_loss)(const void *source, size_t start, size_t count, float *gradients,
                                 float *hessians) {
    const hbk_output_standing *own = source;
    const hbk_standing standing = *own->standing;
    const size_t output = own->output;
    for (size_t i = 0; i < count; i += HBK_WORDS) {
        const derivatives found = derivatives_at(&standing, output, start + i);
        hbk_store_f32(gradients + i, found.gradient);
        hbk_store_f32(hessians + i, found.hessian);
    }
}

void HBK_KERNEL(hbk_normalise_margins)(const hbk_standing *standing, size_t start, size_t count) {
    const size_t outputs = standing->loss.outputs, stride = standing->stride;
    for (size_t row = start; row < start + count; row += HBK_WORDS) {
        const float *margins = standing->margins + row;
        hbk_vf32 peak = hbk_load_f32(margins), sum = {0};
        for (size_t output = 1; output < outputs; output++)
            peak = hbk_greater_floats(peak, hbk_load_f32(margins + output * stride));
        for (size_t output = 0; output < outputs; output++)
            sum += hbk_rough_exp(hbk_load_f32(margins + output * stride) - peak);
        hbk_store_f32(standing->peaks + row, peak);
        hbk_store_f32(standing->normalisers + row, 1 / sum);
    }
}
