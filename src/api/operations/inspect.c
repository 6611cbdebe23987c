#include "api/inputs.h"
#include "api/models.h"
#include "io/summary.h"

typedef struct inspect_options {
    hbk_argument data;
    hbk_read_options read;
} inspect_options;

static const hbk_option declared[] = {
    {"data", HBK_OPTION_INPUT, offsetof(inspect_options, data), "FILE", "a table or a model",
     .positional = true, .required = true},
    HBK_READING(inspect_options),
    {0},
};

static hbk_status inspect_table(hbk_call *call, const inspect_options *options, hbk_error *error) {
    hbk_source *source;
    hbk_want *wants;
    HBK_TRY(hbk_open_data(call, &options->data, &options->read, &source, error));
    HBK_TRY(HBK_NEW(call->job.arena, wants, source->column_count, error));
    for (size_t c = 0; c < source->column_count; c++)
        wants[c] = (hbk_want){.name = source->names[c], .type = HBK_ANY, .floats_allowed = true};
    hbk_table table;
    HBK_TRY(hbk_source_read_all(source, wants, source->column_count, &table, error));
    return hbk_summarise_table(&call->job, &table, error);
}

static hbk_status run(hbk_call *call, const void *given, hbk_error *error) {
    const inspect_options *options = given;
    if (!hbk_is_model(&options->data))
        return inspect_table(call, options, error);
    const hbk_model *model;
    HBK_TRY(hbk_open_model(call, &options->data, &model, error));
    return hbk_model_describe(model, call->job.result, error);
}

const hbk_operation hbk_inspect_operation = {
    {"inspect", "show how a table's columns are read, or what a model holds",
     "holdback inspect customers.csv\n"
     "holdback inspect export.txt --separator ';' --decimal ',' --type zip=category\n"
     "holdback inspect churn.model",
     HBK_MAKES_RESULT},
    declared,
    sizeof(inspect_options),
    run,
};
