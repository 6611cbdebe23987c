#include "workflow/evaluation/options.h"

#include "base/number.h"

#include <math.h>
#include <stdio.h>

#define FIELD(name) offsetof(hbk_evaluation_options, name)

static const hbk_option log_declared[] = {
    {"estimator", HBK_OPTION_CHOICE, FIELD(estimator), NULL,
     "how seen rows stand for blocked ones: 1/p calibrated to the log's counts, plain 1/p, or "
     "doubly robust",
     .fallback = "calibrated", .choices = HBK_CHOICES(HBK_ESTIMATOR_NAMES)},
    {"logged-score", HBK_OPTION_TEXT, FIELD(logged_score), "COL",
     "the live model's score, if it is neither --score nor --against; it narrows the intervals"},
    {"least-propensity", HBK_OPTION_NUMBER, FIELD(least_propensity), "P",
     "the policy's floor, for a log that holds no blocked rows", .least = 1e-12, .most = 1},
    {"block", HBK_OPTION_DURATION, FIELD(block), "1d",
     "resample blocks of time this long, where rows close in time are not independent"},
    {0},
};

static const hbk_option money_declared[] = {
    {"gain", HBK_OPTION_NUMBER, FIELD(gain), "X", "earned on each negative row that is allowed"},
    {"margin", HBK_OPTION_NUMBER, FIELD(margin), "SHARE",
     "the share of its amount that is earned on such a row", .most = INFINITY},
    {"loss", HBK_OPTION_NUMBER, FIELD(loss), "X", "lost on each positive row that is allowed"},
    {"loss-share", HBK_OPTION_NUMBER, FIELD(loss_share), "SHARE",
     "the share of its amount that is lost on such a row (default 1 with --margin, else 0)",
     .most = INFINITY},
    {"flag-cost", HBK_OPTION_NUMBER, FIELD(flag_cost), "X", "spent on each row that is flagged"},
    {"goal", HBK_OPTION_LIST, FIELD(goals), "GOAL",
     "find the threshold for profit, precision=X, recall=X or fpr=X"},
    {0},
};

const hbk_option hbk_evaluation_options_declared[] = {
    {"score", HBK_OPTION_TEXT, FIELD(score), "COL",
     "the scores or predictions; or such as 'p_*' for a column of probabilities for each class"},
    {"model", HBK_OPTION_INPUT, FIELD(model), "MODEL", "score the rows with this model instead"},
    {"threshold", HBK_OPTION_NUMBER, FIELD(threshold), "T",
     "flag rows that score at least T (default: as the live model did, else 0.5)"},
    {"against", HBK_OPTION_INPUT, FIELD(against), "COL|MODEL", "a second model to compare with"},
    {"against-threshold", HBK_OPTION_NUMBER, FIELD(against_threshold), "T",
     "its threshold (default: the one that flags as many rows)"},
    {"task", HBK_OPTION_CHOICE, FIELD(task), NULL, "if the labels leave it unclear",
     .choices = HBK_CHOICES(HBK_TASK_NAMES)},
    {"metrics", HBK_OPTION_LIST, FIELD(metrics), "A,B",
     "only these metrics and curves, such as recall,auc,roc"},
    {"by", HBK_OPTION_TEXT, FIELD(by), "COL", "also evaluate each value of this column"},
    {"period", HBK_OPTION_TEXT, FIELD(period), "PERIOD",
     "also evaluate each hour, day, week, month, quarter, year or such as 3d of --time; or none",
     .fallback = "auto"},
    HBK_ROLES(hbk_evaluation_options, HBK_OUTCOME_ROLES ",amount", NULL),
    {"Logs", .members = log_declared},
    {"Profit and thresholds", .members = money_declared},
    HBK_INTERVAL_OPTIONS(hbk_evaluation_options),
    {0},
};

bool hbk_offers_curve(hbk_model_task task, hbk_curve_kind kind) {
    return task == HBK_BINARY || (task == HBK_MULTICLASS && kind == HBK_CALIBRATION);
}

static void add_metric(hbk_request *request, const hbk_metric *metric) {
    for (size_t i = 0; i < request->metric_count; i++)
        if (request->metrics[i] == metric)
            return;
    request->metrics[request->metric_count++] = metric;
}

hbk_status hbk_request_named(hbk_model_task task, const char *name, hbk_request *request,
                             hbk_error *error) {
    const hbk_metric *metric = hbk_metric_named(task, name);
    if (metric) {
        add_metric(request, metric);
        return HBK_OK;
    }
    char offered[600] = "";
    size_t used = 0;
    for (size_t i = 0; (metric = hbk_metric_at(task, i)); i++)
        used += (size_t)snprintf(offered + used, sizeof offered - used, ", %s", metric->name);
    for (hbk_curve_kind kind = 0; kind < HBK_CURVE_COUNT; kind++) {
        if (!hbk_offers_curve(task, kind))
            continue;
        if (strcmp(name, hbk_curve_of(kind).name) == 0) {
            request->curves[kind] = true;
            return HBK_OK;
        }
        used += (size_t)snprintf(offered + used, sizeof offered - used, ", %s",
                                 hbk_curve_of(kind).name);
    }
    return HBK_FAIL(error, HBK_BAD_USAGE, "a %s task has no metric '%.60s'; it has %s",
                    hbk_task_name(task), name, offered + 2);
}

static double or_else(double value, double fallback) {
    return isnan(value) ? fallback : value;
}

static hbk_costs costs_of(const hbk_evaluation_options *options) {
    const bool by_amount = !isnan(options->margin) || !isnan(options->loss_share);
    const double flag_cost = or_else(options->flag_cost, 0);
    return (hbk_costs){
        .given = by_amount || !isnan(options->gain) || !isnan(options->loss) ||
                 !isnan(options->flag_cost),
        .values = {
            [HBK_BY_COUNT] = {[HBK_TRUE_NEGATIVE] = or_else(options->gain, 0),
                              [HBK_FALSE_NEGATIVE] = -or_else(options->loss, 0),
                              [HBK_FALSE_POSITIVE] = -flag_cost,
                              [HBK_TRUE_POSITIVE] = -flag_cost},
            [HBK_BY_AMOUNT] = {[HBK_TRUE_NEGATIVE] = or_else(options->margin, 0),
                               [HBK_FALSE_NEGATIVE] = -or_else(options->loss_share, by_amount)}}};
}

static hbk_status fail_without_costs(hbk_error *error) {
    return HBK_FAIL(error, HBK_BAD_USAGE,
                    "profit needs what is earned and lost: --gain and --loss, or --margin with "
                    "--amount");
}

static hbk_status add_goal(const char *text, hbk_request *request, hbk_error *error) {
    if (strcmp(text, "profit") == 0)
        return request->costs.given ? HBK_OK : fail_without_costs(error);
    if (request->goal_count == HBK_MOST_GOALS)
        return HBK_FAIL(error, HBK_BAD_USAGE, "there can be at most %d goals", HBK_MOST_GOALS);
    static const char *const names[] = {"precision", "recall", "fpr"};
    for (size_t i = 0; i < HBK_COUNT(names); i++) {
        const size_t length = strlen(names[i]);
        hbk_goal goal = {hbk_metric_named(HBK_BINARY, names[i])};
        if (strncmp(text, names[i], length) == 0 && text[length] == '=' &&
            hbk_parse_number(text + length + 1, &goal.value) && goal.value >= 0 &&
            goal.value <= 1) {
            request->goals[request->goal_count++] = goal;
            return HBK_OK;
        }
    }
    return HBK_FAIL(error, HBK_BAD_USAGE,
                    "--goal takes profit, or precision=X, recall=X or fpr=X with X from 0 to 1; "
                    "not '%.60s'",
                    text);
}

static void request_everything(hbk_model_task task, bool ranked, hbk_request *request) {
    const hbk_metric *metric;
    for (size_t i = 0; (metric = hbk_metric_at(task, i)); i++)
        if (metric->formula &&
            (ranked || metric->section == HBK_CONFUSION || metric->section == HBK_CLASSES))
            add_metric(request, metric);
    for (hbk_curve_kind kind = 0; kind < HBK_CURVE_COUNT; kind++)
        request->curves[kind] = ranked && hbk_offers_curve(task, kind);
    request->by_class = task == HBK_MULTICLASS;
}

static hbk_status check_request(const hbk_evaluation_options *options, hbk_model_task task,
                                bool ranked, const hbk_request *request, hbk_error *error) {
    if (task != HBK_BINARY && (request->costs.given || request->goal_count ||
                               !isnan(options->threshold) || !isnan(options->against_threshold)))
        return HBK_FAIL(error, HBK_BAD_USAGE,
                        "thresholds, goals and profit need two classes, and the task is %s; "
                        "--positive sets one label against the rest",
                        hbk_task_name(task));
    if ((!isnan(options->margin) || !isnan(options->loss_share)) && !options->roles.amount)
        return HBK_FAIL(error, HBK_BAD_USAGE, "--margin and --loss-share need --amount");
    bool needs_scores = request->goal_count || memchr(request->curves, true, HBK_CURVE_COUNT);
    for (size_t i = 0; i < request->metric_count; i++) {
        if (!request->metrics[i]->formula && !request->costs.given)
            return fail_without_costs(error);
        needs_scores |= request->metrics[i]->section == HBK_BINS;
    }
    if (needs_scores && !ranked)
        return HBK_FAIL(error, HBK_BAD_USAGE,
                        "curves, goals and AUC need scores: give --score or --model");
    return HBK_OK;
}

hbk_status hbk_request_of(const hbk_evaluation_options *options, hbk_model_task task, bool ranked,
                          hbk_request *request, hbk_error *error) {
    *request = (hbk_request){.costs = costs_of(options),
                             .bounding = {&options->interval, options->least_propensity}};
    if (!options->metrics.count)
        request_everything(task, ranked, request);
    for (size_t i = 0; i < options->metrics.count; i++)
        HBK_TRY(hbk_request_named(task, options->metrics.items[i], request, error));
    if (request->costs.given) {
        const hbk_metric *profit = hbk_metric_named(HBK_BINARY, "profit");
        add_metric(request, profit);
        if (ranked)
            request->goals[request->goal_count++] = (hbk_goal){profit, NAN};
    }
    for (size_t i = 0; i < options->goals.count; i++)
        HBK_TRY(add_goal(options->goals.items[i], request, error));
    return check_request(options, task, ranked, request, error);
}

int hbk_task_asked(const hbk_evaluation_options *options) {
    if (options->task != HBK_UNSET)
        return options->task;
    if (options->roles.positive)
        return HBK_BINARY;
    return options->metrics.count && hbk_metric_named(HBK_REGRESSION, options->metrics.items[0])
               ? HBK_REGRESSION
               : HBK_UNSET;
}
