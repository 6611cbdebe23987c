#include "workflow/check.h"

#include "api/inputs.h"
#include "api/outputs.h"
#include "audit/gate.h"
#include "sample/copy.h"

typedef struct check_options {
    hbk_argument data, against;
    const char *output, *into;
    hbk_learning_options learning;
    hbk_roles roles;
    int fail_on;
    hbk_read_options read;
} check_options;

static const hbk_option declared[] = {
    HBK_DATA(check_options, "the table that a model would learn from"),
    {"against", HBK_OPTION_INPUT, offsetof(check_options, against), "DATA",
     "rows that the model will meet: a deployment's, or a test's; they need no label"},
    HBK_OUTPUT(check_options, "FILE", "write DATA's rows with weights that correct its bias"),
    HBK_INTO(check_options, "weight"),
    HBK_GATE(check_options),
    HBK_ROLES(check_options, HBK_OUTCOME_ROLES ",id,ignore", NULL),
    {"Columns", .offset = offsetof(check_options, learning),
     .members = hbk_learning_options_declared, .only = "task"},
    HBK_READING(check_options),
    {0},
};

static hbk_status write_weights(hbk_call *call, const check_options *options, hbk_copy *copy,
                                const hbk_checked *checked, hbk_error *error) {
    if (!checked->weights && options->output)
        return HBK_FAIL(error, HBK_BAD_USAGE,
                        "-o writes weights, which need --against, or rows without a label in a "
                        "table that has no propensities");
    if (!checked->weights)
        return HBK_OK;
    /* A caller that takes rows in memory has the table already, and gets the weights alone. */
    if (!options->output)
        HBK_TRY(hbk_open_rows(call, NULL, &copy->sink, error));
    else
        hbk_summarise(call->job.result,
                      "Wrote the rows to %s; train and evaluate take --weight %s.", options->output,
                      options->into);
    hbk_subset all;
    HBK_TRY(hbk_subset_all(checked->extras.rows, call->job.arena, &all, error));
    return hbk_copy_write(copy, &checked->extras, all.rows, checked->weights, all.count, error);
}

static hbk_status run(hbk_call *call, const void *values, hbk_error *error) {
    const check_options *options = values;
    const hbk_learning_options learning = {.task = options->learning.task, .horizon = HBK_UNSET};
    hbk_check_request request = {{&options->roles, &learning},
                                 .weights_wanted = options->output || call->outputs->rows};
    hbk_copy copy = {options->into, options->roles.weight};
    hbk_scope scope = {call->job.arena};
    HBK_TRY(hbk_open_data(call, &options->data, &options->read, &request.data, error));
    if (hbk_argument_given(&options->against))
        HBK_TRY(hbk_open_data(call, &options->against, &options->read, &request.against, error));
    if (options->output) {
        HBK_TRY(hbk_open_rows(call, options->output, &copy.sink, error));
        HBK_TRY(hbk_copy_want(&copy, request.data, &scope, error));
    }
    request.examples.extras = scope.wants;
    request.examples.extra_count = scope.count;

    hbk_checked checked;
    HBK_TRY(hbk_check(&call->job, &request, &checked, error));
    HBK_TRY(write_weights(call, options, &copy, &checked, error));
    hbk_apply_gate(call->job.result, options->fail_on);
    return HBK_OK;
}

const hbk_operation hbk_check_operation = {
    {"check", "look for leakage and sample bias, which make a test look better than deployment",
     "holdback check customers.csv --label churn\n"
     "holdback check train.csv --label fraud --against live.csv -o weighted.csv\n"
     "holdback check train.csv --label fraud --against test.csv --time created --fail-on warning",
     HBK_MAKES_RESULT},
    declared,
    sizeof(check_options),
    run,
};
