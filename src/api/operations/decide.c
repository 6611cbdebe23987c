#include "api/decider.h"
#include "api/inputs.h"
#include "api/outputs.h"
#include "decide/batch.h"

typedef struct decide_options {
    hbk_decider_settings settings;
    hbk_argument data;
    const char *output;
    hbk_read_options read;
} decide_options;

static const hbk_option declared[] = {
    {"Options", .offset = offsetof(decide_options, settings),
     .members = hbk_decider_settings_declared, .needs = "policy,log"},
    HBK_DATA(decide_options, "the rows to decide"),
    HBK_OUTPUT(decide_options, "FILE", "write the decisions here"),
    HBK_READING(decide_options),
    {0},
};

static void free_decider(void *decider) {
    hbk_decider_free(decider);
}

static hbk_status run(hbk_call *call, const void *given, hbk_error *error) {
    const decide_options *options = given;
    hbk_source *source;
    hbk_sink *sink;
    hbk_decider *decider;
    hbk_spelling spelling;
    HBK_TRY(hbk_read_spelling(&options->read, &spelling, error));
    HBK_TRY(hbk_open_data(call, &options->data, &options->read, &source, error));
    HBK_TRY(hbk_decider_start(&options->settings, &decider, error));
    HBK_TRY(hbk_close_later(call, free_decider, decider, error));
    HBK_TRY(hbk_open_rows(call, options->output, &sink, error)); /* once it can see a new log */
    HBK_TRY(hbk_decide_source(&call->job, decider, source, &spelling, sink, error));
    return hbk_decider_report(decider, call->job.result, error);
}

const hbk_operation hbk_decide_operation = {
    {"decide", "allow or block each row, let a few blocks through, and log the odds",
     "holdback decide fraud.hbk charges.csv --policy policy.json --log decisions.db --unit card\n"
     "holdback decide scored.csv --score risk --policy policy.json --log decisions.db",
     HBK_MAKES_ROWS},
    declared,
    sizeof(decide_options),
    run,
};
