#include "io/csv.h"

#include "io/cell.h"
#include "io/csv_scan.h"
#include "table/canonical.h"

#include <stdio.h>

static bool is_padding(const hbk_csv *csv, char byte) {
    return byte == ' ' || (byte == '\t' && csv->separator != '\t');
}

static bool ends_cell(const hbk_csv *csv, char byte) {
    return byte == csv->separator || byte == '\n' || byte == '\r' ||
           (byte == '\t' && csv->separator == ' ');
}

static const char *skip_padding(const hbk_csv *csv, const char *at) {
    while (is_padding(csv, *at))
        at++;
    return at;
}

static int64_t count_line_feeds(const char *start, const char *end) {
    int64_t count = 0;
    for (; start < end; start++)
        count += *start == '\n';
    return count;
}

/* The first quote that is not doubled, or NULL. */
static const char *next_single_quote(const char *at, const char *end) {
    while (at < end && (at = memchr(at, '"', (size_t)(end - at))) && at[1] == '"')
        at += 2;
    return at && at < end ? at : NULL;
}

/* Finds the cell at `*at`, and leaves `*at` on what ends it; or sets it to NULL if the chunk ends
 * first. Line feeds follow the text, so no loop here runs off it. */
static hbk_status scan_cell(const hbk_csv *csv, hbk_chunk *chunk, const char **at, int64_t *line,
                            hbk_text *cell, hbk_error *error) {
    const char *end = chunk->text + chunk->length, *opener = skip_padding(csv, *at);
    const char *closer = *opener == '"' ? next_single_quote(opener + 1, end) : NULL;
    const char *stop = closer && csv->separator != ' ' ? skip_padding(csv, closer + 1)
                       : closer                        ? closer + 1
                                                       : NULL;
    if (closer && ends_cell(csv, *stop)) {
        *cell = (hbk_text){opener + 1, (size_t)(closer - opener - 1)};
        *line += count_line_feeds(opener, closer);
        chunk->has_escapes = true;
    } else {
        const bool is_open = *opener == '"' && !closer;
        if (is_open && chunk->lacked_line_feed && count_line_feeds(opener, end) == 1)
            return HBK_FAIL_ON_LINE(error, chunk, *line, "the file ends inside quotes");
        stop = is_open && !chunk->is_last && chunk->length <= HBK_LONGEST_ROW ? end : *at;
        while (stop < end && !ends_cell(csv, *stop))
            stop++;
        *cell = (hbk_text){*at, (size_t)(stop - *at)};
    }
    *at = stop < end ? stop : NULL;
    return HBK_OK;
}

static hbk_status scan_row(const hbk_csv *csv, hbk_chunk *chunk, hbk_csv_cursor *cursor,
                           size_t first_cell, hbk_csv_row *row, hbk_error *error) {
    *row = (hbk_csv_row){.line = cursor->line};
    const char *at = chunk->text + cursor->offset;
    const bool spaced = csv->separator == ' ';
    int64_t line = cursor->line;
    for (size_t count = 1;; count++, at += !spaced) {
        hbk_text cell;
        at = spaced ? skip_padding(csv, at) : at;
        HBK_TRY(scan_cell(csv, chunk, &at, &line, &cell, error));
        if (!at)
            return HBK_OK;
        const size_t index = first_cell + count - 1;
        if (index >= HBK_MIN(chunk->starts_capacity, chunk->ends_capacity))
            HBK_TRY(hbk_chunk_reserve(chunk, index + 1, 0, error));
        chunk->starts[index] = (uint32_t)(cell.bytes - chunk->text);
        chunk->ends[index] = chunk->starts[index] + (uint32_t)cell.length;
        /* In a table of one column, "" is how a missing value is told from a blank line. */
        if (hbk_trim(cell).length || (csv->width == 1 && cell.bytes[-1] == '"'))
            row->filled = count;
        at = spaced ? skip_padding(csv, at) : at;
        if (*at == '\n' || *at == '\r') {
            at += at[0] == '\r' && at[1] == '\n' ? 2 : 1;
            *cursor = (hbk_csv_cursor){(size_t)(at - chunk->text), line + 1};
            row->count = count;
            return HBK_OK;
        }
    }
}

hbk_status hbk_csv_next_row(const hbk_csv *csv, hbk_chunk *chunk, hbk_csv_cursor *cursor,
                            size_t first_cell, hbk_csv_row *row, hbk_error *error) {
    do {
        hbk_csv_cursor next = *cursor;
        HBK_TRY(scan_row(csv, chunk, &next, first_cell, row, error));
        *cursor = row->count ? next : *cursor;
    } while (row->count && !row->filled);
    return HBK_OK;
}

static hbk_status fail_ragged(const hbk_csv *csv, const hbk_chunk *chunk, const hbk_csv_row *row,
                              hbk_error *error) {
    enum {
        TITLE_LINES = 10
    };
    char hint[64] = "";
    if (row->line <= TITLE_LINES && row->count >= (chunk->rows ? 2 * csv->width : csv->width + 1))
        snprintf(hint, sizeof hint, "; if the table starts here, add --skip %d",
                 (int)row->line - 1);
    return HBK_FAIL_ON_LINE(error, chunk, row->line, "the row has %zu cell%s, but the %s has %zu%s",
                            row->count, row->count == 1 ? "" : "s",
                            csv->has_header ? "header" : "first row", csv->width, hint);
}

static hbk_status split_slowly(const hbk_csv *csv, hbk_chunk *chunk, hbk_error *error) {
    hbk_csv_cursor cursor = {0, chunk->first_line};
    chunk->stride = csv->width;
    for (chunk->rows = 0;; chunk->rows++) {
        hbk_csv_row row;
        HBK_TRY(hbk_csv_next_row(csv, chunk, &cursor, chunk->rows * csv->width, &row, error));
        if (!row.count)
            break;
        if (row.count < csv->width || row.count > csv->padded || row.filled > csv->width)
            return fail_ragged(csv, chunk, &row, error);
        HBK_TRY(hbk_chunk_reserve(chunk, 0, chunk->rows + 1, error));
        chunk->lines[chunk->rows] = row.line;
    }
    chunk->used = cursor.offset;
    chunk->next_line = cursor.line;
    return HBK_OK;
}

static bool is_blank(const hbk_chunk *chunk, size_t first_cell, size_t count) {
    for (size_t i = first_cell; i < first_cell + count; i++) {
        const hbk_text cell = hbk_chunk_cell(chunk, i);
        if (cell.length && ((signed char)cell.bytes[0] > ' ' || hbk_trim(cell).length))
            return false;
    }
    return true;
}

/* Takes the scan's lines as rows, unless one is blank, ragged or has spaces before a quote. */
static bool accept_scan(const hbk_csv *csv, hbk_chunk *chunk, const hbk_csv_scan *scan) {
    const size_t stride = csv->padded, rows = scan->lines;
    const uint32_t *line_ends = chunk->line_ends;
    if (scan->irregular || !rows || scan->cells < rows * stride ||
        (chunk->is_last && line_ends[rows - 1] + 1 != chunk->length))
        return false;
    int64_t line = chunk->first_line;
    for (size_t row = 0, first = 0; row < rows; row++, first += stride) {
        if (chunk->ends[first + stride - 1] > line_ends[row] ||
            chunk->starts[first + stride] <= line_ends[row] || is_blank(chunk, first, csv->width) ||
            !is_blank(chunk, first + csv->width, stride - csv->width))
            return false;
        chunk->lines[row] = line++;
        if (scan->has_breaks_in_quotes)
            line +=
                count_line_feeds(chunk->text + chunk->starts[first], chunk->text + line_ends[row]);
    }
    chunk->rows = rows;
    chunk->stride = stride;
    chunk->used = line_ends[rows - 1] + 1;
    chunk->next_line = line;
    chunk->has_escapes = scan->has_escapes;
    return true;
}

static bool is_total(hbk_text cell) {
    static const char *const words[] = {"total", "totals", "grand total", "sum", "subtotal"};
    cell = hbk_trim(cell);
    cell.length -= cell.length && cell.bytes[cell.length - 1] == ':';
    for (size_t i = 0; i < HBK_COUNT(words); i++)
        if (hbk_text_is_any_case(cell, words[i]))
            return true;
    return false;
}

static hbk_status refuse_totals(const hbk_csv *csv, const hbk_chunk *chunk, hbk_error *error) {
    const size_t last = chunk->rows - 1;
    size_t column = 0;
    while (column + 1 < csv->width && is_blank(chunk, last * chunk->stride + column, 1))
        column++;
    const hbk_cells cells = hbk_chunk_column(chunk, column);
    for (size_t row = 0; row <= last; row++)
        if (is_total(hbk_cells_at(&cells, row)) != (row == last))
            return HBK_OK;
    return HBK_FAIL_ON_LINE(error, chunk, chunk->lines[last],
                            "the last row is a row of totals; remove it");
}

hbk_status hbk_csv_split(void *user, hbk_chunk *chunk, hbk_error *error) {
    const hbk_csv *csv = user;
    bool is_split = false;
    /* The scan needs 12 bytes of room for each of the text's, too much for one grown past a row. */
    if (csv->separator != ' ' && chunk->length <= HBK_LONGEST_ROW / 4) {
        const size_t room = chunk->length + 32;
        HBK_TRY(hbk_chunk_reserve(chunk, room, 0, error));
        HBK_TRY(
            HBK_RESERVE(&chunk->arena, chunk->line_ends, chunk->line_ends_capacity, room, error));
        const hbk_csv_scan scan = HBK_CHOOSE(csv->isa, hbk_scan_csv)(chunk, csv->separator);
        HBK_TRY(hbk_chunk_reserve(chunk, 0, scan.lines, error));
        is_split = accept_scan(csv, chunk, &scan);
    }
    if (!is_split)
        HBK_TRY(split_slowly(csv, chunk, error));
    return chunk->is_last && chunk->rows && !csv->is_made ? refuse_totals(csv, chunk, error)
                                                          : HBK_OK;
}

bool hbk_csv_needs_apostrophe(hbk_text cell) {
    while (cell.length && cell.bytes[0] == '\'')
        cell = (hbk_text){cell.bytes + 1, cell.length - 1};
    if (cell.length < 2)
        return false;
    const char first = cell.bytes[0];
    if (first != '+' && first != '-')
        return first == '=' || first == '@' || first == '\t' || first == '\r';
    double number;
    return !hbk_cell_number(NULL, cell, &number) && !hbk_cell_needs_decimal(cell);
}

static uint32_t halve_quotes(char *text, uint32_t start, uint32_t end) {
    const char *quote = memchr(text + start, '"', end - start);
    uint32_t kept = quote ? (uint32_t)(quote - text) : end;
    for (uint32_t at = kept; at < end; at++) {
        text[kept++] = text[at];
        at += text[at] == '"';
    }
    return kept;
}

void hbk_csv_unescape(hbk_chunk *chunk) {
    if (!chunk->has_escapes && !memchr(chunk->text, '\'', chunk->used))
        return;
    for (size_t i = 0; i < chunk->rows * chunk->stride; i++) {
        const char *first = chunk->text + chunk->starts[i];
        if (chunk->has_escapes && first[-1] == '"')
            chunk->ends[i] = halve_quotes(chunk->text, chunk->starts[i], chunk->ends[i]);
        if (*first == '\'' && hbk_csv_needs_apostrophe(hbk_chunk_cell(chunk, i)))
            chunk->starts[i]++;
    }
}
