#include "sample/sample.h"

#include "api/inputs.h"
#include "api/outputs.h"

typedef struct sample_options {
    hbk_argument data;
    const char *output, *always, *into;
    double share;
    int64_t rows;
    hbk_roles roles;
    hbk_read_options read;
} sample_options;

static const hbk_option declared[] = {
    HBK_DATA(sample_options, "the table"),
    HBK_OUTPUT(sample_options, "FILE", "where the rows go"),
    {"share", HBK_OPTION_NUMBER, offsetof(sample_options, share), "P",
     "keep each row with this chance", .most = 1},
    {"rows", HBK_OPTION_INTEGER, offsetof(sample_options, rows), "N", "or keep this many",
     .least = 1, .most = 1e9},
    {"always", HBK_OPTION_TEXT, offsetof(sample_options, always), "EXPR",
     "also keep every row where this holds, as with a positive --label or a --propensity below 1"},
    HBK_INTO(sample_options, "weight"),
    HBK_ROLES(sample_options, "label,positive,weight,propensity,group", NULL),
    HBK_READING(sample_options),
    {0},
};

static hbk_status run(hbk_call *call, const void *values, hbk_error *error) {
    const sample_options *options = values;
    const hbk_sample_request request = {options->share, options->rows, options->always,
                                        &options->roles, options->into};
    hbk_source *source;
    hbk_sink *sink;
    HBK_TRY(hbk_open_data(call, &options->data, &options->read, &source, error));
    HBK_TRY(hbk_open_rows(call, options->output, &sink, error));
    return hbk_sample_rows(&call->job, &request, source, sink, error);
}

const hbk_operation hbk_sample_operation = {
    {"sample", "keep some rows, with weights by which they stand for all",
     "holdback sample charges.csv --label fraud --share 0.01 -o small.csv\n"
     "holdback sample charges.csv --rows 100000 --group customer -o small.csv",
     HBK_MAKES_ROWS},
    declared,
    sizeof(sample_options),
    run,
};
