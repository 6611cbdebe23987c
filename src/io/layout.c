#include "io/layout.h"

#include "io/infer.h"
#include "io/separator.h"
#include "table/canonical.h"

#include <math.h>

typedef struct reading {
    const hbk_job *job;
    const hbk_read_options *options;
    const hbk_spelling *spelling;
    hbk_layout *layout;
    hbk_chunker *chunker;
    hbk_chunk first; /* the first row alone */
    int64_t first_line, lines_to_skip;
} reading;

static bool starts_with(const hbk_chunk *chunk, size_t offset, const char *prefix) {
    return strncmp(chunk->text + offset, prefix, strlen(prefix)) == 0;
}

/* Uses a byte-order mark, or at least claims to, so that no more is loaded. */
static hbk_status split_mark(void *user, hbk_chunk *chunk, hbk_error *error) {
    (void)user;
    chunk->used = strlen("\xEF\xBB\xBF");
    if (starts_with(chunk, 0, "PK\x03\x04"))
        return HBK_FAIL(error, HBK_BAD_DATA, "%s is a zip archive or a workbook; save it as CSV",
                        chunk->origin);
    if (starts_with(chunk, 0, "PAR1\x15"))
        return HBK_FAIL(error, HBK_BAD_DATA,
                        "%s is Parquet, which is read only from an uncompressed file on disk",
                        chunk->origin);
    return HBK_OK;
}

static hbk_status split_skipped(void *user, hbk_chunk *chunk, hbk_error *error) {
    reading *read = user;
    (void)error;
    for (size_t at = 0; at < chunk->length && read->lines_to_skip; at++) {
        if (chunk->text[at] == '\n' || (chunk->text[at] == '\r' && chunk->text[at + 1] != '\n')) {
            chunk->used = at + 1;
            chunk->next_line++;
            read->lines_to_skip--;
        }
    }
    return HBK_OK;
}

static hbk_status skip_lines(reading *read, int64_t count, hbk_error *error) {
    for (read->lines_to_skip = count; read->lines_to_skip && !hbk_chunker_ended(read->chunker);) {
        HBK_TRY(hbk_chunker_load(read->chunker, &read->first, HBK_CHUNK_SIZE, split_skipped, read,
                                 error));
        HBK_TRY(hbk_chunker_advance(read->chunker, &read->first, true, error));
    }
    return HBK_OK;
}

static hbk_status look_ahead(reading *read, hbk_error *error) {
    HBK_TRY(hbk_chunker_load(read->chunker, &read->first, HBK_CHUNK_SIZE, split_mark, NULL, error));
    return hbk_chunker_advance(read->chunker, &read->first,
                               starts_with(&read->first, 0, "\xEF\xBB\xBF"), error);
}

/* Passes what comes before the table, and sets the format as far as that tells it. */
static hbk_status pass_preamble(reading *read, hbk_error *error) {
    hbk_layout *layout = read->layout;
    const hbk_chunk *chunk = &read->first;
    HBK_TRY(look_ahead(read, error));
    HBK_TRY(skip_lines(read, read->options->skip, error));
    HBK_TRY(look_ahead(read, error));
    char *separator = &layout->csv.separator;
    if (read->options->separator)
        HBK_TRY(hbk_parse_separator(read->options->separator, separator, error));
    const size_t quote = chunk->text[0] == '"';
    if (starts_with(chunk, quote, "sep=") && strchr("\r\n", chunk->text[5 + 2 * quote])) {
        *separator = *separator ? *separator : chunk->text[4 + quote];
        return skip_lines(read, 1, error);
    }
    const hbk_text start = hbk_trim((hbk_text){chunk->text, chunk->length});
    if (*separator || start.length < 2)
        return HBK_OK;
    const char second = hbk_trim((hbk_text){start.bytes + 1, start.length - 1}).bytes[0];
    layout->is_json = start.bytes[0] == '{' && (second == '"' || second == '}');
    if (start.bytes[0] == '[' && second == '{')
        return HBK_FAIL(error, HBK_BAD_DATA,
                        "%s is a JSON array; write one object a line, as `jq -c '.[]'` does",
                        chunk->origin);
    return HBK_OK;
}

/* Uses the first row, once the second is loaded too, and sets the width from both. */
static hbk_status split_first_row(void *user, hbk_chunk *chunk, hbk_error *error) {
    reading *read = user;
    hbk_csv csv = read->layout->csv;
    if (!csv.separator)
        HBK_TRY(hbk_find_separator(chunk, &csv.separator, error));
    hbk_csv_cursor cursor = {0, chunk->first_line};
    hbk_csv_row first, second = {0};
    HBK_TRY(hbk_csv_next_row(&csv, chunk, &cursor, 0, &first, error));
    const hbk_csv_cursor after_first = cursor;
    if (first.count)
        HBK_TRY(hbk_csv_next_row(&csv, chunk, &cursor, first.count, &second, error));
    if (!second.count && !chunk->is_last)
        return HBK_OK;
    csv.width =
        csv.has_header ? HBK_MAX(first.filled, HBK_MIN(second.filled, first.count)) : first.count;
    csv.padded = HBK_MAX(first.count, second.filled <= csv.width ? second.count : 0);
    csv.is_made = read->options->producer != NULL;
    read->layout->csv = csv;
    read->first_line = first.line;
    chunk->rows = first.count > 0;
    chunk->stride = first.count;
    chunk->used = after_first.offset;
    chunk->next_line = after_first.line;
    return HBK_OK;
}

static hbk_status name_columns(reading *read, hbk_error *error) {
    hbk_layout *layout = read->layout;
    const size_t width = layout->csv.width;
    HBK_TRY(HBK_NEW(&layout->arena, layout->names, width, error));
    size_t unnamed = 0;
    for (size_t c = 0; c < width; c++) {
        const hbk_text name = hbk_trim(hbk_chunk_cell(&read->first, c));
        unnamed += !name.length;
        layout->names[c] = layout->csv.has_header && name.length
                               ? hbk_arena_text(&layout->arena, name.bytes, name.length)
                               : hbk_arena_format(&layout->arena, "c%zu", c + 1);
        if (!layout->names[c])
            return HBK_OUT_OF_MEMORY(error);
    }
    layout->column_count = width;
    if (layout->csv.has_header && !read->options->header && unnamed > 1 && unnamed * 2 >= width)
        return HBK_FAIL_ON_LINE(error, &read->first, read->first_line,
                                "%zu of the %zu columns have no name; if this line is a title, add "
                                "--skip %lld; if it is a row, --no-header",
                                unnamed, width, (long long)read->first_line);
    return HBK_OK;
}

static size_t count_equal(const hbk_cells *cells, hbk_text wanted) {
    size_t count = 0;
    for (size_t i = 0; i < cells->count; i++)
        count += hbk_same_text(hbk_trim(hbk_cells_at(cells, i)), wanted);
    return count;
}

/* A header has a word above some column of numbers or times, or else counts upward, as pandas'
 * default names and years do. */
static hbk_status check_header(const reading *read, hbk_error *error) {
    const hbk_layout *layout = read->layout;
    size_t values = 0, counting = 0;
    double previous = NAN;
    for (size_t c = 0; c < layout->csv.width; c++) {
        const hbk_cells cells = hbk_chunk_column(&layout->sample, c);
        const hbk_text name = hbk_chunk_cell(&read->first, c);
        double value;
        if (hbk_guess_type(read->spelling, &cells) == HBK_CATEGORY)
            continue;
        if (!hbk_cell_time(read->spelling, name, &value))
            return HBK_OK;
        values += !isnan(value);
        counting += value == previous + 1;
        previous = value;
    }
    if (values && (values < 2 || counting + 1 < values))
        return HBK_FAIL_ON_LINE(error, &read->first, read->first_line,
                                "this looks like a row, not like the columns' names; add "
                                "--no-header, or --header if it does name them");
    for (size_t c = 0; !values && c < layout->csv.width; c++) {
        const hbk_cells cells = hbk_chunk_column(&layout->sample, c);
        if (count_equal(&cells, hbk_text_of(layout->names[c])) > 1) {
            hbk_finding(read->job->result, "header", HBK_WARNING, layout->names[c],
                        "the name '%s' is also a value in its column; if the first line of %s is a "
                        "row, add --no-header",
                        layout->names[c], read->first.origin);
            break;
        }
    }
    return HBK_OK;
}

/* pandas and R write row numbers under no name. As a feature they would leak the rows' order. */
static void hide_row_numbers(const reading *read) {
    hbk_layout *layout = read->layout;
    if (hbk_trim(hbk_chunk_cell(&read->first, 0)).length || layout->column_count == 1)
        return;
    hbk_cells cells = hbk_chunk_column(&layout->sample, 0);
    cells.count = HBK_MIN(cells.count, 100);
    for (size_t i = 0; i < cells.count; i++) {
        const hbk_text cell = hbk_trim(hbk_cells_at(&cells, i));
        double number;
        if (!hbk_cell_number(NULL, cell, &number) || number != floor(number) ||
            hbk_cell_is_code(cell) || count_equal(&cells, cell) > 1)
            return;
    }
    layout->hidden = 1;
    layout->names++;
    layout->column_count--;
    hbk_finding(read->job->result, "row_numbers", HBK_NOTE, NULL,
                "the first column of %s has no name and holds row numbers, so it is left out",
                read->first.origin);
}

static hbk_status read_csv_header(reading *read, hbk_error *error) {
    hbk_csv *csv = &read->layout->csv;
    csv->isa = hbk_context_isa(read->job->context);
    csv->has_header = !read->options->no_header;
    HBK_TRY(hbk_chunker_load(read->chunker, &read->first, HBK_CHUNK_SIZE, split_first_row, read,
                             error));
    HBK_TRY(hbk_chunk_check_encoding(&read->first, error));
    HBK_TRY(hbk_chunker_advance(read->chunker, &read->first, csv->has_header, error));
    if (csv->width > HBK_MOST_COLUMNS)
        return HBK_FAIL_ON_LINE(error, &read->first, read->first_line,
                                "there are more than %d columns, the limit", HBK_MOST_COLUMNS);
    hbk_csv_unescape(&read->first);
    return name_columns(read, error);
}

static hbk_status read_json_names(hbk_layout *layout, hbk_chunker *chunker, hbk_error *error) {
    HBK_TRY(
        hbk_json_lines_find_keys(&layout->json, chunker, HBK_MOST_COLUMNS, &layout->arena, error));
    layout->column_count = layout->json.keys.count;
    HBK_TRY(HBK_NEW(&layout->arena, layout->names, layout->column_count, error));
    for (size_t c = 0; c < layout->column_count; c++)
        layout->names[c] = hbk_dictionary_level(&layout->json.keys, (int32_t)c).bytes;
    return HBK_OK;
}

static hbk_status read_layout(reading *read, hbk_error *error) {
    hbk_layout *layout = read->layout;
    hbk_chunker *chunker = read->chunker;
    if (read->options->header && read->options->no_header)
        return HBK_FAIL(error, HBK_BAD_USAGE, "--header and --no-header contradict each other");
    HBK_TRY(pass_preamble(read, error));
    HBK_TRY(layout->is_json ? read_json_names(layout, chunker, error)
                            : read_csv_header(read, error));
    if (!layout->column_count)
        return HBK_FAIL(error, HBK_BAD_DATA, "%s is empty%s", chunker->origin,
                        read->options->skip ? " after the lines that --skip passes" : "");
    layout->first_row = chunker->place;
    HBK_TRY(hbk_layout_load(layout, chunker, &layout->sample, error));
    HBK_TRY(hbk_chunker_advance(chunker, &layout->sample, false, error));
    HBK_TRY(hbk_layout_decode(layout, &layout->sample, error));
    if (layout->is_json || !layout->csv.has_header)
        return HBK_OK;
    if (!read->options->header)
        HBK_TRY(check_header(read, error));
    hide_row_numbers(read);
    return HBK_OK;
}

hbk_status hbk_layout_read(const hbk_job *job, hbk_chunker *chunker,
                           const hbk_read_options *options, const hbk_spelling *spelling,
                           hbk_layout *layout, hbk_error *error) {
    reading read = {job, options, spelling, layout, chunker};
    const hbk_status status = read_layout(&read, error);
    hbk_arena_free(&read.first.arena);
    return status;
}

void hbk_layout_free(hbk_layout *layout) {
    hbk_arena_free(&layout->sample.arena);
    hbk_arena_free(&layout->arena);
}

hbk_status hbk_layout_load(hbk_layout *layout, hbk_chunker *chunker, hbk_chunk *chunk,
                           hbk_error *error) {
    /* A wide table's chunk still has enough rows for a vector. */
    const size_t size = HBK_MIN(layout->column_count * 256, HBK_LONGEST_ROW / 4);
    return hbk_chunker_load(chunker, chunk, HBK_MAX(size, HBK_CHUNK_SIZE),
                            layout->is_json ? hbk_json_lines_split : hbk_csv_split,
                            layout->is_json ? (void *)&layout->json : &layout->csv, error);
}

hbk_status hbk_layout_decode(const hbk_layout *layout, hbk_chunk *chunk, hbk_error *error) {
    HBK_TRY(hbk_chunk_check_encoding(chunk, error));
    if (layout->is_json)
        return hbk_json_lines_decode(&layout->json, chunk, error);
    hbk_csv_unescape(chunk);
    return HBK_OK;
}
