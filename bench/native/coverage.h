/* The settings of the coverage study of `evaluate`, and how one is measured. Shared with its test.
 */
#ifndef BENCH_COVERAGE_H
#define BENCH_COVERAGE_H

#include "coverage_logs.h"
#include "io/memory_source.h"
#include "workflow/evaluation/evaluation.h"

#include <stdio.h>

enum {
    MOST_SIZES = 3,
    MOST_FIGURES = 4,
    MOST_WORDS = 8,
    TEXTBOOK_ONE_IN = 4
};

typedef struct setting {
    const char *name;
    world world;
    size_t sizes[MOST_SIZES];
    const char *metrics;
    const char *figures[MOST_FIGURES]; /* paths into the result */
    const char *words[MOST_WORDS];     /* more options and their values, in turn */
    bool known_limit;                  /* it is shown, but not held to the target */
} setting;

/* clang-format off */
#define STRONG .prevalence = 0.025, .strength = 3, .cut = 2.47
#define WEAK .prevalence = 0.025, .strength = 1.8, .cut = 2.15
#define ALL_SIZES {15000, 150000, 1000000}
#define TWO_SIZES {15000, 150000}
#define BOTH "recall,precision", {"metrics.recall", "metrics.precision"}
#define RECALL "recall", {"metrics.recall"}
#define IN_DRAWS {"draw", "key"}
#define IN_GROUPS {"group", "key"}
#define CLUSTERED .prevalence = 0.2, .strength = 2, .cut = 1.3, .policy = ALL_SEEN

static const setting settings[] = {
    {"steep policy", {STRONG}, ALL_SIZES, BOTH},
    {"flat policy", {STRONG, .policy = FLAT}, ALL_SIZES, BOTH},
    {"weak model, steep policy", {WEAK}, {9500, 95000, 570000}, BOTH},
    {"weak model, flat policy", {WEAK, .policy = FLAT}, ALL_SIZES, BOTH},
    {"a candidate", {STRONG, .candidate_cut = 2.6}, ALL_SIZES, "recall,precision",
     {"against.metrics.precision", "difference.recall"},
     {"against", "candidate", "against-threshold", "2.6"}},
    {"a candidate at a high threshold", {STRONG, .candidate_cut = 4}, ALL_SIZES, "recall",
     {"against.metrics.recall"}, {"against", "candidate", "against-threshold", "4"}},
    {"a candidate at an equal block rate", {STRONG, .candidate_cut = 2.6, .every_row = true},
     {15000, 60000}, "recall,auc", {"difference.recall", "difference.auc"},
     {"against", "candidate"}},
    {"amounts", {STRONG, .amounts = true}, ALL_SIZES, "recall", {"amount_metrics.recall"},
     {"amount", "amount"}},
    {"every row", {STRONG, .every_row = true}, {15000, 150000, 900000},
     "auc,average_precision,log_loss,fpr",
     {"metrics.auc", "metrics.average_precision", "metrics.log_loss", "metrics.fpr"}},
    {"blocked fraudsters retry", {STRONG, .habit = RETRIES}, ALL_SIZES, RECALL, IN_DRAWS},
    {"lucky fraudsters return", {STRONG, .habit = RETURNS}, ALL_SIZES, RECALL, IN_DRAWS},
    {"they return with new scores", {STRONG, .habit = RETURNS_ANEW}, {13500, 135000}, RECALL,
     IN_DRAWS},
    {"p falls with the amount", {STRONG, .policy = BY_AMOUNT, .amounts = true}, TWO_SIZES, "recall",
     {"amount_metrics.recall"}, {"amount", "amount"}},
    {"seen rows only",  {STRONG, .lost = 1}, TWO_SIZES, RECALL, {"observed", "all"}},
    {"seen rows only, floor given", {STRONG, .lost = 1}, TWO_SIZES, RECALL,
     {"observed", "all", "least-propensity", "0.005"}},
    {"a tenth of blocked rows lost", {STRONG, .lost = 0.1}, TWO_SIZES, RECALL, .known_limit = true},
    {"doubly robust", {STRONG}, {15000, 150000}, BOTH, {"estimator", "dr"}},
    {"50 flagged rows, nearly all right",
     {.prevalence = 0.025, .strength = 3, .cut = 3.63, .policy = ALL_SEEN}, {7500}, "precision",
     {"metrics.precision"}},
    {"a plain test set", {CLUSTERED, .every_row = true}, {200, 2000}, "auc,log_loss",
     {"metrics.auc", "metrics.log_loss"}},
    {"15 unequal groups", {CLUSTERED, .clusters = 15, .cluster_spread = 0.5}, {1500}, BOTH, IN_GROUPS},
    {"50 unequal groups", {CLUSTERED, .clusters = 50, .cluster_spread = 0.5}, {5000}, BOTH, IN_GROUPS},
    {"5,000 unequal groups", {CLUSTERED, .clusters = 5000, .cluster_spread = 0.5}, {20000}, BOTH,
     IN_GROUPS},
    {"10 huge groups that do not differ", {CLUSTERED, .clusters = 10}, {10000}, RECALL, IN_GROUPS},
    {"regression", {.kind = VALUES}, {100, 3000}, "rmse,mae,r2",
     {"metrics.rmse", "metrics.mae", "metrics.r2"}},
    {"five classes", {.kind = CLASSES}, {100, 3000}, "accuracy,f1", {"metrics.accuracy", "metrics.f1"}},
};
/* clang-format on */

typedef struct coverage {
    double logs, covered, width;
} coverage;

typedef struct measured {
    double let_through;
    coverage figures[MOST_FIGURES][2]; /* the default, then the textbook */
} measured;

typedef struct study {
    hbk_context *context;
    const setting *setting;
    size_t rows;
    double truths[MOST_FIGURES];
    double *grid;
    simulated_log *logs; /* for each worker */
    measured *each;      /* for each log */
} study;

static hbk_status evaluate_log(const hbk_job *job, const setting *asked, const simulated_log *log,
                               bool textbook, hbk_error *error) {
    static const char *const names[NUMBER_COLUMNS] = {"score", "candidate", "p", "amount", "label"};
    hbk_column columns[NUMBER_COLUMNS + 1] = {{"key", HBK_KEY, .keys = log->keys}};
    for (size_t c = 0; c < NUMBER_COLUMNS; c++)
        columns[c + 1] = (hbk_column){names[c], HBK_NUMBER, .numbers = log->numbers[c]};
    hbk_argument arguments[MOST_WORDS + 4] = {
        {"label", "label"}, {"score", "score"}, {"propensity", "p"}, {"metrics", asked->metrics}};
    for (size_t i = 0; asked->words[2 * i]; i++)
        arguments[4 + i] = (hbk_argument){asked->words[2 * i], asked->words[2 * i + 1]};
    hbk_evaluation_options options;
    HBK_TRY(
        hbk_options_parse(hbk_evaluation_options_declared, &options, arguments, job->arena, error));
    if (textbook) {
        options.estimator = HBK_IPW;
        options.interval.method = HBK_INTERVAL_PERCENTILE;
    }
    const hbk_table table = {log->rows, HBK_COUNT(columns), columns, asked->name};
    hbk_source *source;
    HBK_TRY(hbk_memory_source_open(job, &table, &source, error));
    const hbk_status status =
        hbk_evaluate(job, source, &options, (const hbk_model *[]){NULL, NULL}, error);
    hbk_source_close(source);
    return status;
}

static double bound_of(const hbk_result *result, const char *figure, const char *side) {
    char path[100];
    snprintf(path, sizeof path, "%s.%s", figure, side);
    return hbk_result_number(result, path);
}

/* An interval that does not exist is a miss, of no width. */
static hbk_status measure_log(void *shared, size_t index, size_t worker, hbk_error *error) {
    const study *work = shared;
    const setting *asked = work->setting;
    simulator run = {&asked->world, work->grid, hbk_random_stream(work->rows, asked->name, index),
                     &work->logs[worker]};
    simulate(&run, work->rows);
    work->each[index].let_through = (double)run.log->let_through;
    for (size_t textbook = 0; textbook <= (index % TEXTBOOK_ONE_IN == 0); textbook++) {
        hbk_arena arena = {0};
        hbk_job job = {work->context, &arena, .seed = index};
        HBK_TRY(hbk_result_new(&job.result, error));
        const hbk_status status = evaluate_log(&job, asked, run.log, textbook, error);
        for (size_t f = 0; f < MOST_FIGURES && asked->figures[f]; f++) {
            const double low = bound_of(job.result, asked->figures[f], "low");
            const double high = bound_of(job.result, asked->figures[f], "high");
            work->each[index].figures[f][textbook] = (coverage){
                1, low <= work->truths[f] && work->truths[f] <= high, fmax(high - low, 0)};
        }
        hbk_result_free(job.result);
        hbk_arena_free(&arena);
        HBK_TRY(status);
    }
    return HBK_OK;
}

static hbk_status run_study(study *work, size_t logs, hbk_arena *arena, hbk_error *error) {
    const world *truth = &work->setting->world;
    for (size_t f = 0; f < MOST_FIGURES && work->setting->figures[f]; f++)
        work->truths[f] = truth_of(truth, work->setting->figures[f]);
    if (truth->every_row && truth->candidate_cut == 0 && work->rows > GRID) {
        HBK_TRY(HBK_NEW_UNSET(arena, work->grid, GRID, error));
        fill_grid(truth, work->grid);
    }
    HBK_TRY(HBK_NEW(arena, work->each, logs, error));
    HBK_TRY(HBK_NEW(arena, work->logs, hbk_threads(work->context), error));
    for (simulated_log *log = work->logs; log < work->logs + hbk_threads(work->context); log++) {
        log->capacity = work->rows * (truth->clusters ? 13 : 2);
        HBK_TRY(HBK_NEW_UNSET(arena, log->keys, log->capacity, error));
        for (size_t c = 0; c < NUMBER_COLUMNS; c++)
            HBK_TRY(HBK_NEW_UNSET(arena, log->numbers[c], log->capacity, error));
    }
    return hbk_parallel(work->context, NULL, logs, measure_log, work, error);
}

/* Fills `found` with means over the logs. The textbook method runs on only some of them. */
static hbk_status measure(hbk_context *context, const setting *asked, size_t rows, size_t logs,
                          measured *found, hbk_error *error) {
    hbk_arena arena = {0};
    study work = {context, asked, rows};
    const hbk_status status = run_study(&work, logs, &arena, error);
    *found = (measured){0};
    for (size_t i = 0; status == HBK_OK && i < logs; i++) {
        found->let_through += work.each[i].let_through / (double)logs;
        for (size_t cell = 0; cell < 2 * (size_t)MOST_FIGURES; cell++) {
            const coverage one = work.each[i].figures[cell / 2][cell % 2];
            coverage *mean = &found->figures[cell / 2][cell % 2];
            if (one.logs == 0)
                continue;
            mean->covered += (one.covered - mean->covered) / ++mean->logs;
            mean->width += (one.width - mean->width) / mean->logs;
        }
    }
    hbk_arena_free(&arena);
    return status;
}

#endif
