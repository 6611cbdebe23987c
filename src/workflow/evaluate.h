/* Metrics with error bars, for predictions that are in memory. */
#ifndef HBK_WORKFLOW_EVALUATE_H
#define HBK_WORKFLOW_EVALUATE_H

#include "stats/interval.h"
#include "stats/outcomes.h"

/* Predictions for some rows of a table. Include blocked rows: weights are calibrated afresh to
 * those that are among the rows. */
typedef struct hbk_predictions {
    const hbk_outcomes *outcomes; /* of the whole table */
    const uint32_t *rows;         /* in any order; NULL for the first `count` */
    size_t count;

    /* For each of `rows`: the positive class's probability (flagged from 0.5 up), each class's
     * probability, or a value. A row whose first number is NaN is left out. */
    const double *values;
} hbk_predictions;

/* Puts an object `metrics` under `parent`, with the usual metrics of the task. Each is an estimate
 * with bounds; or, if `interval` is NULL, a plain number, which costs no replicates. `names` is
 * such as "auc,log_loss", or NULL. Adds no findings. */
HBK_MUST_USE hbk_status hbk_put_metrics(const hbk_job *job, const hbk_predictions *predictions,
                                        const char *names, const hbk_interval_options *interval,
                                        hbk_value *parent, hbk_error *error);

/* If the job's result is for a page and the task has curves, puts them under `held_out`. */
HBK_MUST_USE hbk_status hbk_put_page_curves(const hbk_job *job, const hbk_predictions *predictions,
                                            const hbk_interval_options *interval,
                                            const char *caption, hbk_error *error);

#endif
