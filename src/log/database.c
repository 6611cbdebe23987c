#include "log/database.h"

#include "base/buffer.h"
#include "base/clock.h"
#include "base/file.h"

#include <math.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* The application id is "HBKL". docs/decision-log.md describes each column. */
static const char SCHEMA[] =
    "PRAGMA application_id = 0x48424b4c;"
    "PRAGMA user_version = 1;"
    "CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT) WITHOUT ROWID;"
    "CREATE TABLE versions (name TEXT PRIMARY KEY, description TEXT NOT NULL);"
    "CREATE TABLE columns (name TEXT PRIMARY KEY, hashed INTEGER NOT NULL DEFAULT 0);"
    "CREATE TABLE decisions ("
    "  number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, time REAL NOT NULL, unit TEXT,"
    "  score REAL NOT NULL, shadow_score REAL, intended TEXT NOT NULL, action TEXT NOT NULL,"
    "  propensity REAL NOT NULL, draw TEXT NOT NULL, reason TEXT NOT NULL, model TEXT,"
    "  shadow TEXT, policy TEXT NOT NULL, digest INTEGER NOT NULL, input TEXT NOT NULL,"
    "  features TEXT);"
    "CREATE TABLE reports ("
    "  number INTEGER PRIMARY KEY, id TEXT NOT NULL, kind TEXT NOT NULL, value TEXT NOT NULL,"
    "  time REAL NOT NULL, note TEXT);"
    "CREATE INDEX reports_by_id ON reports (id, kind, time);"
    "CREATE TABLE spent (account TEXT PRIMARY KEY, amount REAL NOT NULL, time REAL NOT NULL)"
    "  WITHOUT ROWID;";

static const char CONNECTION_SETTINGS[] = "PRAGMA synchronous = FULL;"
                                          "PRAGMA secure_delete = ON;"
                                          "PRAGMA trusted_schema = OFF;"
                                          "PRAGMA cache_size = -65536;"
                                          "PRAGMA wal_autocheckpoint = 16384;";

enum {
    APPLICATION_ID_OFFSET = 68,
    RETRY_MICROSECONDS = 250,
    MOST_STATEMENTS = 48
};

/* Seconds to wait: for a lock; for readers to end; and for them at one try, with writers shut out.
 */
static const double PATIENCE = 2, EMPTYING_PATIENCE = 30, EMPTYING_TRY = 0.02;

struct hbk_log {
    sqlite3 *database;
    const char *path;
    pid_t process;
    double patience, waiting_since; /* for a lock */
    struct {
        const char *sql;
        sqlite3_stmt *compiled;
    } statements[MOST_STATEMENTS];
    size_t statement_count;
    hbk_arena arena;
};

static hbk_status check(const hbk_log *log, int code, hbk_error *error) {
    if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE)
        return HBK_OK;
    if (code == SQLITE_NOMEM)
        return HBK_OUT_OF_MEMORY(error);
    if (code == SQLITE_NOTADB)
        return HBK_FAIL(error, HBK_BAD_DATA, "%s: this is not a decision log", log->path);
    return HBK_FAIL(error, HBK_IO_FAILED, "%s: %s", log->path, sqlite3_errmsg(log->database));
}

static hbk_status execute(const hbk_log *log, const char *sql, hbk_error *error) {
    return check(log, sqlite3_exec(log->database, sql, NULL, NULL, NULL), error);
}

/* SQLite's own handler backs off, and so rarely gets in between a busy server's commits. */
static int wait_for_lock(void *waiting, int tries) {
    hbk_log *log = waiting;
    if (tries == 0)
        log->waiting_since = hbk_steady_seconds();
    usleep(RETRY_MICROSECONDS);
    return tries == 0 || hbk_steady_seconds() - log->waiting_since < log->patience;
}

void hbk_log_give_way(void) {
    usleep(2 * RETRY_MICROSECONDS);
}

static hbk_status compile(hbk_log *log, const char *sql, sqlite3_stmt **compiled,
                          hbk_error *error) {
    size_t at = 0;
    while (at < log->statement_count && log->statements[at].sql != sql)
        at++;
    if (at == MOST_STATEMENTS)
        return HBK_OUT_OF_MEMORY(error);
    if (at == log->statement_count) {
        HBK_TRY(check(log,
                      sqlite3_prepare_v3(log->database, sql, -1, SQLITE_PREPARE_PERSISTENT,
                                         &log->statements[at].compiled, NULL),
                      error));
        log->statements[log->statement_count++].sql = sql;
    }
    *compiled = log->statements[at].compiled;
    return HBK_OK;
}

static int bind(sqlite3_stmt *statement, int index, const hbk_sql_value *value) {
    if (value->type == SQLITE_INTEGER)
        return sqlite3_bind_int64(statement, index, value->integer);
    if (value->type == SQLITE_FLOAT)
        return sqlite3_bind_double(statement, index, value->real);
    return sqlite3_bind_text64(statement, index, value->text.bytes, value->text.length,
                               SQLITE_STATIC, SQLITE_UTF8);
}

hbk_status hbk_log_next(hbk_log *log, sqlite3_stmt **row, hbk_error *error) {
    const int code = sqlite3_step(*row);
    if (code != SQLITE_ROW)
        *row = NULL;
    return check(log, code, error);
}

hbk_status hbk_log_query(hbk_log *log, const char *sql, const hbk_sql_value *values,
                         sqlite3_stmt **row, hbk_error *error) {
    HBK_TRY(compile(log, sql, row, error));
    sqlite3_reset(*row);
    for (int i = 0; values && i < sqlite3_bind_parameter_count(*row); i++)
        HBK_TRY(check(log, bind(*row, i + 1, &values[i]), error));
    return hbk_log_next(log, row, error);
}

hbk_status hbk_log_run(hbk_log *log, const char *sql, const hbk_sql_value *values,
                       hbk_error *error) {
    sqlite3_stmt *row;
    return hbk_log_query(log, sql, values, &row, error);
}

size_t hbk_log_changes(const hbk_log *log) {
    return (size_t)sqlite3_changes64(log->database);
}

hbk_text hbk_sql_text_at(sqlite3_stmt *row, int column) {
    const char *bytes = (const char *)sqlite3_column_text(row, column);
    return (hbk_text){bytes ? bytes : "", bytes ? (size_t)sqlite3_column_bytes(row, column) : 0};
}

double hbk_sql_real_at(sqlite3_stmt *row, int column) {
    return sqlite3_column_type(row, column) == SQLITE_NULL ? (double)NAN
                                                           : sqlite3_column_double(row, column);
}

/* A statement left on a row holds its snapshot of the log, which nothing may then write over. */
static void let_go(const hbk_log *log) {
    for (size_t i = 0; i < log->statement_count; i++)
        sqlite3_reset(log->statements[i].compiled);
}

hbk_status hbk_log_begin(hbk_log *log, hbk_error *error) {
    /* SQLite's locks are the process's, so a child that wrote would do so without them. */
    if (log->process != getpid())
        return HBK_FAIL(error, HBK_BAD_USAGE, "%s: open the log after forking, not before",
                        log->path);
    /* SQLite would go on writing to a file that no one can open. */
    int moved = 0;
    sqlite3_file_control(log->database, "main", SQLITE_FCNTL_HAS_MOVED, &moved);
    if (moved)
        return HBK_FAIL(error, HBK_IO_FAILED, "%s: the log was moved or deleted while it was open",
                        log->path);
    let_go(log);
    return hbk_log_run(log, "BEGIN IMMEDIATE", NULL, error);
}

hbk_status hbk_log_end(hbk_log *log, hbk_status status, hbk_error *error) {
    let_go(log);
    if (status == HBK_OK)
        status = hbk_log_run(log, "COMMIT", NULL, error);
    if (status != HBK_OK)
        sqlite3_exec(log->database, "ROLLBACK", NULL, NULL, NULL);
    return status;
}

static int checkpoint(const hbk_log *log, int mode) {
    let_go(log);
    return sqlite3_wal_checkpoint_v2(log->database, NULL, mode, NULL, NULL);
}

hbk_status hbk_log_checkpoint(hbk_log *log, hbk_error *error) {
    return check(log, checkpoint(log, SQLITE_CHECKPOINT_PASSIVE), error);
}

hbk_status hbk_log_rewrite(hbk_log *log, hbk_error *error) {
    let_go(log);
    return execute(log, "VACUUM", error);
}

/* In short tries: each shuts writers out while it waits for readers, and fails at once if a server
 * is making a checkpoint of its own. */
hbk_status hbk_log_empty_journal(hbk_log *log, hbk_error *error) {
    const double deadline = hbk_steady_seconds() + EMPTYING_PATIENCE;
    int code;
    log->patience = EMPTYING_TRY;
    while ((code = checkpoint(log, SQLITE_CHECKPOINT_TRUNCATE)) == SQLITE_BUSY &&
           hbk_steady_seconds() < deadline)
        usleep((useconds_t)(4 * EMPTYING_TRY * 1e6));
    log->patience = PATIENCE;
    return check(log, code, error);
}

hbk_status hbk_log_setting(hbk_log *log, const char *name, hbk_arena *arena, const char **value,
                           hbk_error *error) {
    sqlite3_stmt *row;
    HBK_TRY(hbk_log_query(log, "SELECT value FROM settings WHERE name = ? AND value IS NOT NULL",
                          HBK_SQL_VALUES(hbk_sql_string(name)), &row, error));
    *value = row ? hbk_arena_format(arena, "%s", hbk_sql_text_at(row, 0).bytes) : NULL;
    sqlite3_reset(row);
    return row && !*value ? HBK_OUT_OF_MEMORY(error) : HBK_OK;
}

hbk_status hbk_log_set(hbk_log *log, const char *name, const char *value, hbk_error *error) {
    return hbk_log_run(log, "REPLACE INTO settings VALUES (?, ?)",
                       HBK_SQL_VALUES(hbk_sql_string(name), hbk_sql_string(value)), error);
}

/* Sets `*format` to 0 for a database that holds nothing yet. */
static hbk_status read_format(hbk_log *log, int *format, hbk_error *error) {
    sqlite3_stmt *row;
    HBK_TRY(hbk_log_query(log,
                          "SELECT user_version, application_id = 0x48424b4c OR NOT EXISTS "
                          "(SELECT 1 FROM sqlite_schema) "
                          "FROM pragma_user_version, pragma_application_id",
                          NULL, &row, error));
    *format = sqlite3_column_int(row, 0);
    const bool ours = sqlite3_column_int(row, 1);
    let_go(log);
    if (ours && *format > HBK_LOG_FORMAT)
        return HBK_FAIL(error, HBK_BAD_DATA, "%s: log format %d needs a newer Holdback", log->path,
                        *format);
    return ours ? HBK_OK : check(log, SQLITE_NOTADB, error);
}

static hbk_status create_schema(hbk_log *log, hbk_error *error) {
    int format; /* another process may have come first */
    HBK_TRY(read_format(log, &format, error));
    return format ? HBK_OK : execute(log, SCHEMA, error);
}

/* As a URI, since SQLite gives other meanings to names such as ":memory:" and "file:x". */
static hbk_status open_file(hbk_log *log, const char *parameters, hbk_error *error) {
    hbk_buffer uri = {0};
    hbk_buffer_put(&uri, *log->path == '/' ? "file://" : "file:./");
    for (const char *at = log->path; *at; at++) {
        char escaped[4];
        snprintf(escaped, sizeof escaped, strchr("%?#", *at) ? "%%%02x" : "%c", *at);
        hbk_buffer_put(&uri, escaped);
    }
    hbk_buffer_put(&uri, parameters);
    const int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_URI;
    const int code =
        uri.failed ? SQLITE_NOMEM : sqlite3_open_v2(uri.bytes, &log->database, flags, NULL);
    hbk_buffer_free(&uri);
    HBK_TRY(check(log, code, error));
    sqlite3_busy_handler(log->database, wait_for_lock, log);
    return HBK_OK;
}

/* True of a log that no one has open, in a folder where SQLite cannot make its side files. */
static bool is_archived(const hbk_log *log) {
    const int code =
        sqlite3_exec(log->database, "SELECT 1 FROM sqlite_schema LIMIT 1", NULL, NULL, NULL);
    return (code == SQLITE_READONLY || code == SQLITE_CANTOPEN) &&
           access(sqlite3_filename_wal(sqlite3_db_filename(log->database, "main")), F_OK) != 0;
}

/* SQLite does not wait for the lock that this takes, which a replica that starts too may hold. */
static hbk_status use_journal(const hbk_log *log, hbk_error *error) {
    for (const double deadline = hbk_steady_seconds() + PATIENCE;; hbk_log_give_way()) {
        const int code = sqlite3_exec(log->database, "PRAGMA journal_mode = WAL", NULL, NULL, NULL);
        if (code != SQLITE_BUSY || hbk_steady_seconds() > deadline)
            return check(log, code, error);
    }
}

static hbk_status connect_to(hbk_log *log, bool create, hbk_error *error) {
    if (create && access(log->path, F_OK) != 0)
        HBK_TRY(hbk_file_create_private(log->path, "", 0, error));
    if (access(log->path, R_OK) != 0)
        return HBK_FAIL_ERRNO(error, log->path, "read");
    HBK_TRY(open_file(log, "", error));
    if (!create && is_archived(log)) {
        sqlite3_close(log->database);
        log->database = NULL;
        HBK_TRY(open_file(log, "?mode=ro&immutable=1", error));
    }
    int format;
    HBK_TRY(read_format(log, &format, error));
    HBK_TRY(execute(log, CONNECTION_SETTINGS, error));
    if (!create)
        return format ? HBK_OK : check(log, SQLITE_NOTADB, error);
    /* Before the switch to WAL, so that the file itself says that it is a log from the start. */
    if (!format) {
        HBK_TRY(hbk_log_begin(log, error));
        HBK_TRY(hbk_log_end(log, create_schema(log, error), error));
    }
    return use_journal(log, error);
}

hbk_status hbk_log_open(const char *path, bool create, hbk_log **log, hbk_error *error) {
    hbk_arena arena = {0};
    HBK_TRY(HBK_NEW(&arena, *log, 1, error));
    (*log)->path = hbk_arena_format(&arena, "%s", path);
    (*log)->process = getpid();
    (*log)->patience = PATIENCE;
    (*log)->arena = arena;
    const hbk_status status =
        (*log)->path ? connect_to(*log, create, error) : HBK_OUT_OF_MEMORY(error);
    if (status != HBK_OK) {
        hbk_log_close(*log);
        *log = NULL;
    }
    return status;
}

void hbk_log_close(hbk_log *log) {
    if (!log)
        return;
    if (log->process == getpid()) {
        for (size_t i = 0; i < log->statement_count; i++)
            sqlite3_finalize(log->statements[i].compiled);
        sqlite3_close(log->database);
    }
    hbk_arena_free(&log->arena);
}

const char *hbk_log_path(const hbk_log *log) {
    return log->path;
}

/* Through SQLite, since closing a descriptor of our own would drop the locks that this process
 * holds on a log that it is also deciding into. */
bool hbk_is_log(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size % 512 != 0 ||
        status.st_size == 0)
        return false;
    sqlite3 *database = NULL;
    sqlite3_file *file = NULL;
    char mark[4] = "";
    if (sqlite3_open_v2(path, &database, SQLITE_OPEN_READONLY, NULL) == SQLITE_OK &&
        sqlite3_file_control(database, "main", SQLITE_FCNTL_FILE_POINTER, &file) == SQLITE_OK &&
        file->pMethods)
        file->pMethods->xRead(file, mark, sizeof mark, APPLICATION_ID_OFFSET);
    sqlite3_close(database);
    return memcmp(mark, "HBKL", sizeof mark) == 0;
}

double hbk_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return round((double)now.tv_sec * 1e3 + (double)now.tv_nsec * 1e-6) / 1e3;
}
