/* Exact Shapley values against a background table, and interaction values (Lundberg et al. 2020).
 *
 * A leaf, or a product in a polynomial, is a value times one factor for each of a few inputs. The
 * factor is one number if the input is known, and another if it is not: whether the row meets the
 * input's conditions, and else whether a background row does, or their share of the training
 * weight. With each input known with probability t, a Shapley value is the integral over t of the
 * product's derivative in that input, and a pair's interaction that of the derivative in both.
 *
 * Rows that fail the same inputs at a leaf get the same credits, which are worked out once. */
#ifndef HBK_EXPLAIN_PATHS_H
#define HBK_EXPLAIN_PATHS_H

#include "explain/cases.h"
#include "explain/shap.h"

enum {
    HBK_MOST_PLAYERS = 64, /* inputs on one path */
    HBK_MOST_PAIRED = 300, /* inputs of a model whose interactions are asked for */
};

/* Where the effect of a pair stands, for `first` at most `second`. With itself, an input has its
 * Shapley value less half of each of its pairs. */
static inline size_t hbk_pair_index(size_t first, size_t second) {
    return second * (second + 1) / 2 + first;
}

typedef struct hbk_path_plan {
    const hbk_model *model;
    bool pairs;
    size_t most_players, most_depth;
    hbk_quadrature rules[HBK_MOST_PLAYERS / 2 + 1]; /* by their number of points */

    hbk_table background; /* features; no rows if there is none */
    double *shares;       /* of each background row */
    double *base_margins;
    hbk_linear_part simple; /* the terms that are no products */
    double *base_credits;   /* of the linear part, to take off each row's: features by outputs */
} hbk_path_plan;

/* `trees` is the model's plan, and `background` may be NULL. */
HBK_MUST_USE hbk_status hbk_path_plan_new(const hbk_shap_plan *trees, bool pairs,
                                          const hbk_case_table *background, hbk_arena *arena,
                                          hbk_path_plan *plan, hbk_error *error);

typedef struct hbk_path_rows {
    const hbk_table *features;
    size_t start, count;
    const double *mix; /* `count` by outputs: what is explained is these times the margins */
    double *effects;   /* for each input or pair, a number for each row of `features`; added to */
} hbk_path_rows;

HBK_MUST_USE hbk_status hbk_credit_paths(const hbk_path_plan *plan, hbk_path_rows rows,
                                         hbk_arena *arena, hbk_error *error);

#endif
