#include "api/outputs.h"

#include "io/arrow_sink.h"
#include "io/csv_sink.h"
#include "log/database.h"

#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

typedef struct hbk_written {
    hbk_file file;
    hbk_sink *sink; /* NULL for a plain file */
    struct hbk_written *older;
} written;

static hbk_status add_output(hbk_call *call, written **output, hbk_error *error) {
    HBK_TRY(HBK_NEW(call->job.arena, *output, 1, error));
    (*output)->older = call->written;
    call->written = *output;
    return HBK_OK;
}

/* A log cannot be made again, and an output takes the place of the file that has its name. */
static hbk_status spare_log(const char *path, hbk_error *error) {
    const char *extension = strrchr(path, '.');
    char log[PATH_MAX];
    const bool is_secret = extension && strcmp(extension, ".secret") == 0;
    snprintf(log, sizeof log, "%.*s", (int)(is_secret ? (size_t)(extension - path) : strlen(path)),
             path);
    if (hbk_is_log(log))
        return HBK_FAIL(error, HBK_BAD_USAGE, "%s is a decision log%s; write to another file", path,
                        is_secret ? "'s secret" : "");
    return HBK_OK;
}

static bool names_an_input(const hbk_operation_info *operation, const hbk_argument *argument) {
    hbk_option_info option;
    for (size_t i = 0; hbk_operation_option(operation, i, &option); i++)
        if (strcmp(option.name, argument->name) == 0)
            return option.type == HBK_OPTION_INPUT || strcmp(option.name, "policy") == 0;
    return false;
}

/* By any name or link. */
static hbk_status spare_inputs(const hbk_call *call, const char *path, hbk_error *error) {
    struct stat output, input;
    if (stat(path, &output) != 0 || !S_ISREG(output.st_mode))
        return HBK_OK;
    for (const hbk_argument *given = call->arguments; given->name; given++) {
        if (!given->text || !names_an_input(call->operation, given))
            continue;
        const int failed = strcmp(given->text, "-") ? stat(given->text, &input) : fstat(0, &input);
        if (!failed && input.st_dev == output.st_dev && input.st_ino == output.st_ino)
            return HBK_FAIL(error, HBK_BAD_USAGE,
                            "%s is an input, and writing to it would lose it; name another file",
                            path);
    }
    return HBK_OK;
}

hbk_status hbk_open_output(hbk_call *call, const char *path, hbk_file **file, hbk_error *error) {
    HBK_TRY(spare_inputs(call, path, error));
    for (const written *other = call->written; other; other = other->older)
        if (other->file.temporary && strcmp(other->file.name, path) == 0)
            return HBK_FAIL(error, HBK_BAD_USAGE, "%s is named for two outputs", path);
    HBK_TRY(spare_log(path, error));
    written *output;
    HBK_TRY(add_output(call, &output, error));
    *file = &output->file;
    HBK_TRY(hbk_file_create(*file, path, error));
    (*file)->context = call->job.context;
    return HBK_OK;
}

/* A file must not claim by its name to be what it is not. */
static hbk_status check_name(const char *path, hbk_error *error) {
    static const char *const others[] = {".parquet", ".gz", ".zst", ".json", ".jsonl", ".xlsx"};
    if (strcmp(path, "-") == 0)
        return HBK_FAIL(error, HBK_BAD_USAGE, "'-' names no file; without -o, rows are printed");
    const char *extension = strrchr(path, '.');
    for (size_t i = 0; extension && i < HBK_COUNT(others); i++)
        if (strcmp(extension, others[i]) == 0)
            return HBK_FAIL(error, HBK_BAD_USAGE,
                            "%s: rows are written as plain CSV; name the file .csv or .tsv", path);
    return HBK_OK;
}

hbk_status hbk_open_rows(hbk_call *call, const char *path, hbk_sink **sink, hbk_error *error) {
    const hbk_outputs *outputs = call->outputs;
    *sink = NULL;
    hbk_file *file = NULL;
    if (path) {
        HBK_TRY(check_name(path, error));
        HBK_TRY(hbk_open_output(call, path, &file, error));
    } else if (outputs->rows_descriptor || outputs->rows) {
        written *output;
        HBK_TRY(add_output(call, &output, error));
        if (outputs->rows_descriptor) {
            file = &output->file;
            *file = hbk_file_borrow(*outputs->rows_descriptor, "the output");
            file->context = call->job.context;
        }
    } else {
        return HBK_OK;
    }
    HBK_TRY(file ? hbk_csv_sink_open(call->job.context, file, sink, error)
                 : hbk_arrow_sink_open(outputs->rows, sink, error));
    call->written->sink = *sink;
    return HBK_OK;
}

hbk_status hbk_commit_outputs(hbk_call *call, hbk_error *error) {
    HBK_TRY(hbk_progress(call->job.context, NULL, 0, error));
    /* Files go first, since they can fail, and a stream is the caller's only on success. */
    for (int files = 1; files >= 0; files--)
        for (written *output = call->written; output; output = output->older)
            if ((output->file.name != NULL) == files)
                HBK_TRY(output->sink ? output->sink->commit(output->sink, error)
                                     : hbk_file_commit(&output->file, error));
    return HBK_OK;
}

void hbk_close_outputs(hbk_call *call) {
    for (; call->written; call->written = call->written->older) {
        if (call->written->sink)
            call->written->sink->close(call->written->sink);
        hbk_file_close(&call->written->file);
    }
}
