/* Testing the whole of `train`'s procedure on each fold in turn. */
#ifndef HBK_WORKFLOW_CROSS_VALIDATE_H
#define HBK_WORKFLOW_CROSS_VALIDATE_H

#include "workflow/held_out.h"

typedef struct hbk_folds {
    size_t count;
    hbk_fold folds[HBK_MOST_FOLDS];
    const char *names[HBK_MOST_FOLDS];
    const char *how; /* such as "at random" */
} hbk_folds;

/* `count` folds by the examples' rules, named 1, 2, ... */
HBK_MUST_USE hbk_status hbk_folds_make(const hbk_job *job, const hbk_examples *examples,
                                       size_t count, hbk_folds *folds, hbk_error *error);

/* A fold for each level of a category, in order of number or else of bytes. */
HBK_MUST_USE hbk_status hbk_folds_from_column(const hbk_job *job, const hbk_examples *examples,
                                              const hbk_column *column, hbk_folds *folds,
                                              hbk_error *error);

/* Fills `outcomes[i]` for each fold, and the job's result: each fold's metrics, and their mean with
 * its standard error. */
HBK_MUST_USE hbk_status hbk_cross_validate(const hbk_job *job, const hbk_examples *examples,
                                           const hbk_plan *plan, const hbk_folds *folds,
                                           hbk_held_out *outcomes, hbk_error *error);

/* Sets `scores` (rows by outputs) and `fold_names` for each row of the table. Both are missing for
 * a row that no fold held out. */
HBK_MUST_USE hbk_status hbk_out_of_fold(const hbk_job *job, const hbk_examples *examples,
                                        const hbk_folds *folds, const hbk_held_out *outcomes,
                                        double **scores, hbk_column *fold_names, hbk_error *error);

#endif
