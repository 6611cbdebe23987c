/* The part of a margin that is linear in its weights. It reads the same features as the trees, and
 * does its own scaling, one-hot coding, missing indicators and powers. */
#ifndef HBK_MODEL_LINEAR_PART_H
#define HBK_MODEL_LINEAR_PART_H

#include "table/table.h"

enum {
    HBK_MOST_DEGREE = 100,
    HBK_MOST_PRODUCTS = 2000 /* powers and products in a polynomial */
};

/* A step of the recurrence of polynomials that are orthonormal on the training data:
 *
 *     p[0] = 1,   p[k+1] = ((x - centre[k]) p[k] - scale[k-1] p[k-1]) / scale[k]
 *
 * so p[1] is x standardised. Where x is missing, every p[k] past p[0] is 0, which is its mean. */
typedef struct hbk_step {
    double centre, scale;
} hbk_step;

/* Model files hold these values, so new ones go at the end. */
typedef enum hbk_term_kind {
    HBK_TERM_POWERS,  /* slots for p[1] to p[size], then one for missing; `first` is in `steps` */
    HBK_TERM_LEVELS,  /* slots for codes 0 to size - 1, then one for missing or any other */
    HBK_TERM_PRODUCT, /* one slot, for the product of `size` factors; `first` is in `factors` */
} hbk_term_kind;

typedef struct hbk_term {
    uint32_t kind, feature, size, first;
    uint32_t slot; /* its first */
} hbk_term;

/* p[degree] of an earlier term of powers. */
typedef struct hbk_factor {
    uint32_t term, degree;
} hbk_factor;

/* Zeroed, it is absent. */
typedef struct hbk_linear_part {
    size_t term_count, step_count, factor_count, slot_count, outputs;
    const hbk_term *terms;
    const hbk_step *steps;
    const hbk_factor *factors;
    const double *weights; /* slots by outputs */
    const double *means;   /* terms by outputs: what each adds on average over the training rows */
} hbk_linear_part;

static inline size_t hbk_term_slots(const hbk_term *term) {
    return term->kind == HBK_TERM_PRODUCT ? 1 : (size_t)term->size + 1;
}

/* Products come last, after the powers that they multiply. */
static inline hbk_linear_part hbk_without_products(const hbk_linear_part *linear) {
    hbk_linear_part simple = *linear;
    while (simple.term_count && simple.terms[simple.term_count - 1].kind == HBK_TERM_PRODUCT)
        simple.term_count--;
    return simple;
}

/* Sets p[0] to p[degree]. */
static inline void hbk_powers(const hbk_step *steps, size_t degree, double x, double *p) {
    p[0] = 1;
    for (size_t k = 0; k < degree; k++) {
        const double before = k ? steps[k - 1].scale * p[k - 1] : 0;
        p[k + 1] = x != x ? 0 : ((x - steps[k].centre) * p[k] - before) / steps[k].scale;
    }
}

/* Counted from the first slot of a term of levels. */
static inline size_t hbk_level_slot(const hbk_term *term, double code) {
    return code >= 0 && code < term->size ? (size_t)code : term->size;
}

/* Adds to one row's margins. `features` is as `hbk_featurize_row` gives it. */
void hbk_linear_add_row(const hbk_linear_part *linear, const double *features, double *margins);

/* The same, to the bit, for `count` rows from `start`. `margins` is `count` by outputs. */
void hbk_linear_add(const hbk_linear_part *linear, const hbk_table *features, size_t start,
                    size_t count, double *margins);

/* Adds each term, less its mean, to `credits` (features by outputs). These are Shapley values if
 * the features are independent; a product is shared equally among its factors. */
void hbk_linear_credit(const hbk_linear_part *linear, const double *features, double *credits);

/* Adds the terms' means: what the credits leave of the margins. */
void hbk_linear_add_means(const hbk_linear_part *linear, double *margins);

#endif
