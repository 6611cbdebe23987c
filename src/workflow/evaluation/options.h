/* What `evaluate` can be asked. */
#ifndef HBK_WORKFLOW_EVALUATION_OPTIONS_H
#define HBK_WORKFLOW_EVALUATION_OPTIONS_H

#include "stats/assess.h"
#include "table/roles.h"

typedef enum hbk_estimator {
    HBK_CALIBRATED,
    HBK_IPW,
    HBK_DOUBLY_ROBUST,
} hbk_estimator;

#define HBK_ESTIMATOR_NAMES "calibrated", "ipw", "dr"

typedef struct hbk_evaluation_options {
    const char *score;
    hbk_argument model, against;
    double threshold, against_threshold;
    int task;
    hbk_list metrics;
    const char *by, *period;

    hbk_roles roles;
    hbk_estimator estimator;
    const char *logged_score;
    double least_propensity, block;
    hbk_interval_options interval;

    double gain, margin, loss, loss_share, flag_cost;
    hbk_list goals;
} hbk_evaluation_options;

extern const hbk_option hbk_evaluation_options_declared[];

/* Adds a metric or a curve by its name. The error lists those that the task has. */
HBK_MUST_USE hbk_status hbk_request_named(hbk_model_task task, const char *name,
                                          hbk_request *request, hbk_error *error);

/* Without `ranked`, there are decisions and no scores. */
HBK_MUST_USE hbk_status hbk_request_of(const hbk_evaluation_options *options, hbk_model_task task,
                                       bool ranked, hbk_request *request, hbk_error *error);

/* The task that the options imply, or HBK_UNSET. */
int hbk_task_asked(const hbk_evaluation_options *options);

bool hbk_offers_curve(hbk_model_task task, hbk_curve_kind kind);

#endif
