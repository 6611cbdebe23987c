#include "sample/label.h"

#include "api/inputs.h"
#include "api/outputs.h"
#include "workflow/as_of.h"

typedef struct label_options {
    hbk_argument data;
    const char *output, *event, *snapshot, *start, *into;
    double horizon;
    hbk_roles roles;
    hbk_read_options read;
} label_options;

static const hbk_option declared[] = {
    HBK_DATA(label_options, "customers, with features as they stood at the snapshot"),
    HBK_OUTPUT(label_options, "FILE", "where the rows go"),
    {"event", HBK_OPTION_TEXT, offsetof(label_options, event), "COL",
     "when the customer left; empty if they have not", .required = true},
    {"snapshot", HBK_OPTION_TEXT, offsetof(label_options, snapshot), "TIME|COL",
     "when the features were taken", .required = true},
    {"horizon", HBK_OPTION_DURATION, offsetof(label_options, horizon), "90d",
     "the label is 1 if the event comes this soon after the snapshot", .required = true},
    {"start", HBK_OPTION_TEXT, offsetof(label_options, start), "COL",
     "when the customer joined, to leave out those who came after the snapshot"},
    HBK_INTO(label_options, "churn"),
    HBK_ROLES(label_options, "as-of", "as-of"),
    HBK_READING(label_options),
    {0},
};

static hbk_status run(hbk_call *call, const void *values, hbk_error *error) {
    const label_options *options = values;
    hbk_label_request request = {options->event, options->snapshot, options->start,
                                 options->horizon, .into = options->into};
    hbk_source *source;
    hbk_sink *sink;
    HBK_TRY(hbk_read_as_of(&options->roles, &request.as_of, error));
    HBK_TRY(hbk_open_data(call, &options->data, &options->read, &source, error));
    HBK_TRY(hbk_open_rows(call, options->output, &sink, error));
    return hbk_label_rows(&call->job, &request, source, sink, error);
}

const hbk_operation hbk_label_operation = {
    {"label", "make a churn label from dates, a snapshot and a horizon",
     "holdback label customers.csv --event left_on --snapshot 2024-01-01 --horizon 90d "
     "--as-of 2024-06-30",
     HBK_MAKES_ROWS},
    declared,
    sizeof(label_options),
    run,
};
