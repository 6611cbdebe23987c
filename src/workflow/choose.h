/* Choosing learners, their settings and their calibration, from training rows alone. */
#ifndef HBK_WORKFLOW_CHOOSE_H
#define HBK_WORKFLOW_CHOOSE_H

#include "workflow/examples.h"
#include "workflow/tune.h"

typedef struct hbk_choice {
    hbk_recipe recipe;

    /* How it was reached. Without folds, there was nothing to choose or too few rows to do so. */
    size_t fold_count, validation_rows, tried, dropped_early;
    const char *loss_name;
    size_t finalist_count;
    struct hbk_finalist {
        hbk_learner learner;
        double loss, share;
    } finalists[HBK_MOST_MEMBERS];
} hbk_choice;

/* Looks at no row outside `rows`. What the recipe points to is in the job's arena. */
HBK_MUST_USE hbk_status hbk_choose(const hbk_job *job, const hbk_examples *examples,
                                   const hbk_plan *plan, hbk_subset rows, hbk_choice *choice,
                                   hbk_error *error);

/* Folds of `rows`, which all have weight: five while rows are few, down to one as they grow, and
 * none if there are too few rows, groups or times. */
HBK_MUST_USE hbk_status hbk_validation_folds(const hbk_job *job, const hbk_examples *examples,
                                             hbk_subset rows,
                                             hbk_fold folds[HBK_MOST_VALIDATION_FOLDS],
                                             size_t *count, hbk_error *error);

/* The same fold with about `share` of its training rows, or all if they cannot be split. */
HBK_MUST_USE hbk_status hbk_thin_fold(const hbk_job *job, const hbk_examples *examples,
                                      hbk_fold fold, double share, hbk_fold *thinned,
                                      hbk_error *error);

#endif
