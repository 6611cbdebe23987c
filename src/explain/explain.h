/* Explaining the rows of a table, by any method: the rows, and a guide to reading them. */
#ifndef HBK_EXPLAIN_EXPLAIN_H
#define HBK_EXPLAIN_EXPLAIN_H

#include "score/rows.h"

#include <holdback/black_box.h>

typedef enum hbk_method {
    HBK_METHOD_SHAP,
    HBK_METHOD_MISSING,
    HBK_METHOD_SWEEP,
    HBK_METHOD_RULE,
    HBK_METHOD_CHANGE,
    HBK_METHOD_INTERACTIONS,
    HBK_METHOD_SAMPLED,
} hbk_method;

enum {
    HBK_ONLY_RAISING,
    HBK_ONLY_LOWERING
};

typedef struct hbk_explain_options {
    int method; /* an hbk_method */
    bool raw;
    const char *class_name, *weight;
    hbk_argument background;
    int64_t sample;

    int64_t top, orders;
    bool all;
    int only;

    hbk_list vary;
    int64_t points;
    bool each;

    double threshold, precision;
    int64_t terms;
    hbk_list fixed;

    hbk_argument wording;
    hbk_list hide;
    bool plain;
    const char *save;
} hbk_explain_options;

extern const hbk_option hbk_explain_options_declared[];

/* What the caller has opened for the options, each of which may be NULL. */
typedef struct hbk_explain_extras {
    const hbk_black_box *box; /* whose outline the task's model is */
    hbk_source *background, *wording;

    /* Set to the rules and the wording that were used, which last as long as the job. */
    hbk_rule_set rules;
    hbk_wording words;
} hbk_explain_extras;

/* Writes the rows to the task's sink, and fills the job's result. */
HBK_MUST_USE hbk_status hbk_explain_rows(const hbk_job *job, const hbk_row_task *task,
                                         const hbk_explain_options *options,
                                         hbk_explain_extras *extras, hbk_error *error);

#endif
