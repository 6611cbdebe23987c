/* Exact path-dependent Shapley values of trees (Lundberg et al. 2020), for a block of rows.
 *
 * The players are the model's inputs. Let each be known with probability t: a Shapley value is the
 * integral, over t from 0 to 1, of what knowing that player adds to the expected margin (Owen
 * 1972). On a path with d players that is a polynomial of degree d - 1, which Gauss-Legendre
 * quadrature with ceil(d / 2) points integrates exactly.
 *
 * Take a split whose children have the shares f and 1 - f of its training weight, on a player whose
 * earlier splits on the path kept the share z. The chance of going left, having come this far, is
 *
 *     f + lean t / F,    F = t + z (1 - t),
 *
 * where `lean` is 1 - f if the row goes left, -f if it goes right, and 0 if one of those earlier
 * splits already sent it elsewhere. The player is credited with the derivative in its own t:
 *
 *     lean z / F^2  *  the chance of reaching the split  *  (left's expected leaf - right's).
 *
 * Every term is a probability or a mean of leaves, so no depth makes it unstable. */
#ifndef HBK_EXPLAIN_SHAP_H
#define HBK_EXPLAIN_SHAP_H

#include "base/isa.h"
#include "model/model.h"

enum {
    HBK_SHAP_ROW_STEP = 8 /* a block's rows are a multiple of this: whole vectors on any machine */
};

typedef struct hbk_quadrature {
    size_t count;
    const double *points, *weights; /* in (0, 1), and summing to 1 */
} hbk_quadrature;

/* Gauss-Legendre: exact for polynomials of a degree below twice `count`. */
HBK_MUST_USE hbk_status hbk_quadrature_new(size_t count, hbk_arena *arena, hbk_quadrature *rule,
                                           hbk_error *error);

/* What depends only on the model. */
typedef struct hbk_shap_plan {
    const hbk_model *model;
    size_t most_depth, most_points;
    const hbk_quadrature **rules; /* for each tree */
    double *shares; /* for each node but a root: its share of its parent's training weight */
} hbk_shap_plan;

/* A player's latest split on the current path. */
typedef struct hbk_last_split {
    const double *leans;
    double side;  /* 1 if the path went left there, else -1 */
    double share; /* z */
} hbk_last_split;

/* One thread's room. Each array has `rows` numbers for each feature, output or input. */
typedef struct hbk_shap_block {
    size_t rows;
    double *values;
    double *mix;     /* what is explained in a row is the sum of these times its margins */
    double *credits; /* the result */

    hbk_last_split *last_splits;
    double *levels;
} hbk_shap_block;

/* O(nodes). */
HBK_MUST_USE hbk_status hbk_shap_plan_new(const hbk_model *model, hbk_arena *arena,
                                          hbk_shap_plan *plan, hbk_error *error);

/* As many rows as suit the cache, but no more than `wanted` needs. */
size_t hbk_shap_block_rows(const hbk_shap_plan *plan, size_t wanted);

HBK_MUST_USE hbk_status hbk_shap_block_new(const hbk_shap_plan *plan, size_t rows, hbk_arena *arena,
                                           hbk_shap_block *block, hbk_error *error);

/* Adds the trees' Shapley values to `credits`. O(nodes * depth * rows). */
HBK_DECLARE_KERNEL(void, hbk_shap_add, (const hbk_shap_plan *plan, const hbk_shap_block *block));

/* Numbers in `levels` for each depth: leans, two factors a point, and three arrays by point. */
static inline size_t hbk_shap_level_size(size_t points, size_t rows) {
    return rows + 2 * (points / HBK_SHAP_ROW_STEP + 1) * HBK_SHAP_ROW_STEP + 3 * points * rows;
}

#endif
