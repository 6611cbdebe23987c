/* Putting the whole procedure to the test on rows that it never saw. */
#ifndef HBK_WORKFLOW_HELD_OUT_H
#define HBK_WORKFLOW_HELD_OUT_H

#include "workflow/choose.h"
#include "workflow/evaluate.h"

typedef struct hbk_held_out {
    hbk_choice choice;
    size_t training_rows, seen_rows; /* those with weight, on each side */
    hbk_predictions model;
    hbk_predictions baseline; /* the classes' shares, the mean, or in a forecast the last value */
} hbk_held_out;

/* Chooses and fits on the fold's training rows, and predicts its held-out ones. Only the recipe and
 * the predictions stay in the job's arena. Fails if either side has no row with weight, or the
 * training rows are all of one class. */
HBK_MUST_USE hbk_status hbk_hold_out(const hbk_job *job, const hbk_examples *examples,
                                     const hbk_plan *plan, hbk_fold fold, hbk_held_out *held_out,
                                     hbk_error *error);

/* Compares the model with the baseline row by row over these folds, and says in the result whether
 * it is better by more than chance. `where` is such as "On the test rows". */
HBK_MUST_USE hbk_status hbk_report_skill(const hbk_job *job, const hbk_examples *examples,
                                         const hbk_plan *plan, const hbk_held_out *folds,
                                         size_t count, const char *where, hbk_error *error);

/* The plain number that `hbk_put_metrics` put under `parent`; NaN if there is none. */
double hbk_metric_in(const hbk_value *parent, const char *name);

/* One of the few that a terminal shows where room is short. */
bool hbk_is_headline_metric(const char *metric);

#endif
