#include "explain/explain.h"

#include "api/models.h"
#include "api/outputs.h"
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

/* The background is read as the data are, but `--where` chooses only the rows to explain. */
static hbk_status open_extras(hbk_call *call, const explain_options *options,
                              hbk_explain_extras *extras, hbk_error *error) {
    hbk_read_options read = options->read;
    read.where = NULL;
    if (hbk_argument_given(&options->explain.background))
        HBK_TRY(
            hbk_open_data(call, &options->explain.background, &read, &extras->background, error));
    hbk_options_reset(hbk_read_options_declared, &read);
    if (hbk_argument_given(&options->explain.wording))
        HBK_TRY(hbk_open_data(call, &options->explain.wording, &read, &extras->wording, error));
    return HBK_OK;
}

static hbk_status run(hbk_call *call, const void *values, hbk_error *error) {
    const explain_options *options = values;
    const hbk_model *model;
    hbk_row_task task;
    hbk_explain_extras extras = {options->rows.model.black_box};
    hbk_file *file = NULL;
    HBK_TRY(hbk_open_model_or_box(call, &options->rows.model, &model, error));
    HBK_TRY(hbk_open_row_task(call, &options->rows, &options->read, model, &task, error));
    HBK_TRY(open_extras(call, options, &extras, error));
    if (options->explain.save)
        HBK_TRY(hbk_open_output(call, options->explain.save, &file, error));
    HBK_TRY(hbk_explain_rows(&call->job, &task, &options->explain, &extras, error));
    if (extras.box || (!file && extras.rules.rules == model->rules.rules))
        return HBK_OK;
    hbk_model draft = {0};
    memcpy(&draft, model, offsetof(hbk_model, origin));
    draft.rules = extras.rules;
    draft.wording = extras.words;
    return hbk_deliver_model(call, &draft, file, error);
}

const hbk_operation hbk_explain_operation = {
    {"explain", "say why each row got its score",
     "holdback explain churn.hbk customers.csv --keep customer_id --top 5\n"
     "holdback explain churn.hbk customers.csv --all --raw -o shap.csv\n"
     "holdback explain churn.hbk customers.csv --method sweep --vary tenure\n"
     "holdback explain fraud.hbk charges.csv --method rule -o rules.csv --save explained.hbk\n"
     "holdback explain loans.hbk refused.csv --method change --fixed age",
     HBK_MAKES_ROWS},
    declared,
    sizeof(explain_options),
    run,
};
