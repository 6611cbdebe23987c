/* Predictions for rows by models that never saw them. */
#ifndef HBK_CROSSFIT_CROSSFIT_H
#define HBK_CROSSFIT_CROSSFIT_H

#include "base/job.h"
#include "learn/dataset.h"
#include "split/split.h"

/* Deals all rows into `fold_count` folds, and predicts each fold by boosted trees that learn from
 * the other folds alone, their features and their stopping point included.
 *
 * `raw->features` may hold columns of any of the four types. A row of weight 0 teaches nothing, but
 * is predicted like any other. `rules` has no times. `answers` is rows by outputs: probabilities or
 * values. Fails with HBK_BAD_DATA if a fold leaves too few rows with weight to split. */
HBK_MUST_USE hbk_status hbk_crossfit(const hbk_job *job, const hbk_dataset *raw,
                                     const hbk_split_rules *rules, size_t fold_count,
                                     double *answers, hbk_error *error);

#endif
