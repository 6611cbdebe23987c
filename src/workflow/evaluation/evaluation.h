/* The `evaluate` operation, from an open source on. */
#ifndef HBK_WORKFLOW_EVALUATION_EVALUATION_H
#define HBK_WORKFLOW_EVALUATION_EVALUATION_H

#include "workflow/evaluation/contender.h"
#include "workflow/evaluation/options.h"

/* `models` are what `--model` and `--against` name, or NULL; `--against` is otherwise a column.
 * Reads the source once, and fills the job's result. */
HBK_MUST_USE hbk_status hbk_evaluate(const hbk_job *job, hbk_source *source,
                                     const hbk_evaluation_options *options,
                                     const hbk_model *const models[HBK_MOST_MODELS],
                                     hbk_error *error);

/* The rest is shared by the files of this folder. */

/* Why a model flags the rows that it does. */
typedef enum hbk_decision_source {
    HBK_GIVEN_THRESHOLD,
    HBK_LIVE_DECISION,
    HBK_EQUAL_BLOCK_RATE,
    HBK_DEFAULT_THRESHOLD,
} hbk_decision_source;

enum {
    HBK_MOST_SLICES = 400
};

typedef struct hbk_evaluation {
    const hbk_job *job;
    const hbk_evaluation_options *options;
    hbk_roles roles;
    hbk_contender contenders[HBK_MOST_MODELS];
    size_t model_count;
    hbk_source *forecasts; /* the source with its lags, if the model is a forecast */
    hbk_ledger ledger;
    const hbk_dictionary *slice_levels; /* of --by */
    bool score_is_live;                 /* the first model's scores agree with the live decision */

    hbk_trial trial;
    hbk_decision_source sources[HBK_MOST_MODELS];
    hbk_request request;
} hbk_evaluation;

/* Fills the ledger from the source, and settles it. */
HBK_MUST_USE hbk_status hbk_evaluation_read(hbk_evaluation *evaluation, hbk_source *source,
                                            hbk_error *error);

/* Gives each anchor the probability of a model that never saw its label. */
HBK_MUST_USE hbk_status hbk_fit_outcome_model(hbk_evaluation *evaluation, hbk_error *error);

/* Fails unless `--period` can be read. */
HBK_MUST_USE hbk_status hbk_check_period(const hbk_evaluation_options *options, hbk_error *error);

/* Evaluates and reports each value of `--by`, and each period, as a log of its own. */
HBK_MUST_USE hbk_status hbk_evaluate_slices(const hbk_evaluation *evaluation, hbk_error *error);

#endif
