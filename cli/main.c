/* The `holdback` command: parse, run one operation, print. */
#include "arguments.h"
#include "fail.h"
#include "help.h"
#include "progress.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    JSON,
    QUIET,
};

static const hbk_option_info OWN_OPTIONS[] = {
    [JSON] = {.name = "json", .help = "print the result as one JSON object"},
    [QUIET] = {.name = "quiet", .help = "print no progress, findings or text result"},
    {0},
};

static hbk_status print_result(const hbk_result *result, hbk_format format, FILE *out,
                               hbk_error *error) {
    char *text;
    hbk_status status = hbk_result_render(result, format, &text, error);
    if (status == HBK_OK && (fputs(text, out) < 0 || fflush(out) != 0))
        status = FAIL(HBK_IO_FAILED, "cannot print: %s", strerror(errno));
    free(text);
    return status;
}

static hbk_status report(const hbk_result *result, const command_line *line, bool rows_printed,
                         hbk_error *error) {
    /* Rows keep standard output to themselves, so that it stays a table. */
    if (line->own[JSON])
        return print_result(result, HBK_FORMAT_JSON, rows_printed ? stderr : stdout, error);
    if (line->own[QUIET])
        return HBK_OK;
    const hbk_status status = print_result(result, HBK_FORMAT_FINDINGS, stderr, error);
    return status != HBK_OK || rows_printed ? status
                                            : print_result(result, HBK_FORMAT_TEXT, stdout, error);
}

static hbk_status run(const hbk_operation_info *operation, const command_line *line, bool *passed,
                      hbk_error *error) {
    static const int standard_output = STDOUT_FILENO;
    const bool rows_printed = operation->product == HBK_MAKES_ROWS && !line->has_output;
    hbk_outputs outputs = {.rows_descriptor = rows_printed ? &standard_output : NULL};
    hbk_context *context;
    hbk_status status = hbk_context_new(0, &context, error);
    if (status != HBK_OK)
        return status;

    progress_bar bar;
    progress_start(&bar, context,
                   !line->own[QUIET] && isatty(STDERR_FILENO) &&
                       !(rows_printed && isatty(STDOUT_FILENO)));
    status = hbk_run(context, operation->name, line->arguments, &outputs, error);
    progress_finish(&bar);
    if (status == HBK_OK)
        status = report(outputs.result, line, rows_printed, error);
    if (status == HBK_OK && operation->product == HBK_MAKES_MODEL && !line->has_output &&
        !line->own[QUIET])
        fputs("note: the model was not saved; -o MODEL saves it\n", stderr);
    *passed = status != HBK_OK || hbk_result_passed(outputs.result);
    hbk_model_free(outputs.model);
    hbk_result_free(outputs.result);
    hbk_context_free(context);
    return status;
}

/* Becomes the server, a program that lies beside this one. */
static hbk_status serve(char **words, hbk_error *error) {
    static const char suffix[] = "-serve";
    char path[PATH_MAX + sizeof suffix] = "";
    const ssize_t length = readlink("/proc/self/exe", path, PATH_MAX);
    memcpy(path + (length > 0 ? length : 0), suffix, sizeof suffix);
    execv(path, words);
    return FAIL(HBK_IO_FAILED, "cannot run %s: %s", path, strerror(errno));
}

static hbk_status run_command(int count, char **words, bool *passed, hbk_error *error) {
    const bool asks_help = strcmp(words[0], "help") == 0;
    if (strcmp(words[asks_help], hbk_decider_options()->name) == 0)
        return serve(asks_help ? (char *[]){"serve", "--help", NULL} : words, error);
    const hbk_operation_info *operation;
    hbk_status status = hbk_operation_find(words[asks_help], &operation, error);
    if (status != HBK_OK)
        return status;
    command_line line = {0};
    if (!asks_help)
        status = parse_command_line(operation, OWN_OPTIONS, count, words, &line, error);
    if (asks_help || line.asks_help)
        print_help(operation, OWN_OPTIONS);
    else if (status == HBK_OK)
        status = run(operation, &line, passed, error);
    free(line.arguments);
    return status;
}

int main(int count, char **words) {
    if (count < 2) {
        print_overview(stderr);
        return EXIT_BAD_USAGE;
    }
    if (strcmp(words[1], "--version") == 0)
        return puts("holdback " HBK_VERSION) < 0;
    if (strcmp(words[1], "--help") == 0 || strcmp(words[1], "-h") == 0 ||
        (strcmp(words[1], "help") == 0 && count == 2)) {
        print_overview(stdout);
        return EXIT_SUCCESS;
    }
    hbk_error error;
    bool passed = true;
    const hbk_status status = run_command(count - 1, words + 1, &passed, &error);
    return passed ? exit_status(status, &error) : EXIT_GATE_FAILED;
}
