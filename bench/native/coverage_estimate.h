/* Tables with a known truth for `estimate` and `value`, shared by the study and by its test. */
#ifndef BENCH_COVERAGE_ESTIMATE_H
#define BENCH_COVERAGE_ESTIMATE_H

#include "base/arena.h"
#include "base/random.h"
#include "base/sort.h"

#include <holdback/holdback.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    X,
    Y,
    GROUP,
    P,
    Q,
    V,
    COLUMNS
};
enum {
    MOST_ROWS = 50000,
    MOST_WORDS = 12,
    ACTIONS = 30
};

typedef struct table {
    double (*cells)[COLUMNS];
    size_t rows;
} table;

/* Adds the rows of unit number `unit`, and returns the truth. */
typedef double generator(hbk_random *random, size_t unit, double shape, table *out);

typedef struct setting {
    const char *name;
    generator *generate;
    size_t units;
    double shape;
    const char *words[MOST_WORDS]; /* options and their values in turn */
    const char *estimator;         /* of `value`; NULL runs `estimate` */
} setting;

static double *add_row(table *out, double x) {
    double *row = out->cells[out->rows < MOST_ROWS ? out->rows++ : MOST_ROWS - 1];
    for (size_t c = 0; c < COLUMNS; c++)
        row[c] = c == X ? x : 0;
    return row;
}

static double flag(hbk_random *random, double probability) {
    return hbk_random_uniform(random) < probability;
}

/* With a mean of 1. */
static double log_normal(hbk_random *random, double sigma) {
    return exp(sigma * hbk_random_normal(random) - sigma * sigma / 2);
}

#define GENERATOR(name)                                                                            \
    static double name(hbk_random *random, __attribute__((unused)) size_t unit,                    \
                       __attribute__((unused)) double shape, table *out)

GENERATOR(normal) {
    add_row(out, 10 + hbk_random_normal(random));
    return 10;
}

GENERATOR(flags) {
    add_row(out, flag(random, shape));
    return shape;
}

GENERATOR(revenue) {
    add_row(out, flag(random, 0.05) ? log_normal(random, shape) : 0);
    return 0.05;
}

GENERATOR(pareto_revenue) {
    add_row(out, flag(random, 0.05) * pow(hbk_random_uniform(random), -1 / shape));
    return 0.05 * shape / (shape - 1);
}

/* One payer in fifty spends `shape` times as much. */
GENERATOR(whales) {
    add_row(out, flag(random, 0.05) ? log_normal(random, 1) * (flag(random, 0.02) ? shape : 1) : 0);
    return 0.05 * (0.98 + 0.02 * shape);
}

/* Customers differ in how often they come, how much they spend and how much they send back. */
static void add_customer(hbk_random *random, size_t unit, table *out) {
    const double visits = fmin(pow(hbk_random_uniform(random), -1 / 1.2), 500);
    const double spending = log_normal(random, 1.2), returning = 0.2 * hbk_random_uniform(random);
    for (int visit = 0; visit < (int)visits; visit++) {
        double *row = add_row(out, flag(random, 0.2) ? spending * log_normal(random, 0.8) : 0);
        row[Y] = row[X] * flag(random, returning);
        row[GROUP] = (double)unit;
    }
}

GENERATOR(superusers) {
    add_customer(random, unit, out);
    return 0.2;
}

GENERATOR(refunds) {
    add_customer(random, unit, out);
    return 0.1;
}

GENERATOR(clusters) {
    const double level = hbk_random_normal(random);
    for (int left = (int)(1 + 10 * log_normal(random, 1)); left > 0; left--)
        add_row(out, level + hbk_random_normal(random))[GROUP] = (double)unit;
    return 0;
}

GENERATOR(pairs) {
    for (int i = 0; i < 2; i++)
        add_row(out, (unit % 2 ? 5 : -5) + hbk_random_normal(random))[GROUP] = (double)unit;
    return 0;
}

/* `shape` is the true figure. */
GENERATOR(skewed) {
    add_row(out, exp(hbk_random_normal(random)));
    return shape;
}

GENERATOR(correlated) {
    const double x = hbk_random_normal(random);
    add_row(out, x)[Y] = shape * x + sqrt(1 - shape * shape) * hbk_random_normal(random);
    return shape;
}

/* A tenth of the rows are flagged, and few of those are let through. */
GENERATOR(explored) {
    const double score = flag(random, 0.1) * hbk_random_uniform(random);
    const double propensity = score > 0 ? fmax(0.01, 0.3 * (1 - score) * (1 - score)) : 1;
    const double fraud = flag(random, score > 0 ? score : 0.01);
    add_row(out, flag(random, propensity) ? fraud : NAN)[P] = propensity;
    return 0.1 * 0.5 + 0.9 * 0.01;
}

/* The log favours the first actions, and the uniform target gains from the rare last ones. */
static double add_action(hbk_random *random, double rate, double sigma, table *out) {
    const double action = floor(ACTIONS * -log2(1 - hbk_random_uniform(random) * 255 / 256) / 8);
    const double chance = rate * (0.5 + action / (ACTIONS - 1));
    double *row = add_row(out, flag(random, chance) ? log_normal(random, sigma) : 0);
    row[P] = (exp2(-8 * action / ACTIONS) - exp2(-8 * (action + 1) / ACTIONS)) * 256 / 255;
    row[Y] = 1.0 / ACTIONS;
    row[Q] = 0.8 * chance;
    row[V] = 0.8 * rate;
    return rate;
}

GENERATOR(clicks) {
    return add_action(random, shape, 0, out);
}

GENERATOR(ad_revenue) {
    return add_action(random, shape, 1.3, out);
}

#define MEAN "expressions", "mean(x)"
#define BY_GROUP "group", "group"
#define POLICY                                                                                     \
    { "reward", "x", "target", "y", "propensity", "p", "reward-model", "q", "target-reward", "v" }

static const setting settings[] = {
    {"revenue, sigma 1.5, 25 payers", revenue, 500, 1.5, {MEAN}},
    {"revenue, sigma 1.5, 250 payers", revenue, 5000, 1.5, {MEAN}},
    {"revenue, sigma 2, 25 payers", revenue, 500, 2, {MEAN}},
    {"revenue, sigma 2, 250 payers", revenue, 5000, 2, {MEAN}},
    {"revenue, sigma 2, 1,000 payers", revenue, 20000, 2, {MEAN}},
    {"revenue, Pareto 1.5, 25 payers", pareto_revenue, 500, 1.5, {MEAN}},
    {"revenue, Pareto 1.5, 250 payers", pareto_revenue, 5000, 1.5, {MEAN}},
    {"revenue, 2% spend 30x, 50 payers", whales, 1000, 30, {MEAN}},
    {"revenue, 2% spend 30x, 250 payers", whales, 5000, 30, {MEAN}},
    {"superusers, 200 customers", superusers, 200, 0, {MEAN, BY_GROUP}},
    {"superusers, 2,000 customers", superusers, 2000, 0, {MEAN, BY_GROUP}},
    {"their refund rate, 500 customers",
     refunds,
     500,
     0,
     {"expressions", "sum(y)/sum(x)", BY_GROUP}},
    {"log-normal, sigma 1, 30 rows", skewed, 30, 1.648721, {MEAN}},
    {"normal, 30 rows", normal, 30, 0, {MEAN}},
    {"normal, 1,000 rows", normal, 1000, 0, {MEAN}},
    {"a 1% flag, 200 rows", flags, 200, 0.01, {MEAN}},
    {"8 unequal groups", clusters, 8, 0, {MEAN, BY_GROUP}},
    {"15 unequal groups", clusters, 15, 0, {MEAN, BY_GROUP}},
    {"20 strata of 2 rows", pairs, 20, 0, {MEAN, "strata", "group"}},
    {"median, 50 rows", skewed, 50, 1, {"expressions", "median(x)"}},
    {"90th percentile, 200 rows", skewed, 200, 3.602224, {"expressions", "quantile(x, 0.9)"}},
    {"sd of a log-normal, 200 rows", skewed, 200, 2.161197, {"expressions", "sd(x)"}},
    {"correlation, 15 rows", correlated, 15, 0.7, {"expressions", "corr(x, y)"}},
    {"a log, 25 let through", explored, 2500, 0, {MEAN, "propensity", "p"}},
    {"value, ips, 15 clicks", clicks, 2000, 0.011, POLICY, "ips"},
    {"value, snips, 15 clicks", clicks, 2000, 0.011, POLICY, "snips"},
    {"value, dr, 15 clicks", clicks, 2000, 0.011, POLICY, "dr"},
    {"value, snips, 300 clicks", clicks, 3000, 0.15, POLICY, "snips"},
    {"value, snips, revenue, 100 sales", ad_revenue, 3000, 0.05, POLICY, "snips"},
};

typedef struct coverage {
    double covered, width; /* the share of tables, and the median width */
} coverage;

static hbk_status run_once(hbk_context *context, const setting *study, const table *data,
                           const char *const *more, double bounds[2], hbk_error *error) {
    static const char *const names[COLUMNS] = {"x", "y", "group", "p", "q", "v"};
    const hbk_matrix matrix = {data->cells, false, data->rows, COLUMNS, COLUMNS, 1, names};
    hbk_argument arguments[MOST_WORDS + 1] = {{"data", .matrix = &matrix}}, *next = arguments + 1;
    for (const char *const *word = study->words; *word; word += 2)
        *next++ = (hbk_argument){word[0], word[1]};
    for (; *more; more += 2)
        *next++ = (hbk_argument){more[0], more[1]};
    hbk_outputs outputs = {0};
    HBK_TRY(hbk_run(context, study->estimator ? "value" : "estimate", arguments, &outputs, error));
    for (size_t i = 0; i < 2; i++) {
        char path[64];
        snprintf(path, sizeof path, "estimates.%s.%s", study->estimator ? study->estimator : "0",
                 i ? "high" : "low");
        bounds[i] = hbk_result_number(outputs.result, path);
    }
    hbk_result_free(outputs.result);
    return HBK_OK;
}

static hbk_status measure_coverage(hbk_context *context, const setting *study, const char *interval,
                                   const char *replicates, size_t tables, coverage *found,
                                   hbk_error *error) {
    hbk_arena arena = {0};
    hbk_status status;
    table data;
    double *widths, covered = 0;
    HBK_TRY_OR_CLEANUP(HBK_NEW_UNSET(&arena, data.cells, MOST_ROWS, error));
    HBK_TRY_OR_CLEANUP(HBK_NEW(&arena, widths, tables, error));
    for (size_t t = 0; t < tables; t++) {
        hbk_random random = hbk_random_stream(0, study->name, t);
        double truth = NAN, bounds[2];
        data.rows = 0;
        for (size_t unit = 0; unit < study->units; unit++)
            truth = study->generate(&random, unit, study->shape, &data);
        char seed[32];
        snprintf(seed, sizeof seed, "%zu", t);
        const char *const more[] = {"interval", interval, "replicates", replicates,
                                    "seed",     seed,     NULL};
        HBK_TRY_OR_CLEANUP(run_once(context, study, &data, more, bounds, error));
        covered += bounds[0] <= truth && truth <= bounds[1];
        widths[t] = bounds[1] - bounds[0];
    }
    HBK_TRY_OR_CLEANUP(hbk_sort_numbers(widths, tables, error));
    *found = (coverage){covered / (double)tables, widths[tables / 2]};
cleanup:
    hbk_arena_free(&arena);
    return status;
}

#endif
