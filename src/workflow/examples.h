/* A table read for learning: the columns on offer, each row's label and weight, and what a split
 * of it must respect. */
#ifndef HBK_WORKFLOW_EXAMPLES_H
#define HBK_WORKFLOW_EXAMPLES_H

#include "feature/forecast.h"
#include "split/split.h"
#include "stats/outcomes.h"
#include "workflow/plan.h"

typedef struct hbk_examples_request {
    const hbk_roles *roles;
    const hbk_learning_options *learning;
    const char *fold_column; /* one more column that is not a feature, or NULL */

    /* Columns to read beside the others, for the caller's own use. */
    const hbk_want *extras;
    size_t extra_count;
} hbk_examples_request;

/* It points into itself, so it may not be moved. */
typedef struct hbk_examples {
    hbk_table columns; /* those that may become features */
    hbk_table extras;
    hbk_outcomes outcomes;
    hbk_dataset data;
    hbk_split_rules rules;
    const char *label;

    /* The rows with weight and, in a log, the blocked rows that they stand for. */
    hbk_subset rows;

    /* Only in a forecast, whose targets are changes from the last value. */
    hbk_forecast forecast;
    const double *last_values, *known_at;
    hbk_source *forecast_source;
} hbk_examples;

/* NULL unless --observed names a column. */
const char *hbk_observed_column(const hbk_roles *roles);

/* Reads `source` whole. Findings go to the job's result. Close `examples` even if this fails.
 * Without a label, only `columns` and `extras` are set. */
HBK_MUST_USE hbk_status hbk_examples_read(const hbk_job *job, const hbk_examples_request *request,
                                          hbk_source *source, hbk_examples *examples,
                                          hbk_error *error);
void hbk_examples_close(hbk_examples *examples);

/* `hbk_split_folds`, or `hbk_split_once` with `share` if `count` is 1. In a forecast, it also
 * leaves out the training rows whose outcome was not yet known when the held-out ones began. */
HBK_MUST_USE hbk_status hbk_examples_split(const hbk_job *job, const hbk_examples *examples,
                                           hbk_subset rows, size_t count, double share,
                                           hbk_fold *folds, hbk_error *error);

/* Such as "at random" or "by time". */
const char *hbk_examples_split_name(const hbk_examples *examples);

/* Adds the task, its classes and the counts of rows to the result, and says what is predicted. */
void hbk_examples_describe(const hbk_examples *examples, hbk_result *result);

#endif
