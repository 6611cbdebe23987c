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

#endif
