/* The exploration policy that gives the narrowest intervals for a budget. */
#ifndef HBK_PLAN_PLAN_H
#define HBK_PLAN_PLAN_H

#include "base/job.h"
#include "policy/policy.h"
#include "table/roles.h"
#include "table/source.h"

typedef struct hbk_plan_options {
    const char *score;
    double threshold;
    double budget_share;
    const char *budget_loss;
    double precision, recall, days, width;
    bool by_count, no_unit;
    hbk_roles roles;
} hbk_plan_options;

extern const hbk_option hbk_plan_options_declared[];

/* Fills the job's result. The policy is in its arena. */
HBK_MUST_USE hbk_status hbk_plan(const hbk_job *job, hbk_source *source,
                                 const hbk_plan_options *options, hbk_policy *policy,
                                 hbk_error *error);

#endif
