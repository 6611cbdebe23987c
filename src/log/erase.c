#include "log/erase.h"

#include "base/buffer.h"
#include "io/json_row.h"
#include "log/records.h"
#include "table/canonical.h"

#include <math.h>

enum {
    ROWS_A_STEP = 1000
};

typedef struct match {
    const char *column;
    hbk_text value;
    hbk_token pseudonym;
    bool is_unit; /* which is logged as a hash even where its column is omitted */
    hbk_level_buffer room;
} match;

typedef struct search {
    const hbk_erasure *erasure;
    match *matches;
    hbk_buffer input;
    int64_t *doomed;
    size_t count, capacity;
} search;

static hbk_status read_match(hbk_log *log, const char *text, const hbk_secret *secret,
                             hbk_arena *arena, match *made, hbk_error *error) {
    const char *equals = strchr(text, '='), *unit;
    if (!equals || !equals[1])
        return HBK_FAIL(error, HBK_BAD_USAGE, "match: '%s' is not COL=VALUE", text);
    if (!(made->column = hbk_arena_text(arena, text, (size_t)(equals - text))))
        return HBK_OUT_OF_MEMORY(error);
    made->value = hbk_canonical(hbk_text_of(equals + 1), &made->room);
    made->pseudonym = hbk_pseudonym(secret, made->value);
    HBK_TRY(hbk_log_setting(log, "unit column", arena, &unit, error));
    made->is_unit = unit && strcmp(unit, made->column) == 0;
    sqlite3_stmt *known;
    HBK_TRY(hbk_log_query(log, "SELECT 1 FROM columns WHERE name = ?",
                          HBK_SQL_VALUES(hbk_sql_string(made->column)), &known, error));
    return known || made->is_unit ? HBK_OK
                                  : HBK_FAIL(error, HBK_BAD_DATA, "%s: there is no column '%s'",
                                             hbk_log_path(log), made->column);
}

static hbk_status read_matches(hbk_log *log, hbk_arena *arena, search *hunt, hbk_error *error) {
    const hbk_list *texts = &hunt->erasure->matches;
    hbk_secret secret;
    HBK_TRY(HBK_NEW(arena, hunt->matches, texts->count, error));
    if (texts->count)
        HBK_TRY(hbk_log_secret(log, hunt->erasure->secret, &secret, error));
    for (size_t i = 0; i < texts->count; i++)
        HBK_TRY(read_match(log, texts->items[i], &secret, arena, &hunt->matches[i], error));
    return HBK_OK;
}

static bool has_value(const match *wanted, hbk_text cell) {
    hbk_level_buffer room;
    cell = hbk_canonical(cell, &room);
    return hbk_text_is(cell, wanted->pseudonym.text) ||
           (cell.length == wanted->value.length &&
            memcmp(cell.bytes, wanted->value.bytes, cell.length) == 0);
}

static hbk_status is_matched(search *hunt, hbk_text unit, hbk_text input, bool *matched,
                             hbk_error *error) {
    const match *end = hunt->matches + hunt->erasure->matches.count;
    for (const match *wanted = hunt->matches; wanted < end; wanted++)
        *matched |= wanted->is_unit && hbk_text_is(unit, wanted->pseudonym.text);
    hunt->input.length = 0;
    hbk_buffer_add(&hunt->input, input);
    HBK_TRY(hbk_buffer_check(&hunt->input, error));
    hbk_json_row json = {.at = hunt->input.bytes, .end = hunt->input.bytes + hunt->input.length};
    for (hbk_text name, value;;) {
        HBK_TRY(hbk_json_row_next(&json, &name, &value, error));
        if (!name.bytes)
            return HBK_OK;
        for (const match *wanted = hunt->matches; wanted < end; wanted++)
            *matched |= hbk_text_is(name, wanted->column) && has_value(wanted, value);
    }
}

static hbk_status find_doomed(const hbk_job *job, hbk_log *log, search *hunt, hbk_error *error) {
    sqlite3_stmt *row;
    HBK_TRY(
        hbk_log_query(log, "SELECT number, time, unit, input FROM decisions", NULL, &row, error));
    for (size_t seen = 0; row; seen++) {
        bool doomed = hbk_sql_real_at(row, 1) < hunt->erasure->before;
        if (hunt->erasure->matches.count)
            HBK_TRY(
                is_matched(hunt, hbk_sql_text_at(row, 2), hbk_sql_text_at(row, 3), &doomed, error));
        HBK_TRY(HBK_RESERVE(job->arena, hunt->doomed, hunt->capacity, hunt->count + 1, error));
        hunt->doomed[hunt->count] = sqlite3_column_int64(row, 0);
        hunt->count += doomed;
        if (seen % ROWS_A_STEP == 0)
            HBK_TRY(hbk_progress(job->context, "searching", -1, error));
        HBK_TRY(hbk_log_next(log, &row, error));
    }
    return HBK_OK;
}

static hbk_status delete_decisions(hbk_log *log, const int64_t *numbers, size_t count,
                                   hbk_error *error) {
    for (size_t i = 0; i < count; i++) {
        const hbk_sql_value number = hbk_sql_integer(numbers[i]);
        HBK_TRY(hbk_log_run(
            log, "DELETE FROM reports WHERE id = (SELECT id FROM decisions WHERE number = ?)",
            &number, error));
        HBK_TRY(hbk_log_run(log, "DELETE FROM decisions WHERE number = ?", &number, error));
    }
    return HBK_OK;
}

/* Old reports that no decision claims, and the accounts of old draws. */
static hbk_status delete_leftovers(hbk_log *log, double before, hbk_error *error) {
    const hbk_sql_value time = hbk_sql_real(before);
    HBK_TRY(hbk_log_run(
        log, "DELETE FROM reports WHERE time < ? AND id NOT IN (SELECT id FROM decisions)", &time,
        error));
    return hbk_log_run(log, "DELETE FROM spent WHERE time < ? - 86400", &time, error);
}

static hbk_status erase(const hbk_job *job, hbk_log *log, search *hunt, hbk_error *error) {
    HBK_TRY(read_matches(log, job->arena, hunt, error));
    HBK_TRY(find_doomed(job, log, hunt, error));
    for (size_t done = 0; done < hunt->count; done += ROWS_A_STEP) {
        HBK_TRY(hbk_progress(job->context, "erasing", (double)done / (double)hunt->count, error));
        HBK_TRY(hbk_log_begin(log, error));
        const size_t count = HBK_MIN(ROWS_A_STEP, hunt->count - done);
        HBK_TRY(hbk_log_end(log, delete_decisions(log, hunt->doomed + done, count, error), error));
        hbk_log_give_way();
    }
    if (!isnan(hunt->erasure->before)) {
        HBK_TRY(hbk_log_begin(log, error));
        HBK_TRY(hbk_log_end(log, delete_leftovers(log, hunt->erasure->before, error), error));
    }
    if (hunt->erasure->rewrite)
        HBK_TRY(hbk_error_within(error, hbk_log_rewrite(log, error),
                                 "the rows are erased, but the file was not rewritten"));
    if (hbk_log_empty_journal(log, error) != HBK_OK)
        return HBK_FAIL(error, HBK_IO_FAILED,
                        "%s: the rows are erased, but a reader keeps their bytes in the "
                        "write-ahead file; run this again when it is done",
                        hbk_log_path(log));
    return HBK_OK;
}

hbk_status hbk_log_erase(const hbk_job *job, hbk_log *log, const hbk_erasure *erasure,
                         size_t *erased, hbk_error *error) {
    search hunt = {.erasure = erasure};
    const hbk_status status = erase(job, log, &hunt, error);
    hbk_buffer_free(&hunt.input);
    *erased = hunt.count;
    return status;
}
