/* The whole workflow: split, choose, test once, and refit on every row. */
#ifndef HBK_WORKFLOW_TRAIN_H
#define HBK_WORKFLOW_TRAIN_H

#include "stats/interval.h"
#include "workflow/choose.h"

typedef struct hbk_train_options {
    double test_share;
    hbk_list curves;
    hbk_interval_options interval;
} hbk_train_options;

extern const hbk_option hbk_train_options_declared[];

/* Fills the job's result, and a draft whose memory is the job's and the examples'. */
HBK_MUST_USE hbk_status hbk_train(const hbk_job *job, const hbk_examples *examples,
                                  const hbk_plan *plan, const hbk_train_options *options,
                                  hbk_model *draft, hbk_error *error);

#endif
