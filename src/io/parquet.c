/* Presents a DuckDB query as an Arrow stream. It uses only calls that DuckDB has had since 0.10. */
#include "io/parquet.h"

#include "io/arrow_source.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* duckdb_result, which is passed by value; every other type is a handle. */
typedef struct query_result {
    uint64_t opaque[6];
} query_result;

/* Those that return an int return 0 on success. */
#define FOR_EACH_CALL(DO)                                                                          \
    DO(int, open_ext, (const char *path, void **database, void *settings, char **message))         \
    DO(int, connect, (void *database, void **connection))                                          \
    DO(int, query_arrow, (void *connection, const char *sql, void **answer))                       \
    DO(const char *, query_arrow_error, (void *answer))                                            \
    DO(int, query_arrow_schema, (void *answer, struct ArrowSchema **schema))                       \
    DO(int, prepare, (void *connection, const char *sql, void **statement))                        \
    DO(const char *, prepare_error, (void *statement))                                             \
    DO(int, execute_prepared_streaming, (void *statement, query_result *result))                   \
    DO(const char *, result_error, (query_result * result))                                        \
    DO(void *, stream_fetch_chunk, (query_result result))                                          \
    DO(void, result_arrow_array, (query_result result, void *chunk, struct ArrowArray **array))    \
    DO(void, destroy_data_chunk, (void **chunk))                                                   \
    DO(void, destroy_result, (query_result * result))                                              \
    DO(void, destroy_prepare, (void **statement))                                                  \
    DO(void, destroy_arrow, (void **answer))                                                       \
    DO(void, disconnect, (void **connection))                                                      \
    DO(void, close, (void **database))

typedef struct duckdb_calls {
    /* NOLINTNEXTLINE(bugprone-macro-parentheses): a declaration */
#define MEMBER(returned, name, parameters) returned(*name) parameters;
    FOR_EACH_CALL (MEMBER)
#undef MEMBER
} duckdb_calls;

typedef struct query {
    struct ArrowArrayStream stream;
    duckdb_calls duckdb;
    void *library, *database, *connection, *answer, *statement;
    query_result result;
    char *sql;
    hbk_error failure;
} query;

bool hbk_is_parquet(const char *path) {
    struct stat status;
    if (strcmp(path, "-") == 0 || stat(path, &status) != 0)
        return false;
    if (!S_ISREG(status.st_mode))
        return S_ISDIR(status.st_mode);
    char start[5] = "";
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    const bool has_magic = read(descriptor, start, 5) == 5 && memcmp(start, "PAR1", 4) == 0;
    close(descriptor);
    /* A column's name may start with those letters; Thrift's next byte is no text. */
    return has_magic && start[4] >= 0x10 && start[4] < ' ';
}

static hbk_status load_library(query *reader, const char *path, hbk_error *error) {
    const char *named = secure_getenv("HOLDBACK_DUCKDB");
    /* Its threads' destructors may outlive the query, so it is never unmapped. */
    reader->library = dlopen(named ? named : "libduckdb.so", RTLD_NOW | RTLD_NODELETE);
    bool complete = reader->library != NULL;
#define FIND(returned, name, parameters)                                                           \
    complete =                                                                                     \
        complete && (*(void **)&reader->duckdb.name = dlsym(reader->library, "duckdb_" #name));
    FOR_EACH_CALL (FIND)
#undef FIND
        if (complete)
            return HBK_OK;
    return HBK_FAIL(
        error, HBK_IO_FAILED,
        "%s: a Parquet file or folder is read through DuckDB's C library; get libduckdb from "
        "https://duckdb.org/install or conda-forge, and set HOLDBACK_DUCKDB to the path "
        "of libduckdb.so (%s)",
        path, dlerror());
}

/* DuckDB's messages go on to quote the query. */
static int note_failure(query *reader, const char *message) {
    message = message ? message : "DuckDB failed";
    hbk_error_set(&reader->failure, "%.*s", (int)strcspn(message, "\n"), message);
    return EIO;
}

/* Runs a statement whose whole answer is small. */
static int ask(query *reader, const char *sql) {
    const duckdb_calls *duckdb = &reader->duckdb;
    duckdb->destroy_arrow(&reader->answer);
    return duckdb->query_arrow(reader->connection, sql, &reader->answer) == 0
               ? 0
               : note_failure(reader, duckdb->query_arrow_error(reader->answer));
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *schema) {
    query *reader = stream->private_data;
    const duckdb_calls *duckdb = &reader->duckdb;
    char *no_rows;
    if (asprintf(&no_rows, "%s LIMIT 0", reader->sql) < 0)
        return note_failure(reader, "out of memory");
    const int failed = ask(reader, no_rows);
    free(no_rows);
    if (failed)
        return failed;
    if (duckdb->prepare(reader->connection, reader->sql, &reader->statement) != 0)
        return note_failure(reader, duckdb->prepare_error(reader->statement));
    if (duckdb->execute_prepared_streaming(reader->statement, &reader->result) != 0)
        return note_failure(reader, duckdb->result_error(&reader->result));
    return duckdb->query_arrow_schema(reader->answer, &schema) ? note_failure(reader, NULL) : 0;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *array) {
    query *reader = stream->private_data;
    const duckdb_calls *duckdb = &reader->duckdb;
    array->release = NULL;
    void *chunk = duckdb->stream_fetch_chunk(reader->result);
    if (!chunk) {
        const char *message = duckdb->result_error(&reader->result);
        return message ? note_failure(reader, message) : 0;
    }
    duckdb->result_arrow_array(reader->result, chunk, &array);
    duckdb->destroy_data_chunk(&chunk);
    return array->release ? 0 : note_failure(reader, NULL);
}

static const char *get_last_error(struct ArrowArrayStream *stream) {
    return ((query *)stream->private_data)->failure.message;
}

static void release(struct ArrowArrayStream *stream) {
    query *reader = stream->private_data;
    const duckdb_calls *duckdb = &reader->duckdb;
    if (reader->database) {
        duckdb->destroy_result(&reader->result);
        duckdb->destroy_prepare(&reader->statement);
        duckdb->destroy_arrow(&reader->answer);
        duckdb->disconnect(&reader->connection);
        duckdb->close(&reader->database);
    }
    if (reader->library)
        dlclose(reader->library);
    free(reader->sql);
    free(reader);
}

/* The path is made absolute, and escaped, so that it is neither an address nor a pattern. */
static hbk_status write_query(query *reader, const char *path, hbk_error *error) {
    char resolved[PATH_MAX], escaped[3 * PATH_MAX], *out = escaped;
    struct stat status;
    if (!realpath(path, resolved) || stat(resolved, &status) != 0)
        return HBK_FAIL_ERRNO(error, path, "read");
    for (const char *at = resolved; *at; at++)
        out += sprintf(out, strchr("*?[", *at) ? "[%c]" : *at == '\'' ? "%c'" : "%c", *at);
    const bool is_folder = S_ISDIR(status.st_mode);
    if (asprintf(&reader->sql,
                 "SELECT * FROM read_parquet('%s%s', union_by_name = true, hive_partitioning = %s)",
                 escaped, is_folder ? "/**/*.parquet" : "", is_folder ? "true" : "false") >= 0)
        return HBK_OK;
    reader->sql = NULL;
    return HBK_OUT_OF_MEMORY(error);
}

static hbk_status start_database(query *reader, const char *path, size_t threads,
                                 hbk_error *error) {
    char settings[96];
    snprintf(settings, sizeof settings,
             "SET autoinstall_known_extensions = false; SET threads = %zu", threads);
    if (reader->duckdb.open_ext(NULL, &reader->database, NULL, NULL) != 0 ||
        reader->duckdb.connect(reader->database, &reader->connection) != 0 ||
        ask(reader, settings) != 0)
        return HBK_FAIL(error, HBK_IO_FAILED, "%s: cannot start DuckDB %s", path,
                        reader->failure.message);
    return HBK_OK;
}

hbk_status hbk_parquet_source_open(const hbk_job *job, const char *path, hbk_source **source,
                                   hbk_error *error) {
    query *reader = calloc(1, sizeof *reader);
    if (!reader)
        return HBK_OUT_OF_MEMORY(error);
    reader->stream =
        (struct ArrowArrayStream){get_schema, get_next, get_last_error, release, reader};
    hbk_status status;
    HBK_TRY_OR_CLEANUP(write_query(reader, path, error));
    HBK_TRY_OR_CLEANUP(load_library(reader, path, error));
    HBK_TRY_OR_CLEANUP(start_database(reader, path, hbk_threads(job->context), error));
    return hbk_arrow_source_open(job, &reader->stream, path, true, source, error);
cleanup:
    release(&reader->stream);
    return status;
}
