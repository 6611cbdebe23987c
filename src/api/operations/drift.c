#include "drift/drift.h"

#include "api/inputs.h"
#include "api/models.h"
#include "audit/gate.h"

typedef struct drift_arguments {
    hbk_argument reference, data;
    hbk_drift_options drift;
    int fail_on;
    hbk_read_options read;
} drift_arguments;

#define FIELD(name) offsetof(drift_arguments, name)

static const hbk_option declared[] = {
    {"reference", HBK_OPTION_INPUT, FIELD(reference), "REFERENCE",
     "the earlier table, or a model; alone, a table to compare period by period",
     .positional = true, .required = true},
    {"data", HBK_OPTION_INPUT, FIELD(data), "DATA", "the later table, or a log",
     .positional = true},
    {"Options", .offset = FIELD(drift), .members = hbk_drift_options_declared},
    HBK_GATE(drift_arguments),
    HBK_READING(drift_arguments),
    {0},
};

static bool is_standard_input(const hbk_argument *argument) {
    return argument->text && strcmp(argument->text, "-") == 0;
}

static hbk_status run(hbk_call *call, const void *values, hbk_error *error) {
    const drift_arguments *options = values;
    const bool alone = !hbk_argument_given(&options->data);
    hbk_drift_inputs inputs = {.against_profile = hbk_is_model(&options->reference)};
    if (inputs.against_profile && (alone || hbk_argument_given(&options->drift.model)))
        return HBK_FAIL(error, HBK_BAD_USAGE,
                        "with a model as the reference, give DATA to compare, and no --model");
    if (is_standard_input(&options->reference) && is_standard_input(&options->data))
        return HBK_FAIL(error, HBK_BAD_USAGE, "only one table can come from standard input");
    const hbk_argument *model =
        inputs.against_profile ? &options->reference : &options->drift.model;
    if (hbk_argument_given(model))
        HBK_TRY(hbk_open_model(call, model, &inputs.model, error));
    if (!alone && !inputs.against_profile)
        HBK_TRY(hbk_open_data(call, &options->reference, &options->read, &inputs.reference, error));
    HBK_TRY(hbk_open_data(call, alone ? &options->reference : &options->data, &options->read,
                          &inputs.data, error));
    HBK_TRY(hbk_drift(&call->job, &inputs, &options->drift, error));
    hbk_apply_gate(call->job.result, options->fail_on);
    return HBK_OK;
}

const hbk_operation hbk_drift_operation = {
    {"drift", "what has changed in the inputs, the scores and the outcomes, and since when",
     "holdback drift january.csv june.csv --label fraud\n"
     "holdback drift fraud.hbk today.csv --fail-on warning\n"
     "holdback drift log.csv --time created --label fraud --score score --propensity p",
     HBK_MAKES_RESULT},
    declared,
    sizeof(drift_arguments),
    run,
};
