/* What one row, or a sum of rows, tells the grower: a gradient and a hessian, as whole numbers in
 * the halves of one word. One addition sums both, and no sum depends on the order of its terms.
 *
 * |                   | gradient                 | hessian            |
 * | boosting          | weight x -(loss)'        | weight x (loss)''  |
 * | forest            | weight x centred target  | weight             |
 * | multiclass forest | the row's class          | weight             |
 */
#ifndef HBK_LEARN_TREE_PAIR_H
#define HBK_LEARN_TREE_PAIR_H

#include <math.h>
#include <stdint.h>

typedef uint64_t hbk_pair;

static inline hbk_pair hbk_make_pair(int32_t gradient, int32_t hessian) {
    return (uint64_t)(uint32_t)gradient << 32 | (uint32_t)hessian;
}

static inline int32_t hbk_gradient(hbk_pair pair) {
    return (int32_t)(pair >> 32);
}

static inline int32_t hbk_hessian(hbk_pair pair) {
    return (int32_t)pair;
}

/* What real gradients and hessians were multiplied by. */
typedef struct hbk_pair_scale {
    float gradient, hessian;
} hbk_pair_scale;

/* The power of two that takes a sum of magnitudes closest to 2^30, leaving room for rounding. It
 * steps at no round number, so the last bits of the sum do not decide it. */
static inline float hbk_scale_for(double total) {
    int exponent;
    frexp(total / 1.2345, &exponent);
    return ldexpf(1, exponent < -60 ? 90 : 30 - exponent);
}

#endif
