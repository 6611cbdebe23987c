/* Searching for better settings. */
#ifndef HBK_WORKFLOW_TUNE_H
#define HBK_WORKFLOW_TUNE_H

#include "crossfit/validation.h"
#include "workflow/candidates.h"

/* Trials that have been run on every fold, with their margins. */
typedef struct hbk_shortlist {
    size_t count;
    hbk_trial trials[HBK_MOST_MEMBERS];
    size_t tried, dropped_early; /* by the search */
} hbk_shortlist;

/* Tries more settings, within the plan's budget, and adds the best to `shortlist`, which holds the
 * first candidates. Each is screened first, on the first folds or on `scout` if that is not NULL,
 * and goes on only if it is in the best third of those screened so far. */
HBK_MUST_USE hbk_status hbk_tune(const hbk_job *job, const hbk_plan *plan, hbk_problem_size size,
                                 const hbk_validation *validation, const hbk_validation *scout,
                                 hbk_shortlist *shortlist, hbk_error *error);

/* The index of the trial with the least loss. */
size_t hbk_shortlist_best(const hbk_shortlist *shortlist, size_t fold_count);

#endif
