/* Error bars on any figures of a table, in one pass. */
#ifndef HBK_ESTIMATE_ESTIMATE_H
#define HBK_ESTIMATE_ESTIMATE_H

#include "estimate/design.h"

typedef struct hbk_estimate_request {
    hbk_list expressions;
    const hbk_roles *roles; /* weight, propensity, observed, label, group and strata */
    const char *population;
    const hbk_interval_options *interval;
    bool filtered; /* the source leaves out rows, so the design no longer fixes their number */
} hbk_estimate_request;

/* Fills the job's result. */
HBK_MUST_USE hbk_status hbk_estimate_figures(const hbk_job *job,
                                             const hbk_estimate_request *request,
                                             hbk_source *source, hbk_error *error);

#endif
