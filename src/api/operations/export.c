#include "api/inputs.h"
#include "api/logs.h"
#include "api/outputs.h"

typedef struct export_options {
    const char *log, *output;
    bool features;
    hbk_read_options read;
} export_options;

static const hbk_option declared[] = {
    HBK_LOG(export_options),
    HBK_OUTPUT(export_options, "FILE", "write the rows here"),
    {"features", HBK_OPTION_FLAG, offsetof(export_options, features), NULL,
     "add the features as they were scored, as a JSON array"},
    {"Options", .offset = offsetof(export_options, read), .members = hbk_read_options_declared,
     .only = "where"},
    {0},
};

static hbk_status run(hbk_call *call, const void *given, hbk_error *error) {
    const export_options *options = given;
    hbk_read_options read = options->read;
    hbk_source *source;
    hbk_sink *sink;
    hbk_want *wants;
    HBK_TRY(hbk_read_as_log(call, options->log, options->features, &read, error));
    HBK_TRY(hbk_open_data(call, &(hbk_argument){"log", options->log}, &read, &source, error));
    HBK_TRY(hbk_open_rows(call, options->output, &sink, error));
    HBK_TRY(HBK_NEW(call->job.arena, wants, source->column_count, error));
    /* A caller in memory wants numbers as numbers, which takes seeing every row first. */
    const bool typed = !options->output && !call->outputs->rows_descriptor;
    for (size_t c = 0; c < source->column_count; c++)
        wants[c] = (hbk_want){source->names[c], typed && c > 0 ? HBK_ANY : HBK_TEXT};

    hbk_table whole;
    const hbk_table *batch = &whole;
    if (typed) {
        HBK_TRY(hbk_source_read_all(source, wants, source->column_count, &whole, error));
    } else {
        HBK_TRY(hbk_source_select(source, wants, source->column_count, error));
        HBK_TRY(hbk_source_next(source, &batch, error));
    }
    size_t rows = 0;
    while (batch) {
        rows += batch->rows;
        if (sink)
            HBK_TRY(sink->write(sink, batch, error));
        batch = NULL;
        if (!typed)
            HBK_TRY(hbk_source_next(source, &batch, error));
    }
    hbk_put_count(&call->job.result->root, "rows", rows);
    return HBK_OK;
}

const hbk_operation hbk_export_operation = {
    {"export", "write a decision log, with its outcomes, as a table",
     "holdback export decisions.db -o decisions.csv\n"
     "holdback export 'logs/*.db' --where \"reason == 'explored'\"",
     HBK_MAKES_ROWS},
    declared,
    sizeof(export_options),
    run,
};
