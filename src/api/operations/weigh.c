#include "sample/weigh.h"

#include "api/inputs.h"
#include "api/outputs.h"
#include "workflow/as_of.h"

typedef struct weigh_options {
    hbk_argument data;
    const char *output, *score, *into;
    int estimator;
    hbk_roles roles;
    hbk_read_options read;
} weigh_options;

enum {
    CALIBRATED,
    IPW
};

static const hbk_option declared[] = {
    HBK_DATA(weigh_options, "the log"),
    HBK_OUTPUT(weigh_options, "FILE", "where the rows go"),
    {"score", HBK_OPTION_TEXT, offsetof(weigh_options, score), "COL",
     "the live model's score, by which weights are calibrated; else the propensity serves"},
    {"estimator", HBK_OPTION_CHOICE, offsetof(weigh_options, estimator), NULL,
     "whether weights are made to add up to the rows blocked", .fallback = "calibrated",
     .choices = HBK_CHOICES("calibrated", "ipw")},
    HBK_INTO(weigh_options, "weight"),
    HBK_ROLES(weigh_options, HBK_OUTCOME_ROLES, "label"),
    HBK_READING(weigh_options),
    {0},
};

static hbk_status run(hbk_call *call, const void *values, hbk_error *error) {
    const weigh_options *options = values;
    hbk_outcome_options outcomes = {&options->roles, HBK_UNSET, .logged_score = options->score,
                                    .uncalibrated = options->estimator == IPW};
    hbk_source *source;
    hbk_sink *sink;
    HBK_TRY(hbk_read_as_of(&options->roles, &outcomes.as_of, error));
    HBK_TRY(hbk_open_data(call, &options->data, &options->read, &source, error));
    HBK_TRY(hbk_open_rows(call, options->output, &sink, error));
    return hbk_weigh_rows(&call->job, &outcomes, options->into, source, sink, error);
}

const hbk_operation hbk_weigh_operation = {
    {"weigh", "write a log's seen rows with their final weights",
     "holdback weigh log.csv --label fraud --propensity p -o training.csv", HBK_MAKES_ROWS},
    declared,
    sizeof(weigh_options),
    run,
};
