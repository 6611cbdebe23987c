/* Looking for what will make a test differ from deployment: leakage and sample bias. */
#ifndef HBK_WORKFLOW_CHECK_H
#define HBK_WORKFLOW_CHECK_H

#include "workflow/examples.h"

typedef struct hbk_check_request {
    hbk_examples_request examples; /* the label is optional */
    hbk_source *data, *against;    /* `against` may be NULL */
    bool weights_wanted;           /* even if the sample is not biased */
} hbk_check_request;

typedef struct hbk_checked {
    hbk_table extras;

    /* For each row, its --weight times its importance weight: toward `against` or, without that,
     * toward the labelled and unlabelled rows together. NULL if none were worked out. */
    double *weights;
} hbk_checked;

HBK_MUST_USE hbk_status hbk_check(const hbk_job *job, const hbk_check_request *request,
                                  hbk_checked *checked, hbk_error *error);

/* The checks for leakage that fit no model. They add only findings. */
HBK_MUST_USE hbk_status hbk_check_examples(const hbk_job *job, const hbk_examples *examples,
                                           hbk_error *error);

#endif
