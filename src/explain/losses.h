/* Labelled rows in a random order, and what the model loses on each. */
#ifndef HBK_EXPLAIN_LOSSES_H
#define HBK_EXPLAIN_LOSSES_H

#include "explain/diagnosis.h"

typedef struct hbk_losses {
    const hbk_subject *subject;
    const hbk_diagnosis_options *options;
    hbk_case_table cases; /* it has weights */
    double *targets;      /* one of the model's classes, or a value */
    double *scores, *losses;
    uint32_t *clusters; /* rows that are not independent share one; each is below the row count */
} hbk_losses;

/* Log loss, or squared error. */
static inline double hbk_loss_of(const hbk_model *model, const double *scores, double target) {
    if (model->task == HBK_REGRESSION)
        return (*scores - target) * (*scores - target);
    const double chance = model->task == HBK_MULTICLASS ? scores[(size_t)target]
                          : target                      ? *scores
                                                        : 1 - *scores;
    return -log(HBK_MAX(chance, HBK_LEAST_PROBABILITY));
}

/* The standard error of a figure to which each row adds its `influences`, which sum to 0. They are
 * summed by cluster in `scratch`, which has room for every row. */
double hbk_clustered_error(const hbk_losses *losses, const double *influences, double *scratch);

/* How many clusters the rows that are `among` fall in; NULL stands for all rows. */
size_t hbk_cluster_count(const hbk_losses *losses, const bool *among, double *scratch);

/* `sizes` is the mean size of each input's Shapley values. */
HBK_MUST_USE hbk_status hbk_put_importance(const hbk_losses *losses, const double *sizes,
                                           hbk_error *error);

HBK_MUST_USE hbk_status hbk_put_segments(const hbk_losses *losses, hbk_error *error);

#endif
