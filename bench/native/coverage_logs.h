/* Simulated logs whose every figure is known.
 *
 * A row is positive with probability `prevalence`. Its signal is standard normal, plus `strength`
 * if it is positive, and the live model blocks signals above `cut`. A candidate's signal is
 * correlated with it, and is judged at `candidate_cut`. */
#ifndef BENCH_COVERAGE_LOGS_H
#define BENCH_COVERAGE_LOGS_H

#include "base/random.h"
#include "stats/distributions.h"
#include "table/table.h"

#include <math.h>

#define SLOPE 2.95 /* of the score's log-odds in the signal; 15,000 rows then let 25 through */
#define CORRELATION 0.8
#define CANDIDATE_GAIN 0.3
#define AMOUNT_SIGMA 1.3
#define AMOUNT_CORRELATION                                                                         \
    (-0.2) /* with the signal: large charges are a little harder to catch                          \
            */
#define FLOOR 0.005
#define CLASS_COUNT 5
#define CLASS_ACCURACY 0.8

typedef enum policy {
    STEEP,
    FLAT,
    BY_AMOUNT,
    ALL_SEEN
} policy;
typedef enum habit {
    ONE_CHARGE,
    RETRIES,
    RETURNS,
    RETURNS_ANEW
} habit;
typedef enum kind {
    CHARGES,
    VALUES,
    CLASSES
} kind;

typedef struct world {
    double prevalence, strength, cut;
    double candidate_cut; /* 0 for no candidate */
    policy policy;
    habit habit;
    kind kind;
    bool amounts;
    bool every_row;  /* or else, to save time, no negatives that neither model flags */
    double lost;     /* the share of blocked rows that the export drops */
    size_t clusters; /* 0 for independent rows */
    double cluster_spread;
} world;

enum {
    SCORE,
    CANDIDATE,
    PROPENSITY,
    AMOUNT,
    LABEL,
    NUMBER_COLUMNS,
    GRID = 1 << 16
};

typedef struct simulated_log {
    size_t rows, capacity, let_through;
    double *numbers[NUMBER_COLUMNS];
    uint64_t *keys; /* of draws, or of clusters */
} simulated_log;

typedef struct simulator {
    const world *world;
    const double *grid; /* quantiles of the score of a negative that is not flagged */
    hbk_random random;
    simulated_log *log;
    uint64_t key;
    bool drawn; /* this customer has been left to chance */
} simulator;

static double above(double value) {
    return hbk_normal_probability(-value);
}

static double score_of(const world *truth, double signal) {
    return 1 / (1 + exp(SLOPE * (truth->cut - signal)));
}

static void fill_grid(const world *truth, double *grid) {
    for (size_t i = 0; i < GRID; i++)
        grid[i] = score_of(truth,
                           hbk_normal_quantile(((double)i + 0.5) / GRID * (1 - above(truth->cut))));
}

static void add_row(simulator *run, double score, double candidate, double propensity,
                    double amount, double label) {
    simulated_log *log = run->log;
    const size_t row = HBK_MIN(log->rows, log->capacity - 1);
    const double cells[NUMBER_COLUMNS] = {score, candidate, propensity, amount, label};
    for (size_t c = 0; c < NUMBER_COLUMNS; c++)
        log->numbers[c][row] = cells[c];
    log->keys[row] = run->key;
    log->rows = row + 1;
}

static double correlated(simulator *run, double noise, double correlation) {
    return correlation * noise +
           sqrt(1 - correlation * correlation) * hbk_random_normal(&run->random);
}

static double propensity_of(const world *truth, double score, double amount) {
    const double nearness = 2 - 2 * score, steep = 0.3 * nearness * nearness;
    if (score < 0.5 || truth->policy == ALL_SEEN)
        return 1;
    return truth->policy == FLAT
               ? 0.07
               : fmax(FLOOR, truth->policy == STEEP ? steep : 1.2 * steep * fmin(1, 1 / amount));
}

/* Logs one charge, which is let through if `ticket` is below its propensity; returns whether. */
static bool charge(simulator *run, bool positive, double noise, double other_noise, double ticket) {
    const world *truth = run->world;
    const double score = score_of(truth, noise + positive * truth->strength);
    const double amount =
        truth->amounts ? exp(AMOUNT_SIGMA * correlated(run, noise, AMOUNT_CORRELATION)) : 1;
    const double propensity = propensity_of(truth, score, amount);
    const bool seen = ticket < propensity;
    run->log->let_through += seen && propensity < 1 && !run->drawn;
    run->drawn |= propensity < 1;
    if (seen || truth->lost == 0 || hbk_random_uniform(&run->random) >= truth->lost)
        add_row(run, score, other_noise + positive * (truth->strength + CANDIDATE_GAIN), propensity,
                amount, seen ? (double)positive : NAN);
    return seen;
}

static double other_noise_for(simulator *run, double noise) {
    return run->world->candidate_cut > 0 ? correlated(run, noise, CORRELATION) : 0;
}

/* A fraudster who is blocked may retry with lower scores; one who gets through may come back. */
static void add_customer(simulator *run, bool positive, double noise, double other_noise) {
    const habit ways = positive ? run->world->habit : ONE_CHARGE;
    const double ticket = hbk_random_uniform(&run->random);
    run->key += !run->world->clusters;
    run->drawn = false;
    const bool seen = charge(run, positive, noise, other_noise, ticket);
    const bool again = ways == RETRIES ? !seen : ways != ONE_CHARGE && seen;
    while (again && hbk_random_uniform(&run->random) < 2.0 / 3) {
        noise = ways == RETRIES   ? noise - 0.5
                : ways == RETURNS ? noise
                                  : hbk_random_normal(&run->random);
        if (charge(run, positive, noise, other_noise, ticket) != seen)
            break;
    }
}

/* A standard normal above `least` (Marsaglia 1964). */
static double normal_above(simulator *run, double least) {
    for (;;) {
        const double value = sqrt(least * least + 2 * hbk_random_exponential(&run->random));
        if (hbk_random_uniform(&run->random) * value < least)
            return value;
    }
}

/* Skips from one row that matters to the next: a positive, or a negative that a model flags. */
static void add_sparsely(simulator *run, size_t rows) {
    const world *truth = run->world;
    const double positive = truth->prevalence, live = positive + (1 - positive) * above(truth->cut);
    const double either =
        live + (truth->candidate_cut > 0 ? (1 - positive) * above(truth->candidate_cut) : 0);
    const double rate = -log1p(-either);
    if (!run->grid)
        add_row(run, 0, 0, 1, 1, 0); /* so that there are always two classes */
    for (size_t row = 0;; row++) {
        const size_t next = row + (size_t)(hbk_random_exponential(&run->random) / rate);
        for (; run->grid && row < HBK_MIN(next, rows); row++)
            add_row(run, run->grid[hbk_random_below(&run->random, GRID)], 0, 1, 1, 0);
        if ((row = next) >= rows)
            return;
        const double which = hbk_random_uniform(&run->random) * either;
        const double first =
            which < positive ? hbk_random_normal(&run->random)
                             : normal_above(run, which < live ? truth->cut : truth->candidate_cut);
        const double second = other_noise_for(run, first);
        if (which < live)
            add_customer(run, which < positive, first, second);
        else if (second <= truth->cut)
            add_customer(run, false, second, first);
    }
}

static void add_densely(simulator *run, size_t rows, double shift) {
    for (size_t row = 0; row < rows; row++) {
        const double noise = hbk_random_normal(&run->random);
        const bool positive = hbk_random_uniform(&run->random) < run->world->prevalence;
        add_customer(run, positive, noise + shift, other_noise_for(run, noise));
    }
}

/* The clusters' sizes are log-normal, and their signals share a shift. */
static void add_clusters(simulator *run, size_t rows) {
    const world *truth = run->world;
    for (run->key = 1; run->key <= truth->clusters; run->key++) {
        const double size = exp(fmin(hbk_random_normal(&run->random), 3) - 0.5);
        add_densely(run, 1 + (size_t)(size * (double)rows / (double)truth->clusters),
                    truth->cluster_spread * hbk_random_normal(&run->random));
    }
}

/* A value is its prediction, of variance 4, plus a Laplace error of variance 2. A wrong class is
 * any of the others. */
static void add_other_task(simulator *run) {
    hbk_random *random = &run->random;
    if (run->world->kind == VALUES) {
        const double predicted = 2 * hbk_random_normal(random),
                     miss = hbk_random_exponential(random);
        add_row(run, predicted, 0, 1, 1, predicted + miss - hbk_random_exponential(random));
        return;
    }
    const uint64_t class = hbk_random_below(random, CLASS_COUNT);
    const bool right = hbk_random_uniform(random) < CLASS_ACCURACY;
    const uint64_t guess =
        right ? class : (class + 1 + hbk_random_below(random, CLASS_COUNT - 1)) % CLASS_COUNT;
    add_row(run, (double)guess, 0, 1, 1, (double)class);
}

static void simulate(simulator *run, size_t rows) {
    const world *truth = run->world;
    run->log->rows = run->log->let_through = 0;
    if (truth->kind != CHARGES)
        while (run->log->rows < rows)
            add_other_task(run);
    else if (truth->clusters)
        add_clusters(run, rows);
    else if (truth->every_row && !run->grid)
        add_densely(run, rows, 0);
    else
        add_sparsely(run, rows);
}

/* The truths. */

static double share_flagged(const world *truth, double strength, double cut) {
    return above((cut - strength) / hypot(1, truth->cluster_spread));
}

static double block_rate_at(const world *truth, double strength, double cut) {
    return truth->prevalence * share_flagged(truth, strength, cut) +
           (1 - truth->prevalence) * share_flagged(truth, 0, cut);
}

static double precision_at(const world *truth, double strength, double cut) {
    return truth->prevalence * share_flagged(truth, strength, cut) /
           block_rate_at(truth, strength, cut);
}

/* The mean of a function of a standard normal. */
static double expectation(const world *truth, double (*of)(const world *truth, double noise)) {
    double sum = 0;
    for (int step = -800; step <= 800; step++)
        sum += of(truth, step / 100.0) * exp(-step * step / 2e4);
    return sum / 100 / sqrt(2 * M_PI);
}

static double loss_at(const world *truth, double noise) {
    return -truth->prevalence * log(score_of(truth, noise + truth->strength)) -
           (1 - truth->prevalence) * log1p(-score_of(truth, noise));
}

static double precision_of_a_positive(const world *truth, double noise) {
    return precision_at(truth, truth->strength, noise + truth->strength);
}

static double cut_at_equal_rate(const world *truth) {
    double low = 0, high = 10;
    while (high - low > 1e-12) {
        const double middle = (low + high) / 2;
        const bool flags_more = block_rate_at(truth, truth->strength + CANDIDATE_GAIN, middle) >
                                block_rate_at(truth, truth->strength, truth->cut);
        *(flags_more ? &low : &high) = middle;
    }
    return low;
}

/* The true value of the figure at a path of the result; NaN if it is not known. A world with every
 * row and a candidate compares at an equal block rate. */
static double truth_of(const world *truth, const char *path) {
    const double own = truth->strength, other = own + CANDIDATE_GAIN, cut = truth->cut;
    const double other_cut = truth->every_row ? cut_at_equal_rate(truth) : truth->candidate_cut;
    const double recall = share_flagged(truth, own, cut),
                 other_recall = share_flagged(truth, other, other_cut);
    const struct {
        const char *path;
        double value;
    } truths[] = {
        {"metrics.precision", precision_at(truth, own, cut)},
        {"metrics.recall", recall},
        {"metrics.fpr", share_flagged(truth, 0, cut)},
        {"metrics.auc", above(-own / M_SQRT2)},
        {"metrics.average_precision", expectation(truth, precision_of_a_positive)},
        {"metrics.log_loss", expectation(truth, loss_at)},
        {"amount_metrics.recall",
         share_flagged(truth, own + AMOUNT_SIGMA * AMOUNT_CORRELATION, cut)},
        {"against.metrics.precision", precision_at(truth, other, other_cut)},
        {"against.metrics.recall", other_recall},
        {"difference.recall", other_recall - recall},
        {"difference.auc", above(-other / M_SQRT2) - above(-own / M_SQRT2)},
        {"metrics.rmse", M_SQRT2},
        {"metrics.mae", 1},
        {"metrics.r2", 2.0 / 3},
        {"metrics.accuracy", truth->kind == CLASSES ? CLASS_ACCURACY : NAN},
        {"metrics.f1", truth->kind == CLASSES ? CLASS_ACCURACY : NAN},
    };
    for (size_t i = 0; i < HBK_COUNT(truths); i++)
        if (strcmp(truths[i].path, path) == 0)
            return truths[i].value;
    return NAN;
}

#endif
