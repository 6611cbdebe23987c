#include "workflow/plan.h"

#include "feature/forecast.h"
#include "workflow/gap.h"

#include <math.h>

enum {
    MOST_TRIALS = 100000
};

#define FIELD(name) offsetof(hbk_learning_options, name)

const hbk_option hbk_learning_options_declared[] = {
    {"learner", HBK_OPTION_CHOICE, FIELD(learner), NULL,
     "auto blends boosted trees and a linear model", .fallback = "auto",
     .choices = HBK_CHOICES(HBK_LEARNER_NAMES, "auto")},
    {"task", HBK_OPTION_CHOICE, FIELD(task), NULL, "what to predict, if the labels leave it open",
     .choices = HBK_CHOICES(HBK_TASK_NAMES)},
    {"set", HBK_OPTION_REPEATED, FIELD(settings), "NAME=VALUE",
     "fix a setting, such as trees, max_depth, min_leaf, learning_rate, loss, degree, l1 or l2"},
    {"fit-only", HBK_OPTION_FLAG, FIELD(fit_only), NULL,
     "fit the learner as it is set: no early stopping, no calibration and, in train, no test"},
    {"tune", HBK_OPTION_INTEGER, FIELD(tune), "TRIALS", "try this many more settings",
     .most = MOST_TRIALS},
    {"tune-time", HBK_OPTION_DURATION, FIELD(tune_time), "5m", "try more settings for this long"},
    {"horizon", HBK_OPTION_INTEGER, FIELD(horizon), "N",
     "predict the label this many rows later in its series", .least = 1, .most = HBK_MOST_HORIZON},
    HBK_GAP(hbk_learning_options),
    {0},
};

hbk_status hbk_plan_make(const hbk_learning_options *options, const hbk_roles *roles,
                         hbk_arena *arena, hbk_plan *plan, hbk_error *error) {
    if (options->horizon != HBK_UNSET && !roles->time)
        return HBK_FAIL(error, HBK_BAD_USAGE, "--horizon needs --time");
    if (options->horizon != HBK_UNSET &&
        (roles->positive || (options->task != HBK_UNSET && options->task != HBK_REGRESSION)))
        return HBK_FAIL(error, HBK_BAD_USAGE, "--horizon forecasts a number, not a class");

    const bool automatic = options->learner == HBK_LEARNER_AUTO, timed = !isnan(options->tune_time);
    *plan = (hbk_plan){automatic ? "auto" : hbk_learner_name(options->learner),
                       automatic,
                       hbk_learner_of(automatic ? HBK_LEARNER_BOOST : options->learner),
                       .fit_only = options->fit_only,
                       .trials = options->tune != HBK_UNSET ? (size_t)options->tune
                                 : timed                    ? MOST_TRIALS
                                                            : 0,
                       .seconds = timed ? options->tune_time : INFINITY};
    hbk_options_reset(hbk_feature_options_declared, &plan->features);
    const char *place = hbk_arena_format(arena, "--set, with --learner %s", plan->name);
    if (!place)
        return HBK_OUT_OF_MEMORY(error);
    for (size_t i = 0; i < options->settings.count; i++)
        HBK_TRY(hbk_error_within(error,
                                 hbk_learner_set(&plan->learner, &plan->features,
                                                 options->settings.items[i], arena, error),
                                 place));
    return HBK_OK;
}
