/* What has changed between a reference and newer rows, or along the rows of one table. */
#ifndef HBK_DRIFT_DRIFT_H
#define HBK_DRIFT_DRIFT_H

#include "base/job.h"
#include "model/model.h"
#include "table/roles.h"

typedef struct hbk_drift_options {
    hbk_argument model;
    const char *score, *period, *reference_label;
    int task; /* an hbk_model_task, or HBK_UNSET */
    double tolerance, level;
    hbk_roles roles;
} hbk_drift_options;

extern const hbk_option hbk_drift_options_declared[];

typedef struct hbk_drift_inputs {
    hbk_source *reference; /* or NULL */
    hbk_source *data;
    const hbk_model *model; /* or NULL */
    bool against_profile;   /* the model's profile is the reference */
} hbk_drift_inputs;

/* Reads the tables whole, and fills the job's result. */
HBK_MUST_USE hbk_status hbk_drift(const hbk_job *job, const hbk_drift_inputs *inputs,
                                  const hbk_drift_options *options, hbk_error *error);

#endif
