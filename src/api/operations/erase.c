#include "log/erase.h"

#include "api/logs.h"
#include "io/cell.h"
#include "report/cell.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    NO,
    YES
};

enum {
    QUICKLY_REWRITTEN_BYTES = 32 << 20
};

typedef struct erase_options {
    const char *log, *before, *secret;
    hbk_list matches;
    int rewrite;
} erase_options;

static const hbk_option declared[] = {
    HBK_LOG(erase_options),
    {"before", HBK_OPTION_TEXT, offsetof(erase_options, before), "TIME",
     "erase the decisions made before this time"},
    {"match", HBK_OPTION_REPEATED, offsetof(erase_options, matches), "COL=VALUE",
     "erase the decisions whose input has this value, plain or hashed"},
    {"secret", HBK_OPTION_TEXT, offsetof(erase_options, secret), "FILE",
     "the log's secret, if it is not LOG.secret; --match needs it"},
    {"rewrite", HBK_OPTION_CHOICE, offsetof(erase_options, rewrite), "no|yes",
     "rewrite the file so that no trace stays, while deciders wait; without it, yes",
     .choices = HBK_CHOICES("no", "yes")},
    {0},
};

/* A log has a write-ahead file while a process has it open. */
static bool would_stall_a_server(const char *log) {
    char resolved[PATH_MAX], journal[PATH_MAX + sizeof "-wal"];
    struct stat file;
    if (!realpath(log, resolved) || stat(resolved, &file) != 0)
        return false;
    snprintf(journal, sizeof journal, "%s-wal", resolved);
    return file.st_size > QUICKLY_REWRITTEN_BYTES && access(journal, F_OK) == 0;
}

static hbk_status run(hbk_call *call, const void *given, hbk_error *error) {
    const erase_options *options = given;
    hbk_erasure erasure = {.before = NAN,
                           .matches = options->matches,
                           .secret = options->secret,
                           .rewrite = options->rewrite != NO};
    if (!options->before == !options->matches.count)
        return HBK_FAIL(error, HBK_BAD_USAGE, "give --before TIME or --match COL=VALUE, not both");
    if (options->before && (!hbk_cell_time(NULL, hbk_text_of(options->before), &erasure.before) ||
                            !hbk_is_log_time(erasure.before)))
        return HBK_FAIL(error, HBK_BAD_USAGE, "before: '%s' is not a date, or seconds since 1970",
                        options->before);
    if (options->rewrite == HBK_UNSET && would_stall_a_server(options->log))
        return HBK_FAIL(error, HBK_BAD_USAGE,
                        "%s is large and in use: add --rewrite yes, which holds up decisions, or "
                        "--rewrite no, which can leave traces of the rows in the file",
                        options->log);
    hbk_log *log;
    size_t erased;
    HBK_TRY(hbk_open_log(call, options->log, &log, error));
    HBK_TRY(hbk_log_erase(&call->job, log, &erasure, &erased, error));
    hbk_detail(hbk_put_count(&call->job.result->root, "erased", erased));
    hbk_summarise(call->job.result, "Erased %s decisions, with their outcomes and overrides.",
                  hbk_readable((double)erased).text);
    return HBK_OK;
}

const hbk_operation hbk_erase_operation = {
    {"erase", "remove old decisions, or one customer's, from a log for good",
     "holdback erase decisions.db --before 2025-01-01\n"
     "holdback erase decisions.db --match customer=c1042",
     HBK_MAKES_RESULT},
    declared,
    sizeof(erase_options),
    run,
};
