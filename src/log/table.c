#include "log/table.h"

#include "base/buffer.h"
#include "base/number.h"
#include "io/csv.h"
#include "io/json_row.h"
#include "io/time.h"
#include "log/columns.h"
#include "log/records.h"

#include <glob.h>
#include <math.h>
#include <unistd.h>

enum {
    MOST_LOGS = 256
};

/* The first of these columns are those of `hbk_log_column`, as far as the policy. */
static const char SELECT_DECISIONS[] =
    "SELECT id, time, unit, score, shadow_score, intended, action, propensity, draw, reason, model,"
    " shadow, policy, input, features FROM decisions ORDER BY number";

enum {
    INPUT = HBK_LOG_POLICY + 1,
    FEATURES
};

struct hbk_log_table {
    hbk_log *logs[MOST_LOGS];
    size_t count;
    hbk_log_columns columns;

    size_t started;    /* logs whose rows have been begun; `row` is of the last of them */
    sqlite3_stmt *row; /* the next to be written */
    hbk_buffer text, input;
    hbk_text *cells;
    hbk_arena arena;
};

static int expand(const char *pattern, glob_t *paths) {
    return glob(pattern, GLOB_BRACE, NULL, paths);
}

bool hbk_names_logs(const char *pattern) {
    if (access(pattern, F_OK) == 0)
        return hbk_is_log(pattern);
    glob_t paths;
    const bool found = expand(pattern, &paths) == 0 && hbk_is_log(paths.gl_pathv[0]);
    globfree(&paths);
    return found;
}

static void put_cell(hbk_buffer *out, hbk_text cell) {
    if (cell.length) {
        hbk_buffer_put(out, hbk_csv_needs_apostrophe(cell) ? "\"'" : "\"");
        for (const char *quote; (quote = memchr(cell.bytes, '"', cell.length));) {
            const size_t length = (size_t)(quote + 1 - cell.bytes);
            hbk_buffer_add(out, (hbk_text){cell.bytes, length});
            hbk_buffer_put(out, "\"");
            cell = (hbk_text){quote + 1, cell.length - length};
        }
        hbk_buffer_add(out, cell);
        hbk_buffer_put(out, "\"");
    }
    hbk_buffer_put(out, ",");
}

static void end_line(hbk_buffer *out) {
    if (!out->failed)
        out->bytes[out->length - 1] = '\n';
}

static void put_header(hbk_log_table *table) {
    for (size_t c = 0; c < table->columns.own_count; c++)
        put_cell(&table->text, hbk_text_of(table->columns.own[c]));
    for (size_t c = 0; c < table->columns.inputs.count; c++)
        put_cell(&table->text, hbk_dictionary_level(&table->columns.inputs, (int32_t)c));
    end_line(&table->text);
}

/* An outcome may have been sent to another server than the one that decided. */
static hbk_status latest_report(hbk_log_table *table, hbk_text id, hbk_report_kind kind,
                                sqlite3_stmt **latest, hbk_error *error) {
    *latest = NULL;
    for (size_t i = 0; i < table->count; i++) {
        sqlite3_stmt *found;
        HBK_TRY(hbk_log_latest_report(table->logs[i], id, kind, &found, error));
        if (found && (!*latest || hbk_sql_real_at(found, 1) >= hbk_sql_real_at(*latest, 1)))
            *latest = found;
    }
    return HBK_OK;
}

static hbk_status find_inputs(hbk_log_table *table, hbk_error *error) {
    hbk_text *cells = table->cells + table->columns.own_count;
    memset(cells, 0, table->columns.inputs.count * sizeof *cells);
    table->input.length = 0;
    hbk_buffer_add(&table->input, hbk_sql_text_at(table->row, INPUT));
    HBK_TRY(hbk_buffer_check(&table->input, error));
    hbk_json_row json = {.at = table->input.bytes, .end = table->input.bytes + table->input.length};
    for (hbk_text name, value;;) {
        HBK_TRY(hbk_json_row_next(&json, &name, &value, error));
        if (!name.bytes)
            return HBK_OK;
        const int32_t column = hbk_dictionary_find(&table->columns.inputs, name);
        if (column >= 0)
            cells[column] = value;
    }
}

typedef struct printed {
    char text[HBK_TIME_SIZE];
} printed;

static hbk_text print_cell(double number, bool is_time, printed *room) {
    if (!isfinite(number))
        return (hbk_text){0};
    return (hbk_text){room->text, is_time ? hbk_print_time(number, false, room->text)
                                          : hbk_print_number(number, room->text)};
}

/* A row counts as seen only if the policy let it through and nothing blocked it later. One that
 * was let through by an override is no random sample of anything, and to count it would count its
 * kind twice; one that was blocked by an override had no chance, whatever its propensity. */
static void apply_reports(sqlite3_stmt *override, sqlite3_stmt *outcome, hbk_text *cells,
                          printed *room) {
    if (override) {
        cells[HBK_LOG_OVERRIDE] = hbk_sql_text_at(override, 0);
        cells[HBK_LOG_OVERRIDE_NOTE] = hbk_sql_text_at(override, 2);
    }
    const bool allowed = hbk_text_is(cells[HBK_LOG_ACTION], "allow");
    const bool seen = allowed && !hbk_text_is(cells[HBK_LOG_OVERRIDE], "block");
    if (allowed && !seen)
        cells[HBK_LOG_PROPENSITY] = hbk_text_of("0");
    cells[HBK_LOG_OBSERVED] = hbk_text_of(seen ? "1" : "0");
    if (outcome) {
        cells[seen ? HBK_LOG_LABEL : HBK_LOG_UNCOUNTED_LABEL] = hbk_sql_text_at(outcome, 0);
        cells[HBK_LOG_REPORTED] = print_cell(hbk_sql_real_at(outcome, 1), true, room);
    }
}

static hbk_status put_row(hbk_log_table *table, hbk_error *error) {
    hbk_text *cells = table->cells;
    printed room[HBK_LOG_COLUMNS];
    memset(cells, 0, table->columns.own_count * sizeof *cells);
    for (int c = 0; c < INPUT; c++)
        cells[c] = sqlite3_column_type(table->row, c) == SQLITE_FLOAT
                       ? print_cell(hbk_sql_real_at(table->row, c), c == HBK_LOG_TIME, &room[c])
                       : hbk_sql_text_at(table->row, c);
    if (table->columns.own_count > HBK_LOG_FEATURES)
        cells[HBK_LOG_FEATURES] = hbk_sql_text_at(table->row, FEATURES);
    sqlite3_stmt *override, *outcome;
    HBK_TRY(latest_report(table, cells[HBK_LOG_ID], HBK_REPORT_OVERRIDE, &override, error));
    HBK_TRY(latest_report(table, cells[HBK_LOG_ID], HBK_REPORT_OUTCOME, &outcome, error));
    apply_reports(override, outcome, cells, &room[HBK_LOG_REPORTED]);
    HBK_TRY(hbk_error_within(error, find_inputs(table, error),
                             hbk_log_path(table->logs[table->started - 1])));
    for (size_t c = 0; c < table->columns.own_count + table->columns.inputs.count; c++)
        put_cell(&table->text, cells[c]);
    end_line(&table->text);
    return HBK_OK;
}

/* A retry that reached another server is the same decision again. */
static hbk_status put_row_if_new(hbk_log_table *table, hbk_error *error) {
    for (size_t i = 0; i + 1 < table->started; i++) {
        sqlite3_stmt *earlier;
        HBK_TRY(hbk_log_query(table->logs[i], "SELECT 1 FROM decisions WHERE id = ?",
                              HBK_SQL_VALUES(hbk_sql_text(hbk_sql_text_at(table->row, HBK_LOG_ID))),
                              &earlier, error));
        if (earlier)
            return HBK_OK;
    }
    return put_row(table, error);
}

static hbk_status read_text(void *self, char *buffer, size_t size, size_t *count,
                            hbk_error *error) {
    hbk_log_table *table = self;
    hbk_buffer *text = &table->text;
    while (text->length < size && !text->failed) {
        if (table->row) {
            HBK_TRY(put_row_if_new(table, error));
            HBK_TRY(hbk_log_next(table->logs[table->started - 1], &table->row, error));
        } else if (table->started < table->count) {
            HBK_TRY(hbk_log_query(table->logs[table->started++], SELECT_DECISIONS, NULL,
                                  &table->row, error));
        } else {
            break;
        }
    }
    HBK_TRY(hbk_buffer_check(text, error));
    *count = HBK_MIN(size, text->length);
    memcpy(buffer, text->bytes, *count);
    text->length -= *count;
    memmove(text->bytes, text->bytes + *count, text->length);
    return HBK_OK;
}

static void rewind_text(void *self) {
    hbk_log_table *table = self;
    table->started = table->text.length = 0;
    table->row = NULL;
    put_header(table);
}

hbk_text_maker hbk_log_table_text(hbk_log_table *table) {
    rewind_text(table);
    return (hbk_text_maker){table, read_text, rewind_text};
}

const hbk_argument *hbk_log_table_roles(const hbk_log_table *table) {
    return table->columns.roles;
}

static hbk_status open_logs(hbk_log_table *table, const char *const *paths, size_t count,
                            bool with_features, hbk_error *error) {
    if (count > MOST_LOGS)
        return HBK_FAIL(error, HBK_BAD_USAGE, "%d logs can be read together, not %zu", MOST_LOGS,
                        count);
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && !hbk_is_log(paths[i]))
            return HBK_FAIL(error, HBK_BAD_DATA, "%s: this is not a decision log", paths[i]);
        HBK_TRY(hbk_log_open(paths[i], false, &table->logs[table->count++], error));
        HBK_TRY(hbk_log_run(table->logs[i], "BEGIN", NULL, error));
    }
    HBK_TRY(hbk_log_columns_find(table->logs, count, with_features, &table->arena, &table->columns,
                                 error));
    return HBK_NEW(&table->arena, table->cells, HBK_LOG_COLUMNS + table->columns.inputs.count,
                   error);
}

hbk_status hbk_log_table_open(const char *pattern, bool with_features, hbk_log_table **table,
                              hbk_error *error) {
    hbk_arena arena = {0};
    HBK_TRY(HBK_NEW(&arena, *table, 1, error));
    (*table)->arena = arena;
    glob_t paths = {0};
    const bool several = access(pattern, F_OK) != 0 && expand(pattern, &paths) == 0;
    const hbk_status status =
        open_logs(*table, several ? (const char *const *)paths.gl_pathv : &pattern,
                  several ? paths.gl_pathc : 1, with_features, error);
    globfree(&paths);
    if (status != HBK_OK) {
        hbk_log_table_close(*table);
        *table = NULL;
    }
    return status;
}

void hbk_log_table_close(hbk_log_table *table) {
    if (!table)
        return;
    for (size_t i = 0; i < table->count; i++)
        hbk_log_close(table->logs[i]);
    hbk_buffer_free(&table->text);
    hbk_buffer_free(&table->input);
    hbk_arena_free(&table->arena);
}
