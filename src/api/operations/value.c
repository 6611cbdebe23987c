#include "estimate/value.h"

#include "api/inputs.h"

typedef struct value_options {
    hbk_argument data;
    hbk_value_request request;
    hbk_roles roles;
    hbk_interval_options interval;
    hbk_read_options read;
} value_options;

#define FIELD(name) offsetof(value_options, request.name)

static const hbk_option declared[] = {
    HBK_DATA(value_options, "a log with one action a row"),
    {"reward", HBK_OPTION_TEXT, FIELD(reward), "COL", "what the logged action earned",
     .required = true},
    {"target", HBK_OPTION_TEXT, FIELD(target), "COL|NUMBER",
     "the new policy's probability of the logged action", .required = true},
    {"reward-model", HBK_OPTION_TEXT, FIELD(reward_model), "COL",
     "the predicted reward of the logged action, for the doubly robust estimate"},
    {"target-reward", HBK_OPTION_TEXT, FIELD(target_reward), "COL",
     "that model's prediction averaged over the new policy's actions"},
    HBK_ROLES(value_options, "propensity,weight,group,strata", "propensity"),
    HBK_INTERVAL_OPTIONS(value_options),
    HBK_READING(value_options),
    {0},
};

static hbk_status run(hbk_call *call, const void *values, hbk_error *error) {
    const value_options *options = values;
    hbk_source *source;
    HBK_TRY(hbk_open_data(call, &options->data, &options->read, &source, error));
    hbk_value_request request = options->request;
    request.roles = &options->roles;
    request.interval = &options->interval;
    return hbk_value_policy(&call->job, &request, source, error);
}

const hbk_operation hbk_value_operation = {
    {"value", "estimate what another policy would have earned",
     "holdback value ads.csv --reward click --propensity p --target new_p", HBK_MAKES_RESULT},
    declared,
    sizeof(value_options),
    run,
};
