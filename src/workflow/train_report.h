/* What `train` says about each of its steps, in the job's result. */
#ifndef HBK_WORKFLOW_TRAIN_REPORT_H
#define HBK_WORKFLOW_TRAIN_REPORT_H

#include "workflow/held_out.h"

/* `test`: each metric with its interval, and the baseline's beside it. */
HBK_MUST_USE hbk_status hbk_report_test(const hbk_job *job, const hbk_examples *examples,
                                        const hbk_plan *plan, const hbk_held_out *test,
                                        const hbk_interval_options *interval, hbk_error *error);

/* `members`: what the model is made of; and `validation`: what it was chosen from. */
void hbk_report_choice(const hbk_examples *examples, const hbk_plan *plan, const hbk_choice *choice,
                       hbk_result *result);

/* `importance`, `out_of_bag` where there is one, and findings about the final fit. */
HBK_MUST_USE hbk_status hbk_report_fit(const hbk_job *job, const hbk_examples *examples,
                                       const hbk_fitted *fitted, hbk_error *error);

/* Gives the draft the settings and test figures that are in the result, for `inspect`. */
HBK_MUST_USE hbk_status hbk_note_training(const hbk_job *job, hbk_model *draft, hbk_error *error);

#endif
