/* Off-policy value: the mean reward that another policy would have had, from a log of actions and
 * their propensities. With the ratio t / p of the two policies' probabilities of the logged action:
 *
 *     ips     mean(ratio x reward)                          Horvitz and Thompson 1952
 *     snips   ips / mean(ratio)                             Swaminathan and Joachims 2015
 *     dr      mean(v + ratio x (reward - q))                Dudik, Langford and Li 2011
 *
 * where a reward model gives q for the logged action, and v on average under the other policy. */
#ifndef HBK_ESTIMATE_VALUE_H
#define HBK_ESTIMATE_VALUE_H

#include "estimate/design.h"

/* Each text names a column. */
typedef struct hbk_value_request {
    const char *reward;
    const char *target;                       /* t; or a number */
    const char *reward_model, *target_reward; /* q and v; both or neither */
    const hbk_roles *roles;                   /* propensity, weight, group and strata */
    const hbk_interval_options *interval;
} hbk_value_request;

/* Fills the job's result, in one pass. */
HBK_MUST_USE hbk_status hbk_value_policy(const hbk_job *job, const hbk_value_request *request,
                                         hbk_source *source, hbk_error *error);

#endif
