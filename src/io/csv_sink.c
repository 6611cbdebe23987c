/* Tasks each print a page of rows. The calling thread writes them, so that a closed pipe signals
 * the program as it would any other. */
#include "io/csv_sink.h"

#include "base/number.h"
#include "io/csv.h"
#include "io/time.h"

#include <math.h>

enum {
    PAGE_CELLS = 1 << 13,
    PAGES_A_THREAD = 8
};

typedef struct page {
    _Alignas(HBK_ALIGNMENT) char *text;
    size_t length, capacity;
    hbk_arena arena;
} page;

typedef struct csv_sink {
    hbk_sink sink;
    hbk_context *context;
    hbk_file *file;
    char separator;
    bool has_header;
    page *pages;
    size_t page_count;
    hbk_arena arena;
} csv_sink;

typedef struct printing {
    const csv_sink *csv;
    const hbk_table *batch;
    size_t first_row, page_rows;
} printing;

/* Writes at most twice the length, and 3 bytes more. */
static char *print_text(char *out, hbk_text text, char separator) {
    bool quoted = false;
    for (size_t i = 0; i < text.length; i++) {
        const char byte = text.bytes[i];
        /* The other usual separators too, lest a reader take one of them for the file's. */
        quoted |= (byte == separator) | (byte == '"') | (byte == '\n') | (byte == '\r') |
                  (byte == '\t') | (byte == ';') | (byte == '|');
    }
    *out = '"';
    out += quoted;
    *out = '\'';
    out += hbk_csv_needs_apostrophe(text);
    if (!quoted)
        return mempcpy(out, text.bytes, text.length);
    for (size_t i = 0; i < text.length; i++) {
        *out++ = text.bytes[i];
        *out = '"';
        out += text.bytes[i] == '"';
    }
    *out++ = '"';
    return out;
}

static bool is_textual(const hbk_column *column) {
    return column->type == HBK_TEXT || column->type == HBK_CATEGORY;
}

static char *print_value(char *out, const hbk_column *column, size_t row) {
    const double number = hbk_number_at(column, row);
    if (isinf(number))
        return stpcpy(out, number < 0 ? "-inf" : "inf");
    if (isnan(number))
        return out;
    if (column->type == HBK_TIME)
        return out + hbk_print_time(number, false, out);
    return out +
           (column->floats ? hbk_print_float((float)number, out) : hbk_print_number(number, out));
}

/* Adds a row of the batch to the page, or its names if `row` is SIZE_MAX. */
static hbk_status print_row(const csv_sink *csv, const hbk_table *batch, size_t row, page *to,
                            hbk_error *error) {
    const size_t start = to->length;
    for (size_t c = 0; c < batch->column_count; c++) {
        const hbk_column *column = &batch->columns[c];
        const hbk_text text = row == SIZE_MAX      ? hbk_text_of(column->name)
                              : is_textual(column) ? hbk_text_at(column, row)
                                                   : (hbk_text){0};
        HBK_TRY(HBK_RESERVE(&to->arena, to->text, to->capacity,
                            to->length + 2 * (text.length + HBK_NUMBER_SIZE), error));
        char *out = to->text + to->length;
        out = text.bytes ? print_text(out, text, csv->separator) : print_value(out, column, row);
        const bool is_last = c + 1 == batch->column_count;
        /* An empty line would not count as a row. */
        if (is_last && out == to->text + start)
            out = stpcpy(out, "\"\"");
        *out++ = is_last ? '\n' : csv->separator;
        to->length = (size_t)(out - to->text);
    }
    return HBK_OK;
}

static hbk_status print_page(void *shared, size_t index, size_t worker, hbk_error *error) {
    const printing *job = shared;
    page *to = &job->csv->pages[index];
    const size_t start = job->first_row + index * job->page_rows;
    (void)worker;
    to->length = 0;
    for (size_t row = start; row < HBK_MIN(start + job->page_rows, job->batch->rows); row++)
        HBK_TRY(print_row(job->csv, job->batch, row, to, error));
    return HBK_OK;
}

static hbk_status write_batch(hbk_sink *sink, const hbk_table *batch, hbk_error *error) {
    csv_sink *csv = (csv_sink *)sink;
    if (!csv->has_header) {
        HBK_TRY(print_row(csv, batch, SIZE_MAX, csv->pages, error));
        HBK_TRY(hbk_file_write(csv->file, csv->pages->text, csv->pages->length, error));
        csv->has_header = true;
    }
    printing job = {csv, batch, .page_rows = PAGE_CELLS / (batch->column_count + 1) + 1};
    for (; job.first_row < batch->rows; job.first_row += csv->page_count * job.page_rows) {
        const size_t pages_left = (batch->rows - job.first_row - 1) / job.page_rows + 1;
        const size_t count = HBK_MIN(pages_left, csv->page_count);
        HBK_TRY(hbk_parallel(csv->context, NULL, count, print_page, &job, error));
        for (size_t i = 0; i < count; i++)
            HBK_TRY(hbk_file_write(csv->file, csv->pages[i].text, csv->pages[i].length, error));
    }
    return HBK_OK;
}

static hbk_status commit(hbk_sink *sink, hbk_error *error) {
    return hbk_file_commit(((csv_sink *)sink)->file, error);
}

static void close_sink(hbk_sink *sink) {
    csv_sink *csv = (csv_sink *)sink;
    for (size_t i = 0; i < csv->page_count; i++)
        hbk_arena_free(&csv->pages[i].arena);
    hbk_arena_free(&csv->arena);
}

hbk_status hbk_csv_sink_open(hbk_context *context, hbk_file *file, hbk_sink **sink,
                             hbk_error *error) {
    hbk_arena arena = {0};
    csv_sink *csv = hbk_arena_zeroed(&arena, 1, sizeof *csv);
    const size_t page_count = hbk_threads(context) * PAGES_A_THREAD;
    page *pages = hbk_arena_zeroed(&arena, page_count, sizeof *pages);
    if (!csv || !pages) {
        hbk_arena_free(&arena);
        return HBK_OUT_OF_MEMORY(error);
    }
    const char *extension = strrchr(file->name, '.');
    *csv = (csv_sink){.sink = {write_batch, commit, close_sink},
                      .context = context,
                      .file = file,
                      .separator = extension && strcmp(extension, ".tsv") == 0 ? '\t' : ',',
                      .pages = pages,
                      .page_count = page_count,
                      .arena = arena};
    *sink = &csv->sink;
    return HBK_OK;
}
