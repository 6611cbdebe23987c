/* Writing to the log. Call these between `hbk_log_begin` and `hbk_log_end`. */
#ifndef HBK_LOG_RECORDS_H
#define HBK_LOG_RECORDS_H

#include "base/options.h"
#include "log/database.h"
#include "policy/draw.h"

#include <holdback/decider.h>

/* A decision and all that is logged with it. Texts are NULL or empty where there is none. */
typedef struct hbk_entry {
    hbk_text id;
    double time;
    hbk_token unit, model, shadow, policy;
    hbk_decision decision;
    double shadow_score;
    int64_t digest;           /* of the row's content */
    hbk_text input, features; /* JSON */
} hbk_entry;

static inline const char *hbk_action_name(bool allow) {
    return allow ? "allow" : "block";
}

static inline const char *hbk_intended_name(const hbk_decision *decision) {
    return hbk_action_name(decision->reason == HBK_REASON_LOW_SCORE);
}

/* Adds the entry; or, if its id is there, replaces its decision with the logged one. Fails with
 * HBK_CONFLICT if that was made on other content. */
HBK_MUST_USE hbk_status hbk_log_decision(hbk_log *log, hbk_entry *entry, hbk_error *error);

/* Tells whether the input has names that the log lacks. Fails with HBK_CONFLICT if they do not fit:
 * every column of every row is part of the log's table, which must stay readable. */
HBK_MUST_USE hbk_status hbk_log_check_columns(hbk_log *log, const hbk_entry *entry, bool *any_new,
                                              hbk_error *error);

/* Makes the names in an entry's input known as columns of the log. */
HBK_MUST_USE hbk_status hbk_log_columns_of(hbk_log *log, const hbk_entry *entry, hbk_error *error);

/* The columns that are omitted, or else hashed, from now on. */
HBK_MUST_USE hbk_status hbk_log_hide(hbk_log *log, const char *name, bool omitted,
                                     hbk_error *error);
HBK_MUST_USE hbk_status hbk_log_hidden(hbk_log *log, bool omitted, hbk_arena *arena,
                                       hbk_list *names, hbk_error *error);

/* Notes the name that outcomes came under: an input of that name is the label, not a feature. */
HBK_MUST_USE hbk_status hbk_log_label_column(hbk_log *log, const char *name, hbk_error *error);

/* Keeps what a version's name stands for: a policy's JSON, or a model's feature names. */
HBK_MUST_USE hbk_status hbk_log_version(hbk_log *log, const char *name, const char *description,
                                        hbk_error *error);

/* Opens the log's secret from `path`, or else from LOG.secret, which a new log has made. A log has
 * one secret for life: another would give new draws and other hashes, so it is refused. */
HBK_MUST_USE hbk_status hbk_log_secret(hbk_log *log, const char *path, hbk_secret *secret,
                                       hbk_error *error);

/* Money counted against caps, by account: a day, or a draw. */
HBK_MUST_USE hbk_status hbk_log_spent(hbk_log *log, const char *account, double *amount,
                                      hbk_error *error);
HBK_MUST_USE hbk_status hbk_log_spend(hbk_log *log, const char *account, double amount, double time,
                                      hbk_error *error);

/* The switch that stops every decider on this log from exploring. */
HBK_MUST_USE hbk_status hbk_log_is_stopped(hbk_log *log, bool *stopped, hbk_error *error);
HBK_MUST_USE hbk_status hbk_log_set_stopped(hbk_log *log, bool stopped, hbk_error *error);

/* What is learnt of a decision later. All are kept, and of one id and kind the latest counts. */
typedef enum hbk_report_kind {
    HBK_REPORT_OUTCOME,  /* the value is a label */
    HBK_REPORT_OVERRIDE, /* the value is the action that was taken in the end */
} hbk_report_kind;

typedef struct hbk_report {
    hbk_report_kind kind;
    hbk_text id, value, note;
    double time; /* NaN for now */
} hbk_report;

typedef enum hbk_report_fate {
    HBK_REPORT_RECORDED,
    HBK_REPORT_REPEATED,
    HBK_REPORT_CORRECTED, /* it replaces another value */
    HBK_REPORT_OUTDATED,  /* a later report stands */
    HBK_REPORT_UNKNOWN,   /* no decision has its id, as yet */
    HBK_REPORT_BLOCKED,   /* an outcome for a row that was not let through */
    HBK_REPORT_FATES
} hbk_report_fate;

extern const char *const hbk_report_fate_names[HBK_REPORT_FATES];

/* Copies a report's cells into `arena` as the log holds them; fails if one is not of its kind. */
HBK_MUST_USE hbk_status hbk_report_normalise(hbk_report *report, hbk_arena *arena,
                                             hbk_error *error);

HBK_MUST_USE hbk_status hbk_log_report(hbk_log *log, const hbk_report *report,
                                       hbk_report_fate *fate, hbk_error *error);

/* The report that counts, as a row of value, time and note; or NULL. */
HBK_MUST_USE hbk_status hbk_log_latest_report(hbk_log *log, hbk_text id, hbk_report_kind kind,
                                              sqlite3_stmt **row, hbk_error *error);

#endif
