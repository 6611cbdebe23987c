/* From a table's role columns to each row's label and final weight: which rows were seen, which are
 * mature, which are retries, and how many rows each stands for. */
#ifndef HBK_STATS_OUTCOMES_H
#define HBK_STATS_OUTCOMES_H

#include "base/job.h"
#include "stats/labels.h"
#include "table/roles.h"
#include "table/source.h"

typedef struct hbk_outcome_options {
    const hbk_roles *roles;
    int task;                 /* an hbk_model_task, or HBK_UNSET to leave it to the labels */
    double as_of;             /* `roles->as_of` in seconds; read only if that is given */
    const char *logged_score; /* the live model's score, which cuts strata at equal propensities */
    bool uncalibrated;        /* plain 1/p */

    /* As in `hbk_label_rules`. */
    const char *const *known;
    size_t known_count;
    bool one_class_allowed;
    bool measures_time; /* the caller sets lengths of time against --time */
} hbk_outcome_options;

enum {
    HBK_MOST_OUTCOME_WANTS = 10
};

/* Lists the columns to read, and returns how many there are. */
size_t hbk_outcome_wants(const hbk_outcome_options *options,
                         hbk_want wants[HBK_MOST_OUTCOME_WANTS]);

/* Each array has an element for every row of the table. */
typedef struct hbk_outcomes {
    size_t rows, seen; /* `seen` rows have a weight above 0 */
    hbk_classes classes;
    const double *targets;        /* a class counted from 0, or a value; 0 where the weight is 0 */
    const double *weights;        /* 0 for a row that is blocked, unlabelled, young or a retry */
    const double *amount_weights; /* the same, calibrated to money; NULL without an amount */
    bool weighted;                /* some weight is neither 0 nor 1 */
    const char *estimator;        /* "calibrated" or "ipw" */

    /* The table's own columns, or NULL. */
    const uint64_t *groups, *draws;
    const double *times;

    const struct hbk_ledger *ledger; /* for workflow/evaluate.h */
} hbk_outcomes;

/* The columns of `table` from `first_column` on are those that `hbk_outcome_wants` listed. Findings
 * go to the job's result, and memory comes from its arena. O(rows). */
HBK_MUST_USE hbk_status hbk_outcomes_resolve(const hbk_job *job, const hbk_outcome_options *options,
                                             const hbk_table *table, size_t first_column,
                                             hbk_outcomes *outcomes, hbk_error *error);

#endif
