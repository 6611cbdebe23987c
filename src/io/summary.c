#include "io/summary.h"

#include "io/time.h"
#include "report/cell.h"

#include <math.h>
#include <stdio.h>

enum {
    COMMONEST = 3,
    LONGEST_SHOWN = 40
};

typedef struct summary {
    size_t missing;
    double least, most, mean;
    uint32_t *counts; /* of each level */
} summary;

typedef struct summaries {
    const hbk_table *table;
    summary *each;
} summaries;

static void summarise_values(const hbk_column *column, size_t rows, summary *found) {
    const double share = 1 / (double)rows;
    double least = INFINITY, most = -INFINITY, mean = 0;
    size_t missing = 0;
    for (size_t row = 0; row < rows; row++) {
        const double value = hbk_number_at(column, row);
        least = value < least ? value : least;
        most = value > most ? value : most;
        missing += isnan(value) != 0;
        mean += isnan(value) ? 0 : value * share;
    }
    mean /= (double)(rows - missing) * share;
    *found = (summary){missing, least, most, least == most ? least : mean};
}

static hbk_status summarise_column(void *shared, size_t index, size_t worker, hbk_error *error) {
    const summaries *all = shared;
    const hbk_column *column = &all->table->columns[index];
    const size_t rows = all->table->rows;
    summary *found = &all->each[index];
    (void)worker;
    (void)error;
    if (column->type == HBK_NUMBER || column->type == HBK_TIME) {
        summarise_values(column, rows, found);
        return HBK_OK;
    }
    size_t missing = 0;
    for (size_t row = 0; row < rows; row++) {
        if (column->type == HBK_CATEGORY && column->codes[row] >= 0)
            found->counts[column->codes[row]]++;
        else
            missing += !hbk_text_at(column, row).length;
    }
    found->missing = missing;
    return HBK_OK;
}

static void show(FILE *out, hbk_text text) {
    size_t length = HBK_MIN(text.length, LONGEST_SHOWN);
    while (length && length < text.length && (text.bytes[length] & 0xC0) == 0x80)
        length--;
    fprintf(out, "%.*s%s", (int)length, text.bytes, length < text.length ? "..." : "");
}

static void describe_numbers(const summary *found, hbk_value *entry, FILE *out) {
    hbk_detail(hbk_put_number(entry, "min", found->least));
    hbk_detail(hbk_put_number(entry, "max", found->most));
    hbk_detail(hbk_put_number(entry, "mean", found->mean));
    fputs(hbk_readable(found->least).text, out);
    if (found->least < found->most)
        fprintf(out, " to %s, mean %s", hbk_readable(found->most).text,
                hbk_readable(found->mean).text);
}

static void describe_times(const summary *found, hbk_value *entry, FILE *out) {
    const bool date_only = fmod(found->least, 86400) == 0 && fmod(found->most, 86400) == 0;
    char first[HBK_TIME_SIZE], last[HBK_TIME_SIZE];
    hbk_print_time(found->least, date_only, first);
    hbk_print_time(found->most, date_only, last);
    hbk_detail(hbk_put_text(entry, "min", first));
    hbk_detail(hbk_put_text(entry, "max", last));
    fprintf(out, "%s to %s", first, last);
}

static void describe_levels(const hbk_dictionary *levels, summary *found, hbk_value *entry,
                            FILE *out) {
    hbk_detail(hbk_put_count(entry, "levels", levels->count));
    hbk_value *commonest = hbk_detail(hbk_put_array(entry, "commonest"));
    fprintf(out, "%s level%s", hbk_readable((double)levels->count).text,
            levels->count == 1 ? "" : "s");
    for (size_t rank = 0; rank < HBK_MIN(levels->count, COMMONEST); rank++) {
        size_t best = 0;
        for (size_t code = 1; code < levels->count; code++)
            best = found->counts[code] > found->counts[best] ? code : best;
        const hbk_text level = hbk_dictionary_level(levels, (int32_t)best);
        hbk_value *item = hbk_put_object(commonest, NULL);
        hbk_put_text(item, "level", level.bytes);
        hbk_put_count(item, "rows", found->counts[best]);
        fputs(rank ? ", " : ": ", out);
        show(out, level);
        found->counts[best] = 0;
    }
    fputs(levels->count > COMMONEST ? ", ..." : "", out);
}

static hbk_status describe_column(const hbk_column *column, size_t rows, summary *found,
                                  hbk_value *entry, hbk_error *error) {
    hbk_caption(hbk_put_text(entry, "name", column->name), "column");
    hbk_put_text(entry, "type", hbk_type_name(column->type));
    hbk_put_count(entry, "missing", found->missing);
    char values[256] = "";
    FILE *out = fmemopen(values, sizeof values - 1, "w");
    if (!out)
        return HBK_OUT_OF_MEMORY(error);
    if (found->missing == rows) {
        fputs("none", out);
    } else if (column->type == HBK_CATEGORY) {
        describe_levels(column->levels, found, entry, out);
    } else if (column->type == HBK_TEXT) {
        size_t row = 0;
        while (!hbk_text_at(column, row).length)
            row++;
        fputs("such as ", out);
        show(out, hbk_text_at(column, row));
    } else {
        (column->type == HBK_TIME ? describe_times : describe_numbers)(found, entry, out);
    }
    fclose(out);
    hbk_put_text(entry, "values", values);
    return HBK_OK;
}

hbk_status hbk_summarise_table(const hbk_job *job, const hbk_table *table, hbk_error *error) {
    summaries all = {.table = table};
    HBK_TRY(HBK_NEW(job->arena, all.each, table->column_count, error));
    for (size_t c = 0; c < table->column_count; c++)
        if (table->columns[c].type == HBK_CATEGORY)
            HBK_TRY(
                HBK_NEW(job->arena, all.each[c].counts, table->columns[c].levels->count, error));
    HBK_TRY(hbk_parallel(job->context, NULL, table->column_count, summarise_column, &all, error));

    hbk_summarise(job->result, "A table of %s row%s and %s column%s.",
                  hbk_readable((double)table->rows).text, table->rows == 1 ? "" : "s",
                  hbk_readable((double)table->column_count).text,
                  table->column_count == 1 ? "" : "s");
    hbk_detail(hbk_put_count(&job->result->root, "rows", table->rows));
    hbk_value *columns = hbk_put_array(&job->result->root, "columns");
    for (size_t c = 0; c < table->column_count; c++)
        HBK_TRY(describe_column(&table->columns[c], table->rows, &all.each[c],
                                hbk_put_object(columns, NULL), error));
    return HBK_OK;
}
