#include "api/inputs.h"
#include "api/outputs.h"
#include "table/append.h"
#include "workflow/split_table.h"

#include <math.h>

typedef struct split_arguments {
    hbk_argument data;
    const char *output;
    const char *part_files[HBK_PART_UNUSED];
    bool sides_only;
    hbk_split_options split;
    hbk_roles roles;
    hbk_read_options read;
} split_arguments;

#define FIELD(name) offsetof(split_arguments, name)

static const hbk_option declared[] = {
    HBK_DATA(split_arguments, "the table to split"),
    HBK_OUTPUT(split_arguments, "FILE", "where to write every row, with its part or its fold"),
    {"train", HBK_OPTION_TEXT, FIELD(part_files[HBK_PART_TRAIN]), "FILE",
     "where to write the training rows"},
    {"validation", HBK_OPTION_TEXT, FIELD(part_files[HBK_PART_VALIDATION]), "FILE",
     "where to write the validation rows"},
    {"test", HBK_OPTION_TEXT, FIELD(part_files[HBK_PART_TEST]), "FILE",
     "where to write the test rows"},
    {"sides-only", HBK_OPTION_FLAG, FIELD(sides_only), NULL,
     "write only each row's part, or its side in each fold"},
    {"Splitting", .offset = FIELD(split), .members = hbk_split_options_declared},
    HBK_ROLES(split_arguments, "label,strata,group,draw,time", NULL),
    HBK_READING(split_arguments),
    {0},
};

static hbk_status write_part(hbk_call *call, const hbk_split_table *split, hbk_part part,
                             const char *path, hbk_error *error) {
    hbk_arena *arena = call->job.arena;
    uint32_t *rows;
    size_t count = 0;
    HBK_TRY(HBK_NEW_UNSET(arena, rows, split->rows.rows, error));
    for (uint32_t row = 0; row < split->rows.rows; row++)
        if (split->sides.columns[0].codes[row] == (int32_t)part)
            rows[count++] = row;
    hbk_table taken;
    hbk_sink *sink;
    HBK_TRY(hbk_table_take(&split->rows, rows, count, arena, &taken, error));
    HBK_TRY(hbk_open_rows(call, path, &sink, error));
    return sink->write(sink, &taken, error);
}

/* Without times a row trains in every fold but its own, so `fold` says it all. */
static hbk_status write_all(hbk_call *call, const split_arguments *options,
                            const hbk_split_table *split, hbk_error *error) {
    const size_t added = options->sides_only || options->roles.time ? split->sides.column_count : 1;
    hbk_table table = split->rows;
    if (options->sides_only)
        table.column_count = 0;
    HBK_TRY(hbk_table_append(&table, split->sides.columns, added, call->job.arena, error));
    hbk_sink *sink;
    HBK_TRY(hbk_open_rows(call, options->output, &sink, error));
    return sink ? sink->write(sink, &table, error) : HBK_OK;
}

static hbk_status run(hbk_call *call, const void *values, hbk_error *error) {
    const split_arguments *options = values;
    const char *const *files = options->part_files;
    const bool has_files =
        files[HBK_PART_TRAIN] || files[HBK_PART_VALIDATION] || files[HBK_PART_TEST];
    hbk_split_options settings = options->split;
    if (has_files && settings.folds != HBK_UNSET)
        return HBK_FAIL(error, HBK_BAD_USAGE,
                        "--folds are written as a column, not to --train, --validation or --test");
    if (files[HBK_PART_VALIDATION] && isnan(settings.validation_share))
        settings.validation_share = settings.test_share;

    hbk_source *source;
    hbk_split_table split;
    HBK_TRY(hbk_open_data(call, &options->data, &options->read, &source, error));
    HBK_TRY(hbk_split_source(&call->job, source, &options->roles, &settings,
                             has_files || !options->sides_only, &split, error));
    for (hbk_part part = 0; part < HBK_PART_UNUSED; part++)
        if (files[part])
            HBK_TRY(write_part(call, &split, part, files[part], error));
    return has_files && !options->output ? HBK_OK : write_all(call, options, &split, error);
}

const hbk_operation hbk_split_operation = {
    {"split", "divide rows into training and test, or into folds, so that nothing leaks",
     "holdback split customers.csv --label churn --train train.csv --test test.csv\n"
     "holdback split charges.csv --time created --gap 7d --group card -o parts.csv\n"
     "holdback split visits.csv --group patient --folds 5 -o folds.csv",
     HBK_MAKES_ROWS},
    declared,
    sizeof(split_arguments),
    run,
};
