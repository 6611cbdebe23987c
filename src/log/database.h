/* The decision log's SQLite file: opening it, and running statements. database.c has the schema. */
#ifndef HBK_LOG_DATABASE_H
#define HBK_LOG_DATABASE_H

#include "base/arena.h"
#include "base/text.h"

#include <sqlite3.h>

#include <stdbool.h>
#include <stdint.h>

enum {
    HBK_LOG_FORMAT = 1
};

/* For one thread at a time. Several processes may have the same file open. */
typedef struct hbk_log hbk_log;

/* True if the path is a regular file that starts as a log does. */
bool hbk_is_log(const char *path);

/* With `create`, a file that is absent is made, for its owner alone to read. */
HBK_MUST_USE hbk_status hbk_log_open(const char *path, bool create, hbk_log **log,
                                     hbk_error *error);
void hbk_log_close(hbk_log *log);
const char *hbk_log_path(const hbk_log *log);

/* A statement's parameter. NaN and NULL text are bound as NULL. */
typedef struct hbk_sql_value {
    int type;
    int64_t integer;
    double real;
    hbk_text text;
} hbk_sql_value;

static inline hbk_sql_value hbk_sql_integer(int64_t integer) {
    return (hbk_sql_value){SQLITE_INTEGER, .integer = integer};
}

static inline hbk_sql_value hbk_sql_real(double real) {
    return (hbk_sql_value){SQLITE_FLOAT, .real = real};
}

static inline hbk_sql_value hbk_sql_text(hbk_text text) {
    return (hbk_sql_value){SQLITE_TEXT, .text = text};
}

/* An empty string is bound as NULL too. */
static inline hbk_sql_value hbk_sql_string(const char *string) {
    return hbk_sql_text(string && *string ? hbk_text_of(string) : (hbk_text){0});
}

#define HBK_SQL_VALUES(...) ((const hbk_sql_value[]){__VA_ARGS__})

/* Runs `sql`, which is a string literal and is compiled once, up to its first row. `*row` is NULL
 * if there is none; else it lasts until the statement is run again or the transaction ends. */
HBK_MUST_USE hbk_status hbk_log_query(hbk_log *log, const char *sql, const hbk_sql_value *values,
                                      sqlite3_stmt **row, hbk_error *error);

/* Moves to the next row, or sets `*row` to NULL. */
HBK_MUST_USE hbk_status hbk_log_next(hbk_log *log, sqlite3_stmt **row, hbk_error *error);

/* For a statement that gives no rows. */
HBK_MUST_USE hbk_status hbk_log_run(hbk_log *log, const char *sql, const hbk_sql_value *values,
                                    hbk_error *error);

/* Rows that the last statement inserted, changed or deleted. */
size_t hbk_log_changes(const hbk_log *log);

/* Empty for NULL, and followed by a terminator. */
hbk_text hbk_sql_text_at(sqlite3_stmt *row, int column);

/* NaN for NULL. */
double hbk_sql_real_at(sqlite3_stmt *row, int column);

/* Starts to write, waiting a few seconds at most for another writer. */
HBK_MUST_USE hbk_status hbk_log_begin(hbk_log *log, hbk_error *error);

/* Commits to the disk if `status` is HBK_OK, and else undoes all. Returns how things ended. */
HBK_MUST_USE hbk_status hbk_log_end(hbk_log *log, hbk_status status, hbk_error *error);

/* For a long job to call between its transactions, so that a server that waits gets its turn. */
void hbk_log_give_way(void);

/* Copies what is committed from the write-ahead file to the main one, as far as readers allow. */
HBK_MUST_USE hbk_status hbk_log_checkpoint(hbk_log *log, hbk_error *error);

/* The same, but waits up to 30 seconds for them, and leaves the write-ahead file empty. */
HBK_MUST_USE hbk_status hbk_log_empty_journal(hbk_log *log, hbk_error *error);

/* Builds every page afresh from the rows that are left. Other writers wait until it is done. */
HBK_MUST_USE hbk_status hbk_log_rewrite(hbk_log *log, hbk_error *error);

/* What the log remembers, such as its columns' roles. NULL means that there is no such setting. */
HBK_MUST_USE hbk_status hbk_log_setting(hbk_log *log, const char *name, hbk_arena *arena,
                                        const char **value, hbk_error *error);
HBK_MUST_USE hbk_status hbk_log_set(hbk_log *log, const char *name, const char *value,
                                    hbk_error *error);

/* In the years 1 to 9999. A time in milliseconds lies beyond. */
static inline bool hbk_is_log_time(double seconds) {
    return seconds >= -62135596800.0 && seconds < 253402300800.0;
}

/* Seconds since 1970, to the millisecond. */
double hbk_now(void);

#endif
