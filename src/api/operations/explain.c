#include "explain/explain.h"

#include "api/row_by_row.h"

typedef struct explain_options {
    hbk_row_options rows;
    hbk_explain_options explain;
    hbk_read_options read;
} explain_options;

static const hbk_option declared[] = {
    {"Options", .offset = offsetof(explain_options, rows), .members = hbk_row_options_declared},
    {"Options", .offset = offsetof(explain_options, explain),
     .members = hbk_explain_options_declared},
    HBK_READING(explain_options),
    {0},
};

static hbk_status run(hbk_call *call, const void *values, hbk_error *error) {
    const explain_options *options = values;
    hbk_row_task task;
    HBK_TRY(hbk_open_row_task(call, &options->rows, &options->read, &task, error));
    return hbk_explain_rows(&call->job, &task, &options->explain, error);
}

const hbk_operation hbk_explain_operation = {
    {"explain", "say why each row got its score",
     "holdback explain churn.hbk customers.csv --keep customer_id --top 5\n"
     "holdback explain churn.hbk customers.csv --all --raw -o shap.csv\n"
     "holdback explain churn.hbk customers.csv --method missing",
     HBK_MAKES_ROWS},
    declared,
    sizeof(explain_options),
    run,
};
