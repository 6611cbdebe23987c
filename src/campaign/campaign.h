/* Whom to send a retention offer. A customer who would leave with probability p is worth
 *
 *     p x accept x (value - discount)  -  (1 - p) x discount  -  cost
 *
 * to contact: some leavers are saved, and all who would have stayed take the discount anyway. */
#ifndef HBK_CAMPAIGN_CAMPAIGN_H
#define HBK_CAMPAIGN_CAMPAIGN_H

#include "base/job.h"
#include "model/model.h"
#include "stats/interval.h"
#include "table/roles.h"
#include "table/sink.h"

typedef struct hbk_campaign_options {
    const char *score; /* a column of probabilities, in place of a model */
    const char *value; /* a column or a number */
    double cost, discount, accept, control;
    int64_t most;
    hbk_list keep;
    hbk_roles roles; /* id; label and positive, to check the plan against what happened */
    hbk_interval_options interval;
} hbk_campaign_options;

extern const hbk_option hbk_campaign_options_declared[];

/* Fills the job's result, and writes every customer in order of expected profit. `model` is NULL
 * with `score`, and `sink` may be NULL. Memory is O(customers). */
HBK_MUST_USE hbk_status hbk_plan_campaign(const hbk_job *job, const hbk_campaign_options *options,
                                          const hbk_model *model, hbk_source *source,
                                          hbk_sink *sink, hbk_error *error);

#endif
