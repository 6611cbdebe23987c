#include "api/logs.h"
#include "log/records.h"

enum {
    OFF,
    ON
};

typedef struct exploration_options {
    const char *log;
    int state;
} exploration_options;

static const hbk_option declared[] = {
    HBK_LOG(exploration_options),
    {"state", HBK_OPTION_CHOICE, offsetof(exploration_options, state), "off|on",
     "without it, nothing changes", .choices = HBK_CHOICES("off", "on"), .positional = true},
    {0},
};

static hbk_status run(hbk_call *call, const void *given, hbk_error *error) {
    const exploration_options *options = given;
    hbk_log *log;
    HBK_TRY(hbk_open_log(call, options->log, &log, error));
    if (options->state != HBK_UNSET) {
        HBK_TRY(hbk_log_begin(log, error));
        HBK_TRY(hbk_log_end(log, hbk_log_set_stopped(log, options->state == OFF, error), error));
    }
    bool stopped;
    HBK_TRY(hbk_log_is_stopped(log, &stopped, error));
    hbk_detail(hbk_put_flag(&call->job.result->root, "enabled", !stopped));
    hbk_summarise(call->job.result, "%s",
                  stopped ? "Exploration is off: no decider on this log reverses a block."
                          : "Exploration is on: deciders on this log follow their policy.");
    return HBK_OK;
}

const hbk_operation hbk_exploration_operation = {
    {"exploration", "stop or resume exploring at once, for every decider on a log",
     "holdback exploration decisions.db off", HBK_MAKES_RESULT},
    declared,
    sizeof(exploration_options),
    run,
};
