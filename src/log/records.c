#include "log/records.h"

#include "io/cell.h"
#include "table/canonical.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <strings.h>

const char *const hbk_report_fate_names[] = {"recorded", "repeated", "corrected",
                                             "outdated", "unknown",  "blocked"};

static const char *const KIND_NAMES[] = {"outcome", "override"};

const char *hbk_reason_name(hbk_reason reason) {
    static const char *const names[] = {"low_score", "explored", "high_score", "rule",
                                        "cap",       "stopped",  "dry_run"};
    return (size_t)reason < HBK_COUNT(names) ? names[reason] : NULL;
}

static hbk_status recall_decision(hbk_log *log, hbk_entry *entry, hbk_error *error) {
    sqlite3_stmt *row;
    HBK_TRY(hbk_log_query(
        log, "SELECT digest, action, score, propensity, draw, reason FROM decisions WHERE id = ?",
        HBK_SQL_VALUES(hbk_sql_text(entry->id)), &row, error));
    if (!row || sqlite3_column_int64(row, 0) != entry->digest)
        return HBK_FAIL(error, HBK_CONFLICT, "the id '%.*s' was decided before, on other content",
                        HBK_QUOTE(entry->id));
    hbk_decision *decision = &entry->decision;
    *decision = (hbk_decision){.allow = strcmp(hbk_sql_text_at(row, 1).bytes, "allow") == 0,
                               .score = hbk_sql_real_at(row, 2),
                               .propensity = hbk_sql_real_at(row, 3),
                               .repeated = true};
    snprintf(decision->draw, sizeof decision->draw, "%s", hbk_sql_text_at(row, 4).bytes);
    while (decision->reason + 1 < HBK_REASON_COUNT &&
           strcmp(hbk_reason_name(decision->reason), hbk_sql_text_at(row, 5).bytes) != 0)
        decision->reason++;
    return HBK_OK;
}

hbk_status hbk_log_decision(hbk_log *log, hbk_entry *entry, hbk_error *error) {
    const hbk_decision *decision = &entry->decision;
    HBK_TRY(hbk_log_run(
        log,
        "INSERT INTO decisions VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) "
        "ON CONFLICT (id) DO NOTHING",
        HBK_SQL_VALUES(
            hbk_sql_text(entry->id), hbk_sql_real(entry->time), hbk_sql_string(entry->unit.text),
            hbk_sql_real(decision->score), hbk_sql_real(entry->shadow_score),
            hbk_sql_string(hbk_intended_name(decision)),
            hbk_sql_string(hbk_action_name(decision->allow)), hbk_sql_real(decision->propensity),
            hbk_sql_string(decision->draw), hbk_sql_string(hbk_reason_name(decision->reason)),
            hbk_sql_string(entry->model.text), hbk_sql_string(entry->shadow.text),
            hbk_sql_string(entry->policy.text), hbk_sql_integer(entry->digest),
            hbk_sql_text(entry->input), hbk_sql_text(entry->features)),
        error));
    return hbk_log_changes(log) ? HBK_OK : recall_decision(log, entry, error);
}

hbk_status hbk_log_check_columns(hbk_log *log, const hbk_entry *entry, bool *any_new,
                                 hbk_error *error) {
    sqlite3_stmt *counts;
    HBK_TRY(hbk_log_query(log,
                          "SELECT count(*), (SELECT max(rowid) FROM columns) FROM json_each(?) "
                          "WHERE key NOT IN (SELECT name FROM columns)",
                          HBK_SQL_VALUES(hbk_sql_text(entry->input)), &counts, error));
    const int added = sqlite3_column_int(counts, 0);
    *any_new = added > 0;
    if (added && added + sqlite3_column_int(counts, 1) > HBK_MOST_ROW_FIELDS)
        return HBK_FAIL(error, HBK_CONFLICT,
                        "a log may have %d input columns in all, and this row's new ones pass that",
                        HBK_MOST_ROW_FIELDS);
    return HBK_OK;
}

hbk_status hbk_log_columns_of(hbk_log *log, const hbk_entry *entry, hbk_error *error) {
    return hbk_log_run(log, "INSERT OR IGNORE INTO columns (name) SELECT key FROM json_each(?)",
                       HBK_SQL_VALUES(hbk_sql_text(entry->input)), error);
}

hbk_status hbk_log_hide(hbk_log *log, const char *name, bool omitted, hbk_error *error) {
    if (!omitted)
        HBK_TRY(hbk_log_run(
            log, "INSERT INTO columns VALUES (?, 1) ON CONFLICT DO UPDATE SET hashed = 1",
            HBK_SQL_VALUES(hbk_sql_string(name)), error));
    return hbk_log_run(
        log, "REPLACE INTO settings VALUES ('hide ' || ?, ?)",
        HBK_SQL_VALUES(hbk_sql_string(name), hbk_sql_string(omitted ? "omit" : "hash")), error);
}

hbk_status hbk_log_hidden(hbk_log *log, bool omitted, hbk_arena *arena, hbk_list *names,
                          hbk_error *error) {
    sqlite3_stmt *row;
    const char **items = NULL;
    size_t count = 0, capacity = 0;
    HBK_TRY(hbk_log_query(
        log, "SELECT substr(name, 6) FROM settings WHERE name GLOB 'hide *' AND value = ?",
        HBK_SQL_VALUES(hbk_sql_string(omitted ? "omit" : "hash")), &row, error));
    while (row) {
        HBK_TRY(HBK_RESERVE(arena, items, capacity, count + 1, error));
        if (!(items[count++] = hbk_arena_format(arena, "%s", hbk_sql_text_at(row, 0).bytes)))
            return HBK_OUT_OF_MEMORY(error);
        HBK_TRY(hbk_log_next(log, &row, error));
    }
    *names = (hbk_list){.items = items, .count = count};
    return HBK_OK;
}

hbk_status hbk_log_label_column(hbk_log *log, const char *name, hbk_error *error) {
    return hbk_log_run(log, "REPLACE INTO settings VALUES ('label in ' || lower(?), 'yes')",
                       HBK_SQL_VALUES(hbk_sql_string(name)), error);
}

hbk_status hbk_log_version(hbk_log *log, const char *name, const char *description,
                           hbk_error *error) {
    return hbk_log_run(log, "INSERT OR IGNORE INTO versions VALUES (?, ?)",
                       HBK_SQL_VALUES(hbk_sql_string(name), hbk_sql_string(description)), error);
}

hbk_status hbk_log_secret(hbk_log *log, const char *path, hbk_secret *secret, hbk_error *error) {
    char usual[PATH_MAX];
    snprintf(usual, sizeof usual, "%s.secret", hbk_log_path(log));
    sqlite3_stmt *known;
    HBK_TRY(hbk_log_query(log, "SELECT value FROM settings WHERE name = 'secret mark'", NULL,
                          &known, error));
    HBK_TRY(hbk_secret_open(path ? path : usual, !known && !path, secret, error));
    const hbk_token mark = hbk_secret_mark(secret);
    if (known && strcmp(hbk_sql_text_at(known, 0).bytes, mark.text) != 0)
        return HBK_FAIL(error, HBK_BAD_DATA, "%s: this is not the secret that %s was begun with",
                        path ? path : usual, hbk_log_path(log));
    return known ? HBK_OK : hbk_log_set(log, "secret mark", mark.text, error);
}

hbk_status hbk_log_spent(hbk_log *log, const char *account, double *amount, hbk_error *error) {
    sqlite3_stmt *row;
    HBK_TRY(hbk_log_query(log, "SELECT amount FROM spent WHERE account = ?",
                          HBK_SQL_VALUES(hbk_sql_string(account)), &row, error));
    *amount = row ? hbk_sql_real_at(row, 0) : 0;
    return HBK_OK;
}

hbk_status hbk_log_spend(hbk_log *log, const char *account, double amount, double time,
                         hbk_error *error) {
    return hbk_log_run(
        log,
        "INSERT INTO spent VALUES (?1, ?2, ?3) "
        "ON CONFLICT (account) DO UPDATE SET amount = amount + ?2, time = max(time, ?3)",
        HBK_SQL_VALUES(hbk_sql_string(account), hbk_sql_real(amount), hbk_sql_real(time)), error);
}

hbk_status hbk_log_is_stopped(hbk_log *log, bool *stopped, hbk_error *error) {
    sqlite3_stmt *row;
    HBK_TRY(hbk_log_query(log,
                          "SELECT 1 FROM settings WHERE name = 'exploration' AND value = 'off'",
                          NULL, &row, error));
    *stopped = row != NULL;
    sqlite3_reset(row);
    return HBK_OK;
}

hbk_status hbk_log_set_stopped(hbk_log *log, bool stopped, hbk_error *error) {
    return hbk_log_set(log, "exploration", stopped ? "off" : "on", error);
}

static hbk_status keep(hbk_text text, hbk_arena *arena, hbk_text *kept, hbk_error *error) {
    if (!hbk_is_utf8(text))
        return HBK_FAIL(error, HBK_BAD_DATA, "'%.*s' is not UTF-8 text", HBK_QUOTE(text));
    *kept = (hbk_text){hbk_arena_text(arena, text.bytes, text.length), text.length};
    return kept->bytes ? HBK_OK : HBK_OUT_OF_MEMORY(error);
}

hbk_status hbk_report_normalise(hbk_report *report, hbk_arena *arena, hbk_error *error) {
    hbk_level_buffer buffer;
    HBK_TRY(keep(hbk_canonical(report->id, &buffer), arena, &report->id, error));
    HBK_TRY(keep(hbk_canonical(report->value, &buffer), arena, &report->value, error));
    if (report->note.length)
        HBK_TRY(keep(report->note, arena, &report->note, error));
    else
        report->note = (hbk_text){0};
    if (hbk_cell_is_missing(NULL, report->id))
        return HBK_FAIL(error, HBK_BAD_DATA, "the id is missing");
    if (!isnan(report->time) && !hbk_is_log_time(report->time))
        return HBK_FAIL(error, HBK_BAD_DATA, "%.0f is not a time in seconds since 1970",
                        report->time);
    if (report->kind == HBK_REPORT_OUTCOME)
        return hbk_cell_is_missing(NULL, report->value)
                   ? HBK_FAIL(error, HBK_BAD_DATA, "the label is missing")
                   : HBK_OK;
    const bool allow = strcasecmp(report->value.bytes, "allow") == 0;
    if (!allow && strcasecmp(report->value.bytes, "block") != 0)
        return HBK_FAIL(error, HBK_BAD_DATA, "the action '%.*s' is not allow or block",
                        HBK_QUOTE(report->value));
    report->value = hbk_text_of(hbk_action_name(allow));
    return HBK_OK;
}

#define LATEST_REPORT(kind)                                                                        \
    "SELECT value, time, note FROM reports WHERE id = ? AND kind = '" kind "' "                    \
    "ORDER BY time DESC, number DESC LIMIT 1"

hbk_status hbk_log_latest_report(hbk_log *log, hbk_text id, hbk_report_kind kind,
                                 sqlite3_stmt **row, hbk_error *error) {
    /* A statement for each kind, so that a caller can hold a row of both. */
    static const char *const queries[] = {LATEST_REPORT("outcome"), LATEST_REPORT("override")};
    return hbk_log_query(log, queries[kind], HBK_SQL_VALUES(hbk_sql_text(id)), row, error);
}

static hbk_status store_report(hbk_log *log, const hbk_report *report, hbk_report_fate *fate,
                               hbk_error *error) {
    sqlite3_stmt *latest;
    HBK_TRY(hbk_log_latest_report(log, report->id, report->kind, &latest, error));
    const double before = latest ? hbk_sql_real_at(latest, 1) : -(double)INFINITY;
    const bool same = latest && strcmp(hbk_sql_text_at(latest, 0).bytes, report->value.bytes) == 0;
    sqlite3_reset(latest);
    *fate = !latest                 ? HBK_REPORT_RECORDED
            : same                  ? HBK_REPORT_REPEATED
            : report->time < before ? HBK_REPORT_OUTDATED
                                    : HBK_REPORT_CORRECTED;
    /* A repeat with a later time is kept, for it outdates what may yet come with a time between. */
    if (same && !(report->time > before))
        return HBK_OK;
    const double time = isnan(report->time) ? fmax(hbk_now(), before) : report->time;
    return hbk_log_run(
        log,
        "INSERT INTO reports SELECT NULL, ?1, ?2, ?3, ?4, ?5 WHERE NOT ?6 OR NOT "
        "EXISTS (SELECT 1 FROM reports WHERE (id, kind, value, time) = "
        "(?1, ?2, ?3, ?4))",
        HBK_SQL_VALUES(hbk_sql_text(report->id), hbk_sql_string(KIND_NAMES[report->kind]),
                       hbk_sql_text(report->value), hbk_sql_real(time), hbk_sql_text(report->note),
                       hbk_sql_integer(*fate == HBK_REPORT_OUTDATED)),
        error);
}

hbk_status hbk_log_report(hbk_log *log, const hbk_report *report, hbk_report_fate *fate,
                          hbk_error *error) {
    HBK_TRY(store_report(log, report, fate, error));
    sqlite3_stmt *decided;
    HBK_TRY(hbk_log_query(log, "SELECT action = 'block' FROM decisions WHERE id = ?",
                          HBK_SQL_VALUES(hbk_sql_text(report->id)), &decided, error));
    if (!decided)
        *fate = HBK_REPORT_UNKNOWN;
    else if (report->kind == HBK_REPORT_OUTCOME && sqlite3_column_int(decided, 0))
        *fate = HBK_REPORT_BLOCKED;
    return HBK_OK;
}
