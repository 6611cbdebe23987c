#include "api/inputs.h"
#include "api/logs.h"
#include "base/number.h"
#include "decide/reports.h"
#include "workflow/as_of.h"

#include <math.h>

typedef struct outcomes_options {
    const char *log;
    hbk_argument data;
    hbk_roles roles;
    hbk_read_options read;
} outcomes_options;

static const hbk_option declared[] = {
    HBK_LOG(outcomes_options),
    {"data", HBK_OPTION_INPUT, offsetof(outcomes_options, data), "DATA",
     "the outcomes; without it, only the settings for late labels are recorded",
     .positional = true},
    HBK_ROLES(outcomes_options, "id,label,positive,time,maturity,as-of,unlabelled", NULL),
    HBK_READING(outcomes_options),
    {0},
};

static const char *label_of(const hbk_roles *roles) {
    return roles->label ? roles->label : "label";
}

/* The log applies these wherever it is read. New outcomes outdate an earlier --as-of. */
static hbk_status remember(hbk_log *log, const outcomes_options *options, hbk_error *error) {
    const hbk_roles *roles = &options->roles;
    char maturity[HBK_NUMBER_SIZE + 1] = "";
    if (!isnan(roles->maturity)) {
        maturity[hbk_print_number(roles->maturity, maturity)] = 's';
        HBK_TRY(hbk_log_set(log, "maturity", maturity, error));
    }
    if (roles->unlabelled)
        HBK_TRY(hbk_log_set(log, "unlabelled", roles->unlabelled, error));
    if (roles->positive)
        HBK_TRY(hbk_log_set(log, "positive", roles->positive, error));
    if (hbk_argument_given(&options->data))
        HBK_TRY(hbk_log_label_column(log, label_of(roles), error));
    if (roles->as_of || hbk_argument_given(&options->data))
        HBK_TRY(hbk_log_set(log, "as-of", roles->as_of, error));
    return HBK_OK;
}

static hbk_status run(hbk_call *call, const void *given, hbk_error *error) {
    const outcomes_options *options = given;
    const hbk_roles *roles = &options->roles;
    double as_of;
    HBK_TRY(hbk_read_as_of(roles, &as_of, error));
    hbk_log *log;
    HBK_TRY(hbk_open_log(call, options->log, &log, error));
    if (hbk_argument_given(&options->data)) {
        hbk_source *source;
        const hbk_report_columns columns = {.kind = HBK_REPORT_OUTCOME,
                                            .id = roles->id ? roles->id : "id",
                                            .value = label_of(roles),
                                            .time = roles->time,
                                            .missing = options->read.missing};
        HBK_TRY(hbk_open_data(call, &options->data, &options->read, &source, error));
        HBK_TRY(hbk_record_reports(&call->job, log, source, &columns, error));
    }
    HBK_TRY(hbk_log_begin(log, error));
    return hbk_log_end(log, remember(log, options, error), error);
}

const hbk_operation hbk_outcomes_operation = {
    {"outcomes", "record labels that arrived after the decisions",
     "holdback outcomes decisions.db labels.csv --id charge --label fraud\n"
     "holdback outcomes decisions.db disputes.csv --label fraud --maturity 60d --unlabelled 0",
     HBK_MAKES_RESULT},
    declared,
    sizeof(outcomes_options),
    run,
};
