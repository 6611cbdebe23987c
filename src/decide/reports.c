#include "decide/reports.h"

#include "io/cell.h"
#include "report/cell.h"

#include <math.h>

enum {
    ROWS_A_COMMIT = 2000
};

typedef struct recording {
    const hbk_report_columns *columns;
    hbk_table table; /* id, value, and then time and note if they are named */
    size_t counts[HBK_REPORT_FATES], first_row[HBK_REPORT_FATES], unlabelled;
} recording;

static hbk_status read_report(const recording *work, size_t row, hbk_arena *arena,
                              hbk_report *report, hbk_error *error) {
    const hbk_column *columns = work->table.columns;
    *report = (hbk_report){.kind = work->columns->kind,
                           .id = hbk_text_at(&columns[0], row),
                           .value = hbk_text_at(&columns[1], row),
                           .time = work->columns->time ? columns[2].numbers[row] : (double)NAN};
    if (work->columns->note)
        report->note = hbk_text_at(&columns[work->table.column_count - 1], row);
    const hbk_status status = hbk_report_normalise(report, arena, error);
    if (status == HBK_BAD_DATA)
        hbk_error_place(error, &work->table, row, NULL);
    return status;
}

/* With no log, it only checks. */
static hbk_status record_rows(recording *work, hbk_log *log, size_t first, hbk_error *error) {
    hbk_status status = HBK_OK;
    const size_t end = HBK_MIN(first + ROWS_A_COMMIT, work->table.rows);
    for (size_t row = first; row < end && status == HBK_OK; row++) {
        if (work->columns->kind == HBK_REPORT_OUTCOME &&
            hbk_cell_is_missing(&(hbk_spelling){.missing = work->columns->missing},
                                hbk_text_at(&work->table.columns[1], row))) {
            work->unlabelled += log != NULL;
            continue;
        }
        hbk_arena arena = {0};
        hbk_report report;
        hbk_report_fate fate;
        status = read_report(work, row, &arena, &report, error);
        if (status == HBK_OK && log)
            status = hbk_log_report(log, &report, &fate, error);
        if (status == HBK_OK && log && work->counts[fate]++ == 0)
            work->first_row[fate] = row;
        hbk_arena_free(&arena);
    }
    return status;
}

static void report_fate(const recording *work, hbk_report_fate fate, const char *kind,
                        const char *meaning, hbk_result *result) {
    if (work->counts[fate])
        hbk_finding(result, kind, HBK_WARNING, work->columns->id, "%s rows, such as '%.*s', %s",
                    hbk_readable((double)work->counts[fate]).text,
                    HBK_QUOTE(hbk_text_at(work->table.columns, work->first_row[fate])), meaning);
}

static void summarise(const recording *work, hbk_result *result) {
    static const char *const captions[HBK_REPORT_FATES] = {"new",
                                                           "already known",
                                                           "correct an earlier report",
                                                           "older than what is known",
                                                           "unknown ids",
                                                           "for rows that were blocked"};
    hbk_put_count(&result->root, "rows", work->table.rows);
    for (size_t fate = 0; fate < HBK_REPORT_FATES; fate++) {
        hbk_value *count =
            hbk_put_count(&result->root, hbk_report_fate_names[fate], work->counts[fate]);
        hbk_caption(work->counts[fate] ? count : hbk_detail(count), "%s", captions[fate]);
    }
    report_fate(work, HBK_REPORT_UNKNOWN, "unknown_ids",
                "have an id that the log has no decision for; they are kept, and count if it comes",
                result);
    report_fate(work, HBK_REPORT_BLOCKED, "blocked_outcomes",
                "are outcomes of rows that were blocked; they are kept as uncounted_label, and no "
                "figure uses them",
                result);
    if (work->unlabelled)
        hbk_finding(result, "unlabelled_rows", HBK_NOTE, work->columns->value,
                    "%s rows have no label, and were passed over",
                    hbk_readable((double)work->unlabelled).text);
}

hbk_status hbk_record_reports(const hbk_job *job, hbk_log *log, hbk_source *source,
                              const hbk_report_columns *columns, hbk_error *error) {
    hbk_want wants[4] = {{columns->id, HBK_TEXT}, {columns->value, HBK_TEXT}};
    size_t count = 2;
    if (columns->time)
        wants[count++] = (hbk_want){columns->time, HBK_TIME};
    if (columns->note)
        wants[count++] = (hbk_want){columns->note, HBK_TEXT};
    recording work = {.columns = columns};
    HBK_TRY(hbk_source_read_all(source, wants, count, &work.table, error));
    for (size_t first = 0; first < work.table.rows; first += ROWS_A_COMMIT)
        HBK_TRY(record_rows(&work, NULL, first, error));
    for (size_t first = 0; first < work.table.rows; first += ROWS_A_COMMIT) {
        HBK_TRY(hbk_progress(job->context, "recording", (double)first / (double)work.table.rows,
                             error));
        HBK_TRY(hbk_log_begin(log, error));
        HBK_TRY(hbk_log_end(log, record_rows(&work, log, first, error), error));
        hbk_log_give_way();
    }
    summarise(&work, job->result);
    return HBK_OK;
}
