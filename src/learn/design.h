/* The design matrix of a linear fit, and the objective of learn/linear.h on it.
 *
 * Column 0 is the intercept. The other dense columns follow, and are made afresh for each block of
 * rows, so they take no memory. The sparse ones come last. Coefficients are columns by outputs. */
#ifndef HBK_LEARN_DESIGN_H
#define HBK_LEARN_DESIGN_H

#include "base/job.h"
#include "learn/dataset.h"
#include "learn/products.h"

typedef struct hbk_sparse_entry {
    uint32_t column;
    float value;
} hbk_sparse_entry;

typedef struct hbk_design {
    const hbk_dataset *data; /* for its targets, weights and task */
    const uint32_t *rows;    /* those of the data to fit */
    size_t row_count;
    size_t dense, columns; /* counts, the intercept included */

    /* Writes the given rows of the dense columns into a block, from column 1 on. */
    void (*fill)(const void *user, const uint32_t *rows, size_t count, double *block);
    const void *user;

    /* Row r of the data has the entries from `starts[r]` up to `starts[r + 1]`; or both are NULL.
     * For full curvature, the columns of a row must rise. */
    const size_t *starts;
    const hbk_sparse_entry *entries;

    double l1, l2;
} hbk_design;

/* What a row's sparse entries add to one output's margin. `coefficients` is that output's first. */
static inline double hbk_sparse_margin(const hbk_design *design, size_t row,
                                       const double *coefficients, size_t outputs) {
    const hbk_sparse_entry *entry = design->entries + design->starts[row];
    size_t left = design->starts[row + 1] - design->starts[row];
    double sums[4] = {0}; /* apart, so that no addition waits for the last */
    for (; left >= 4; left -= 4)
        for (size_t way = 0; way < 4; way++, entry++)
            sums[way] += entry->value * coefficients[entry->column * outputs];
    for (; left > 0; left--, entry++)
        sums[0] += entry->value * coefficients[entry->column * outputs];
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

typedef enum hbk_curvature {
    HBK_NO_CURVATURE,
    HBK_DIAGONAL_CURVATURE, /* laid out as the coefficients are */
    HBK_FULL_CURVATURE,     /* for each output, columns by columns, of which [i][j <= i] is set */
} hbk_curvature;

/* Evaluates the smooth part of the objective: all but the L1 penalty. The results last until the
 * next evaluation, and do not depend on the number of threads. */
typedef struct hbk_objective {
    double value, *gradient, *curvature;

    const hbk_design *design;
    hbk_context *context;
    size_t outputs, size; /* `size` is the number of coefficients */
    size_t part_count, part_size;
    double *parts, *scratch;
} hbk_objective;

/* `most` is the most that any evaluation will ask for. */
HBK_MUST_USE hbk_status hbk_objective_start(const hbk_job *job, const hbk_design *design,
                                            hbk_curvature most, hbk_objective *objective,
                                            hbk_error *error);
HBK_MUST_USE hbk_status hbk_objective_at(hbk_objective *objective, const double *coefficients,
                                         hbk_curvature wanted, hbk_error *error);

/* Fills a block with up to HBK_BLOCK_ROWS of the design's rows from `first` on, and says how many.
 * The block's other rows keep what they held. */
size_t hbk_design_block(const hbk_design *design, size_t first, double *block);

/* The rows of `data` that have weight. */
HBK_MUST_USE hbk_status hbk_weighted_rows(const hbk_dataset *data, hbk_arena *arena,
                                          uint32_t **rows, size_t *count, hbk_error *error);

#endif
