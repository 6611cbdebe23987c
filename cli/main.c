/* The `holdback` command: parse, run one operation, print. */
#include "arguments.h"
#include "help.h"
#include "progress.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    EXIT_BAD_USAGE = 2
};

static hbk_status print_result(const hbk_result *result, hbk_format format, FILE *out,
                               hbk_error *error) {
    char *text;
    hbk_status status = hbk_result_render(result, format, &text, error);
    if (status == HBK_OK && (fputs(text, out) < 0 || fflush(out) != 0)) {
        snprintf(error->message, sizeof error->message, "cannot print: %s", strerror(errno));
        status = HBK_IO_FAILED;
    }
    free(text);
    return status;
}

static hbk_status report(const hbk_result *result, const command_line *line, bool rows_printed,
                         hbk_error *error) {
    /* Rows keep standard output to themselves, so that it stays a table. */
    if (line->flags[FLAG_JSON])
        return print_result(result, HBK_FORMAT_JSON, rows_printed ? stderr : stdout, error);
    if (line->flags[FLAG_QUIET])
        return HBK_OK;
    const hbk_status status = print_result(result, HBK_FORMAT_FINDINGS, stderr, error);
    return status != HBK_OK || rows_printed ? status
                                            : print_result(result, HBK_FORMAT_TEXT, stdout, error);
}

static hbk_status run(const hbk_operation_info *operation, const command_line *line,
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
                   !line->flags[FLAG_QUIET] && isatty(STDERR_FILENO) &&
                       !(rows_printed && isatty(STDOUT_FILENO)));
    status = hbk_run(context, operation->name, line->arguments, &outputs, error);
    progress_finish(&bar);
    if (status == HBK_OK)
        status = report(outputs.result, line, rows_printed, error);
    if (status == HBK_OK && operation->product == HBK_MAKES_MODEL && !line->has_output &&
        !line->flags[FLAG_QUIET])
        fputs("note: the model was not saved; -o MODEL saves it\n", stderr);
    hbk_model_free(outputs.model);
    hbk_result_free(outputs.result);
    hbk_context_free(context);
    return status;
}

static hbk_status run_command(int count, char **words, hbk_error *error) {
    const bool asks_help = strcmp(words[0], "help") == 0;
    const hbk_operation_info *operation;
    hbk_status status = hbk_operation_find(words[asks_help], &operation, error);
    if (status != HBK_OK)
        return status;
    command_line line = {0};
    if (!asks_help)
        status = parse_command_line(operation, count, words, &line, error);
    if (asks_help || line.flags[FLAG_HELP])
        print_help(operation);
    else if (status == HBK_OK)
        status = run(operation, &line, error);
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
    const hbk_status status = run_command(count - 1, words + 1, &error);
    if (status == HBK_OK)
        return EXIT_SUCCESS;
    fprintf(stderr, "holdback: %s\n", error.message);
    return status == HBK_BAD_USAGE ? EXIT_BAD_USAGE : EXIT_FAILURE;
}
