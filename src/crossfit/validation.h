/* Trying learners on folds. Each fold's features are learnt once, from its training rows alone,
 * and serve every learner that is tried. */
#ifndef HBK_CROSSFIT_VALIDATION_H
#define HBK_CROSSFIT_VALIDATION_H

#include "learn/mean_loss.h"
#include "split/split.h"

enum {
    HBK_MOST_VALIDATION_FOLDS = 5
};

/* `raw` with weight 0 outside `subset`. */
HBK_MUST_USE hbk_status hbk_dataset_within(const hbk_dataset *raw, hbk_subset subset,
                                           hbk_arena *arena, hbk_dataset *within, hbk_error *error);

/* The rows of `subset` whose weight is above 0. */
HBK_MUST_USE hbk_status hbk_rows_with_weight(const hbk_dataset *raw, hbk_subset subset,
                                             hbk_arena *arena, hbk_subset *rows, hbk_error *error);

typedef struct hbk_prepared_fold {
    hbk_fold rows;
    hbk_featurizer featurizer;
    hbk_table features, held_out_features;
    hbk_dataset training, held_out;
    size_t start; /* of its held-out rows in the validation's truth */
} hbk_prepared_fold;

/* It points into itself, so it may not be moved. */
typedef struct hbk_validation {
    size_t fold_count;
    hbk_prepared_fold folds[HBK_MOST_VALIDATION_FOLDS];
    hbk_truth truth; /* the held-out rows of each fold in turn */
} hbk_validation;

/* Every row of `folds` has weight. `learner` settles only which loss is measured. */
HBK_MUST_USE hbk_status hbk_validation_prepare(const hbk_job *job, const hbk_dataset *raw,
                                               const hbk_learner *learner,
                                               const hbk_feature_options *features,
                                               const hbk_fold *folds, size_t fold_count,
                                               hbk_validation *validation, hbk_error *error);

typedef struct hbk_trial {
    hbk_learner learner;
    double *margins; /* the caller's room for the truth's rows by outputs, or NULL */
    bool measure_training;

    /* For each fold that it has been run on. */
    struct hbk_trial_fold {
        hbk_link link;
        size_t rounds;
        double loss, training_loss;
    } folds[HBK_MOST_VALIDATION_FOLDS];
} hbk_trial;

/* Runs each trial on the folds from `first_fold` up to but not including `end_fold`. */
HBK_MUST_USE hbk_status hbk_validation_run(const hbk_job *job, const hbk_validation *validation,
                                           hbk_trial *trials, size_t count, size_t first_fold,
                                           size_t end_fold, hbk_error *error);

/* The mean held-out loss over the first `fold_count` folds. */
double hbk_trial_loss(const hbk_trial *trial, size_t fold_count);

#endif
