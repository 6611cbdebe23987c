/* What `train` and `cv` are asked to learn, and how. */
#ifndef HBK_WORKFLOW_PLAN_H
#define HBK_WORKFLOW_PLAN_H

#include "learn/learner.h"
#include "table/roles.h"

enum {
    HBK_LEARNER_AUTO = HBK_LEARNER_POLYNOMIAL + 1
};

typedef struct hbk_learning_options {
    int learner; /* an hbk_learner_kind, or HBK_LEARNER_AUTO */
    int task;    /* an hbk_model_task, or HBK_UNSET */
    hbk_list settings;
    int64_t tune, horizon;
    double tune_time;
    const char *gap;
    bool fit_only;
} hbk_learning_options;

extern const hbk_option hbk_learning_options_declared[];

/* Two entries for the table of a struct with the members `learning` and `roles`. */
#define HBK_LEARNING(options_type)                                                                 \
    {"Learning", .offset = offsetof(options_type, learning),                                       \
     .members = hbk_learning_options_declared},                                                    \
        HBK_ROLES(options_type, HBK_OUTCOME_ROLES ",series,amount,id,ignore", "label")

typedef struct hbk_plan {
    const char *name;    /* as --learner spells it */
    bool automatic;      /* blend several learners */
    hbk_learner learner; /* with the user's settings; if automatic, boosting */
    hbk_feature_options features;
    bool fit_only;
    size_t trials;  /* 0 unless it tunes */
    double seconds; /* after which no more trials start; may be infinite */
} hbk_plan;

/* Checks the options against each other, before any data are read. */
HBK_MUST_USE hbk_status hbk_plan_make(const hbk_learning_options *options, const hbk_roles *roles,
                                      hbk_arena *arena, hbk_plan *plan, hbk_error *error);

#endif
