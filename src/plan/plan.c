/* A block of value v and risk q, let through with probability p, adds v^2 q (1 - q) (1/p - 1) to
 * the variance of the estimated positives, and p c to the cost: c is 1 under a share of the blocks,
 * and q times its amount under a loss. The least variance for a cost is Neyman's allocation,
 *
 *     p proportional to v sqrt(q (1 - q) / c),
 *
 * which is a curve in the score times a power of the amount, as a policy is. */
#include "plan/plan.h"

#include "base/chart.h"
#include "base/number.h"
#include "base/sort.h"
#include "plan/history.h"
#include "report/cell.h"

#include <math.h>
#include <stdio.h>

#define FIELD(name) offsetof(hbk_plan_options, name)

const hbk_option hbk_plan_options_declared[] = {
    {"score", HBK_OPTION_TEXT, FIELD(score), "COL", "the live model's scores", .required = true},
    {"threshold", HBK_OPTION_NUMBER, FIELD(threshold), "T", "it blocks scores from T up",
     .required = true},
    {"budget-share", HBK_OPTION_NUMBER, FIELD(budget_share), "SHARE",
     "let through this share of the blocks", .least = 0, .most = 1, .exclusive = true},
    {"budget-loss", HBK_OPTION_TEXT, FIELD(budget_loss), "5000/day",
     "or expect to lose this much a day, week, month or year to positives let through"},
    {"assume-precision", HBK_OPTION_NUMBER, FIELD(precision), "P",
     "the share of the blocks that is positive; without it, as the labels or the scores say",
     .least = 0, .most = 1, .exclusive = true},
    {"assume-recall", HBK_OPTION_NUMBER, FIELD(recall), "R",
     "the share of the positives that is blocked; it changes the widths, not the policy",
     .least = 0, .most = 1, .exclusive = true},
    {"days", HBK_OPTION_NUMBER, FIELD(days), "N", "how many days the table spans, without --time",
     .least = 0, .most = INFINITY, .exclusive = true},
    {"width", HBK_OPTION_NUMBER, FIELD(width), "W",
     "say how long a recall interval this wide takes", .fallback = "0.1", .least = 0, .most = 1,
     .exclusive = true},
    {"by-count", HBK_OPTION_FLAG, FIELD(by_count), NULL,
     "with --amount, plan for figures by rows and not by money"},
    {"no-unit", HBK_OPTION_FLAG, FIELD(no_unit), NULL,
     "rows will be decided without --unit, so no lucky unit can come back"},
    HBK_ROLES(hbk_plan_options, HBK_OUTCOME_ROLES ",amount", NULL),
    {0},
};

enum {
    CURVE_POINTS = 9
};

/* How many rows at the least probability a lucky unit's return adds to an interval's width. This is
 * what `evaluate` gives on simulated payments, where such a unit has a few later rows. */
static const double RETURNER_WIDENING = 4;

typedef struct budget {
    bool is_loss;
    double total; /* blocks or money, over the whole history */
} budget;

/* A policy's sums over the history. */
typedef struct outlook {
    double let_through, loss, worst_loss;
    double blocked, caught;  /* values */
    double drawn_variance;   /* of `caught`, from the draws */
    double natural_variance; /* of `caught`, were every outcome seen */
    double phantom;          /* the value that one more row let through would stand for */
    double returner;         /* the same for a lucky unit's later row, at the least probability */
} outlook;

static outlook outlook_of(const hbk_history *history, const hbk_policy *policy) {
    outlook sums = {0};
    for (size_t i = 0; i < history->count; i++) {
        const hbk_past_block *block = &history->blocks[i];
        const double p = hbk_policy_probability(policy, block->score, block->amount);
        const double square = block->value * block->value;
        sums.let_through += p;
        sums.loss += p * block->risk * block->amount;
        sums.worst_loss += p * block->amount;
        sums.blocked += block->value;
        sums.caught += block->value * block->risk;
        sums.drawn_variance += square * block->risk * (1 - block->risk) * (1 / p - 1);
        sums.natural_variance += square * block->risk;
        sums.phantom += square / p;
        sums.returner = fmax(sums.returner, history->has_units / p);
    }
    sums.returner *= sums.blocked / (double)history->count;
    sums.phantom /= sums.blocked;
    return sums;
}

typedef struct widths {
    double precision, recall;
} widths;

/* The delta method, plus the unseen heavy rows that `evaluate` allows for. */
static widths widths_after(const hbk_history *history, const outlook *sums, double days) {
    const double scale = days / history->days, z = 1.96;
    const double caught = sums->caught, missed = history->missed, all = caught + missed;
    const double drawn = sums->drawn_variance, share = caught / sums->blocked;
    const double phantom = sums->phantom / 2 / scale,
                 returner = RETURNER_WIDENING * sums->returner / scale;
    const double of_precision = drawn + sums->natural_variance * (1 - share);
    const double of_recall = missed * missed * (drawn + sums->natural_variance) +
                             caught * caught * history->missed_squares;
    return (widths){
        fmin(1, (2 * z * sqrt(of_precision / scale) + phantom + returner) / sums->blocked),
        fmin(1, (2 * z * sqrt(of_recall / scale) + missed * phantom + caught * returner) /
                    (all * all))};
}

static double days_until(const hbk_history *history, const outlook *sums, double width) {
    double low = 0, high = 1e6;
    while (high - low > 0.01)
        *(widths_after(history, sums, (low + high) / 2).recall > width ? &low : &high) =
            (low + high) / 2;
    return high;
}

static double three_digits(double number, double (*rounding)(double)) {
    char text[HBK_NUMBER_SIZE];
    const double unit = pow(10, floor(log10(number)) - 2);
    snprintf(text, sizeof text, "%.3g", rounding(number / unit) * unit);
    return hbk_parse_number(text, &number) ? number : 0;
}

/* Scales `shape` into the policy's points, as far up as the budget allows. */
static void fit_budget(const hbk_history *history, budget allowed, const double *shape,
                       hbk_policy_point *points, const hbk_policy *policy) {
    for (double low = -40, high = 40;;) {
        const bool found = high - low < 1e-4;
        const double scale = found ? low : (low + high) / 2;
        for (size_t i = 0; i < policy->point_count; i++)
            points[i].probability = three_digits(fmin(1, shape[i] * exp(scale)), floor);
        if (found)
            return;
        const outlook sums = outlook_of(history, policy);
        *((allowed.is_loss ? sums.loss : sums.let_through) <= allowed.total ? &low : &high) = scale;
    }
}

/* Below this amount the policy takes no notice of amounts: the tenth percentile of the blocks'. */
static hbk_status find_reference(const hbk_job *job, const hbk_history *history, double *reference,
                                 hbk_error *error) {
    double *amounts;
    size_t count = 0;
    HBK_TRY(HBK_NEW(job->arena, amounts, history->count, error));
    for (size_t i = 0; i < history->count; i++)
        if (history->blocks[i].amount > 0)
            amounts[count++] = history->blocks[i].amount;
    if (!count)
        return HBK_FAIL(error, HBK_BAD_DATA, "every blocked row has an amount of 0");
    HBK_TRY(hbk_sort_numbers(amounts, count, error));
    *reference = three_digits(amounts[count / 10], round);
    return HBK_OK;
}

static hbk_status design(const hbk_job *job, const hbk_history *history, budget allowed,
                         hbk_policy *policy, hbk_error *error) {
    hbk_policy_point *points;
    double shape[CURVE_POINTS];
    HBK_TRY(HBK_NEW(job->arena, points, CURVE_POINTS, error));
    policy->points = points;
    for (size_t i = 0; i < CURVE_POINTS; i++) {
        const hbk_past_block *block =
            &history->blocks[(history->count - 1) * i / (CURVE_POINTS - 1)];
        if (i > 0 && block->score == points[policy->point_count - 1].score)
            continue;
        points[policy->point_count].score = block->score;
        shape[policy->point_count++] =
            sqrt((1 - block->risk) * (allowed.is_loss ? 1 : block->risk));
    }
    policy->amount_power = history->by_money - 0.5 * allowed.is_loss;
    HBK_TRY(find_reference(job, history, &policy->amount_reference, error));
    fit_budget(history, allowed, shape, points, policy);
    /* The curve cannot pass 1, so a larger budget has to go on to larger amounts. */
    for (int tries = 0; policy->amount_power < 0 && points->probability == 1 && tries < 60;
         tries++) {
        policy->amount_reference = three_digits(policy->amount_reference * 1.5, round);
        fit_budget(history, allowed, shape, points, policy);
    }
    return HBK_OK;
}

/* Neyman's allocation leaves a few rows with very small probabilities, and an honest interval must
 * allow for what one of them could have been. So floors are tried, up to the flat policy itself. */
static hbk_status choose_policy(const hbk_job *job, const hbk_history *history, budget allowed,
                                double width, const hbk_policy *flat, hbk_policy *best,
                                hbk_error *error) {
    static const double floor_shares[] = {0.98, 0.95, 0.9, 0.8, 0.65, 0.5, 0.35, 0.2, 0.1};
    outlook sums = outlook_of(history, flat);
    double fewest_days = days_until(history, &sums, width);
    *best = *flat;
    for (size_t i = 0; i < HBK_COUNT(floor_shares); i++) {
        hbk_policy policy = hbk_policy_at(flat->threshold);
        policy.floor = three_digits(floor_shares[i] * flat->points->probability, floor);
        HBK_TRY(design(job, history, allowed, &policy, error));
        sums = outlook_of(history, &policy);
        if (days_until(history, &sums, width) < fewest_days) {
            fewest_days = days_until(history, &sums, width);
            *best = policy;
        }
    }
    return HBK_OK;
}

static void put_costs(const hbk_history *history, const hbk_plan_options *options,
                      const outlook *sums, hbk_value *into) {
    hbk_caption(hbk_put_number(into, "share", sums->let_through / (double)history->count),
                "share of blocks");
    hbk_caption(hbk_put_number(into, "rows_per_day", sums->let_through / history->days),
                "rows a day");
    if (options->roles.amount) {
        hbk_caption(hbk_put_number(into, "loss_per_day", sums->loss / history->days), "loss a day");
        hbk_caption(hbk_put_number(into, "worst_loss_per_day", sums->worst_loss / history->days),
                    "if all are positive");
    }
    hbk_caption(
        hbk_put_number(into, "days_needed", ceil(days_until(history, sums, options->width))),
        "days to recall within %g", options->width);
}

static void put_widths(const hbk_history *history, const outlook *planned, const outlook *flat,
                       hbk_value *into) {
    static const double spans[] = {7, 30, 90, 180, 365};
    for (size_t i = 0; i < HBK_COUNT(spans); i++) {
        const widths ours = widths_after(history, planned, spans[i]);
        const widths theirs = widths_after(history, flat, spans[i]);
        hbk_value *row = hbk_put_object(into, NULL);
        hbk_put_number(row, "days", spans[i]);
        hbk_caption(hbk_put_number(row, "let_through",
                                   round(planned->let_through * spans[i] / history->days)),
                    "let through");
        hbk_put_number(row, "precision", ours.precision);
        hbk_put_number(row, "recall", ours.recall);
        hbk_caption(hbk_put_number(row, "flat_precision", theirs.precision), "precision if flat");
        hbk_caption(hbk_put_number(row, "flat_recall", theirs.recall), "recall if flat");
    }
    hbk_draw(
        into,
        (hbk_chart){
            HBK_LINES, "days", {"recall", "flat_recall"}, .y_title = "width", .logarithmic = true});
    hbk_draw(into, (hbk_chart){HBK_LINES,
                               "days",
                               {"precision", "flat_precision"},
                               .y_title = "width",
                               .logarithmic = true});
}

/* A block's chance also depends on its amount, so this shows what past blocks would have had. */
static void draw_chances(const hbk_history *history, const hbk_policy *policy,
                         const hbk_policy *flat, hbk_value *parent) {
    hbk_value *points = hbk_detail(hbk_put_array(parent, "chances"));
    hbk_caption(points, "The chance that a block is let through");
    hbk_draw(points, (hbk_chart){HBK_LINES,
                                 "score",
                                 {"plan", "flat"},
                                 .note = "The mean over past blocks with such scores.",
                                 .y_title = "probability"});
    const size_t parts = HBK_MIN(history->count, (size_t)CURVE_POINTS);
    for (size_t part = 0; part < parts; part++) {
        const size_t first = history->count * part / parts,
                     end = history->count * (part + 1) / parts;
        double scores = 0, chances = 0;
        for (const hbk_past_block *block = history->blocks + first; block < history->blocks + end;
             block++) {
            scores += block->score;
            chances += hbk_policy_probability(policy, block->score, block->amount);
        }
        hbk_value *point = hbk_put_object(points, NULL);
        hbk_put_number(point, "score", scores / (double)(end - first));
        hbk_put_number(point, "plan", chances / (double)(end - first));
        hbk_put_number(point, "flat", flat->points->probability);
    }
}

static void report(const hbk_history *history, const hbk_plan_options *options,
                   const hbk_policy *policy, const hbk_policy *flat_policy, hbk_result *result) {
    const outlook planned = outlook_of(history, policy), flat = outlook_of(history, flat_policy);
    hbk_summarise(result, "Of %s blocks a day, the plan lets %s through.",
                  hbk_readable((double)history->count / history->days).text,
                  hbk_readable(planned.let_through / history->days).text);
    if (options->roles.amount)
        hbk_summarise(result, "Expect to lose %s a day, or %s if every one of them is positive.",
                      hbk_readable(round(planned.loss / history->days)).text,
                      hbk_readable(round(planned.worst_loss / history->days)).text);
    hbk_summarise(result,
                  "A recall interval %g wide%s takes %s days of mature outcomes; a flat %.2g%% "
                  "on the same budget takes %s.",
                  options->width, history->by_money ? ", by money," : "",
                  hbk_readable(ceil(days_until(history, &planned, options->width))).text,
                  100 * flat_policy->points->probability,
                  hbk_readable(ceil(days_until(history, &flat, options->width))).text);
    hbk_detail(hbk_put_count(&result->root, "rows", history->rows));
    hbk_detail(hbk_put_count(&result->root, "blocks", history->count));
    hbk_value *costs = hbk_caption(hbk_put_object(&result->root, "costs"), "What it lets through");
    put_costs(history, options, &planned, hbk_put_object(costs, "plan"));
    put_costs(history, options, &flat, hbk_put_object(costs, "flat"));
    if (result->for_page)
        draw_chances(history, policy, flat_policy, &result->root);
    put_widths(history, &planned, &flat,
               hbk_caption(hbk_put_array(&result->root, "widths"),
                           "The widths of 95%% intervals to expect, by %s",
                           history->by_money ? "money" : "rows"));
}

static hbk_status read_loss(const hbk_plan_options *options, double *per_day, hbk_error *error) {
    static const struct {
        const char *name;
        double days;
    } spans[] = {{"/day", 1}, {"/week", 7}, {"/month", 365.25 / 12}, {"/year", 365.25}};
    const char *text = options->budget_loss;
    const char *span = hbk_scan_number(text, text + strlen(text), per_day);
    if (!options->roles.amount)
        return HBK_FAIL(error, HBK_BAD_USAGE, "--budget-loss needs --amount");
    for (size_t i = 0; i < HBK_COUNT(spans); i++) {
        if (span != text && strcmp(span, spans[i].name) == 0 && *per_day > 0) {
            *per_day /= spans[i].days;
            return HBK_OK;
        }
    }
    return HBK_FAIL(error, HBK_BAD_USAGE,
                    "budget-loss: '%s' is not such as 5000/day, /week, /month or /year", text);
}

hbk_status hbk_plan(const hbk_job *job, hbk_source *source, const hbk_plan_options *options,
                    hbk_policy *policy, hbk_error *error) {
    double loss_per_day = 0;
    if (isnan(options->budget_share) == !options->budget_loss)
        return HBK_FAIL(error, HBK_BAD_USAGE, "give --budget-share or --budget-loss, and not both");
    if (options->budget_loss)
        HBK_TRY(read_loss(options, &loss_per_day, error));
    hbk_history history;
    HBK_TRY(hbk_history_read(job, source, options, &history, error));
    const budget allowed = {options->budget_loss != NULL,
                            options->budget_loss ? loss_per_day * history.days
                                                 : options->budget_share * (double)history.count};
    hbk_policy flat = hbk_policy_at(options->threshold);
    hbk_policy_point *level;
    HBK_TRY(HBK_NEW(job->arena, level, 1, error));
    flat.points = level;
    flat.point_count = 1;
    fit_budget(&history, allowed, &(double){1}, level, &flat);
    HBK_TRY(choose_policy(job, &history, allowed, options->width, &flat, policy, error));
    report(&history, options, policy, &flat, job->result);
    return HBK_OK;
}
