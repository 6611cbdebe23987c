#include "api/inputs.h"
#include "api/logs.h"
#include "decide/reports.h"

typedef struct override_options {
    const char *log;
    hbk_argument data;
    hbk_report_columns columns;
    hbk_read_options read;
} override_options;

#define COLUMN(name) offsetof(override_options, columns.name)

static const hbk_option declared[] = {
    HBK_LOG(override_options),
    HBK_DATA(override_options, "the decisions that were overridden"),
    {"id", HBK_OPTION_TEXT, COLUMN(id), "COL", "the decision's id", .fallback = "id"},
    {"action", HBK_OPTION_TEXT, COLUMN(value), "COL", "what was done in the end: allow or block",
     .fallback = "action"},
    {"note", HBK_OPTION_TEXT, COLUMN(note), "COL", "why, such as the rule's name"},
    {"time", HBK_OPTION_TEXT, COLUMN(time), "COL", "when; the latest override of an id counts"},
    HBK_READING(override_options),
    {0},
};

static hbk_status run(hbk_call *call, const void *given, hbk_error *error) {
    const override_options *options = given;
    hbk_report_columns columns = options->columns;
    columns.kind = HBK_REPORT_OVERRIDE;
    hbk_log *log;
    hbk_source *source;
    HBK_TRY(hbk_open_log(call, options->log, &log, error));
    HBK_TRY(hbk_open_data(call, &options->data, &options->read, &source, error));
    return hbk_record_reports(&call->job, log, source, &columns, error);
}

const hbk_operation hbk_override_operation = {
    {"override", "record that a later rule or a review changed a decision",
     "holdback override decisions.db reviews.csv --id charge --action final --note rule",
     HBK_MAKES_RESULT},
    declared,
    sizeof(override_options),
    run,
};
