/* The aggregates of which figures are made. Each is a function of a few weighted sums over rows,
 * its terms, so that reweighing the rows needs only the sums of each cell of rows. */
#ifndef HBK_ESTIMATE_AGGREGATE_H
#define HBK_ESTIMATE_AGGREGATE_H

#include "expr/formula.h"

/* With the weight w, and x and y measured from `origins` after the first two kinds: */
typedef enum hbk_aggregate_kind {
    HBK_AGGREGATE_SUM,         /* wx */
    HBK_AGGREGATE_MEAN,        /* w, wx */
    HBK_AGGREGATE_VARIANCE,    /* w, wx, wxx */
    HBK_AGGREGATE_DEVIATION,   /* the same */
    HBK_AGGREGATE_CORRELATION, /* w, wx, wxx, wy, wyy, wxy */
    HBK_AGGREGATE_QUANTILE,    /* w, and w of the first `pivot` in order */
} hbk_aggregate_kind;

/* The rows behind a quantile. */
typedef struct hbk_ranked_row {
    double value, weight;
    uint32_t cell;
} hbk_ranked_row;

typedef struct hbk_aggregate {
    hbk_aggregate_kind kind;
    hbk_text typed;
    const hbk_formula *arguments[2]; /* the second is NULL but for a correlation */
    double probability;              /* of a quantile */
    bool counts_rows;                /* it is count() */
    size_t first_term;

    /* What the rows have shown. The others are of the first argument. */
    size_t present, missing;
    double origins[2];
    double least, most;
    size_t nonzero;
    double nonzero_sum;

    hbk_ranked_row *rows;
    uint32_t *order; /* of the rows by value, once they are ranked */
    size_t rows_capacity, pivot;
} hbk_aggregate;

size_t hbk_aggregate_terms(const hbk_aggregate *aggregate);

/* Rows, and the cell of each. `sums[cell * stride + term]` holds the terms of every aggregate. */
typedef struct hbk_cell_rows {
    size_t count;
    const double *weights; /* a row with 0 is passed over */
    const uint32_t *cells;
    double *sums;
    size_t stride;
} hbk_cell_rows;

/* `x` and `y` are its arguments. A quantile keeps the rows, in `arena`, and adds to no sum. */
HBK_MUST_USE hbk_status hbk_aggregate_add(hbk_aggregate *aggregate, const double *x,
                                          const double *y, const hbk_cell_rows *rows,
                                          hbk_arena *arena, hbk_error *error);

/* Sorts a quantile's rows, moves them to the cells `renumbered[cell]`, and adds up its terms. */
HBK_MUST_USE hbk_status hbk_aggregate_rank(hbk_aggregate *aggregate, const uint32_t *renumbered,
                                           double *sums, size_t stride, hbk_arena *arena,
                                           hbk_error *error);

/* True if it is a sum or a mean of something that happens or not, such as a flag or a purchase.
 * Then `values` are set to what a row that was not seen may hold: 0, and the usual other value. */
bool hbk_aggregate_unseen_values(const hbk_aggregate *aggregate, double values[2]);

/* Sets the terms of a sum or a mean to those of one row. */
void hbk_aggregate_set_row(const hbk_aggregate *aggregate, double value, double weight,
                           double *sums);

/* A multiplier for each cell: `drawn[cell * stride]`, or 1 if that is NULL; plus `extra` for one
 * cell; times `scale` for the cells from `first_scaled` up to `end_scaled`. */
typedef struct hbk_weighting {
    const double *drawn;
    size_t stride;
    size_t cell;
    double extra;
    size_t first_scaled, end_scaled;
    double scale;
} hbk_weighting;

/* Its value from the `sums` of all terms under `weighting`, or NaN. O(1), but a quantile takes a
 * step for each row between its value and the plain one. */
double hbk_aggregate_value(const hbk_aggregate *aggregate, const double *sums,
                           const hbk_weighting *weighting);

#endif
