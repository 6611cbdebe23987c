#include "base/random.h"
#include "base/text.h"
#include "stats/interval.h"
#include "table/table.h"

#include <holdback/bootstrap.h>

#include <math.h>

enum {
    /* Past this many units, the jackknife leaves out a random block of them at a time. */
    MOST_BLOCKS = 1000,
    FEW_UNITS = 20,
};

typedef struct bootstrap_options {
    int method; /* an index into `methods` */
    hbk_interval_options interval;
    int64_t seed;
} bootstrap_options;

static const hbk_interval_method methods[] = {HBK_INTERVAL_BCA, HBK_INTERVAL_PERCENTILE,
                                              HBK_INTERVAL_JACKKNIFE};

static const hbk_option declared[] = {
    {"interval", HBK_OPTION_CHOICE, offsetof(bootstrap_options, method), .fallback = "bca",
     .choices = HBK_CHOICES("bca", "percentile", "jackknife")},
    {"Intervals", .offset = offsetof(bootstrap_options, interval),
     .members = hbk_interval_options_declared, .only = "replicates,level"},
    {"seed", HBK_OPTION_INTEGER, offsetof(bootstrap_options, seed), .fallback = "0",
     .most = INFINITY},
    {0},
};

/* A unit is a row, or a group of them. */
typedef struct resampling {
    const hbk_statistic *statistic;
    bootstrap_options options;
    size_t unit_count;
    uint32_t *members, *starts; /* the rows by unit, and where each unit's begin */

    int64_t *chosen;
    size_t chosen_count, chosen_capacity;
    double *figures;

    /* By figure, then by replicate or block. */
    double *estimates, *replicates, *left_out;
    size_t replicate_count, block_count;

    hbk_arena arena;
    hbk_error *error;
} resampling;

static size_t group_of(const hbk_statistic *statistic, size_t row) {
    return statistic->groups ? statistic->groups[row] : row;
}

static hbk_status find_units(resampling *run) {
    const size_t rows = run->statistic->rows;
    if (rows > HBK_MOST_ROWS)
        return HBK_FAIL(run->error, HBK_BAD_DATA, "there are over %zu rows", HBK_MOST_ROWS);
    uint32_t *places;
    HBK_TRY(HBK_NEW(&run->arena, places, rows, run->error));
    HBK_TRY(HBK_NEW(&run->arena, run->members, rows, run->error));
    HBK_TRY(HBK_NEW(&run->arena, run->starts, rows + 1, run->error));
    for (size_t row = 0; row < rows; row++) {
        if (group_of(run->statistic, row) >= rows)
            return HBK_FAIL(run->error, HBK_BAD_DATA, "row %zu has a group out of range", row + 1);
        places[group_of(run->statistic, row)]++;
    }
    for (size_t group = 0; group < rows; group++) {
        const uint32_t size = places[group];
        places[group] = run->starts[run->unit_count];
        if (size)
            run->starts[++run->unit_count] = places[group] + size;
    }
    for (size_t row = 0; row < rows; row++)
        run->members[places[group_of(run->statistic, row)]++] = (uint32_t)row;
    if (run->unit_count < 2)
        return HBK_FAIL(run->error, HBK_BAD_DATA, "error bars need at least two %s",
                        run->statistic->groups ? "groups" : "rows");
    return HBK_OK;
}

/* Computes the figures of the chosen rows into `figures[0]`, `figures[stride]` and so on. */
static hbk_status compute(resampling *run, double *figures, size_t stride) {
    const hbk_statistic *statistic = run->statistic;
    if (!statistic->compute(statistic->user, run->chosen, run->chosen_count, run->figures))
        return HBK_FAIL(run->error, HBK_CANCELLED, "cancelled");
    for (size_t i = 0; i < statistic->figure_count; i++)
        figures[i * stride] = run->figures[i];
    return HBK_OK;
}

static hbk_status choose_at_random(resampling *run, size_t replicate) {
    hbk_random random = hbk_random_stream((uint64_t)run->options.seed, "resample", replicate);
    run->chosen_count = 0;
    for (size_t i = 0; i < run->unit_count; i++) {
        const size_t unit = hbk_random_below(&random, run->unit_count);
        if (!run->statistic->groups) {
            run->chosen[run->chosen_count++] = (int64_t)unit;
            continue;
        }
        const size_t start = run->starts[unit], end = run->starts[unit + 1];
        HBK_TRY(HBK_RESERVE(&run->arena, run->chosen, run->chosen_capacity,
                            run->chosen_count + end - start, run->error));
        for (size_t member = start; member < end; member++)
            run->chosen[run->chosen_count++] = run->members[member];
    }
    return HBK_OK;
}

static hbk_status resample(resampling *run) {
    const size_t count = run->replicate_count = (size_t)run->options.interval.replicates;
    HBK_TRY(
        HBK_NEW(&run->arena, run->replicates, run->statistic->figure_count * count, run->error));
    for (size_t replicate = 0; replicate < count; replicate++) {
        HBK_TRY(choose_at_random(run, replicate));
        HBK_TRY(compute(run, run->replicates + replicate, count));
    }
    return HBK_OK;
}

static hbk_status leave_out(resampling *run) {
    const size_t rows = run->statistic->rows;
    const size_t count = run->block_count = HBK_MIN(run->unit_count, (size_t)MOST_BLOCKS);
    uint32_t *unit_blocks, *row_blocks;
    HBK_TRY(HBK_NEW(&run->arena, run->left_out, run->statistic->figure_count * count, run->error));
    HBK_TRY(HBK_NEW(&run->arena, unit_blocks, run->unit_count, run->error));
    HBK_TRY(HBK_NEW(&run->arena, row_blocks, rows, run->error));
    for (size_t unit = 0; unit < run->unit_count; unit++)
        unit_blocks[unit] = (uint32_t)(unit % count);
    hbk_random random = hbk_random_stream((uint64_t)run->options.seed, "jackknife blocks", 0);
    hbk_random_shuffle(&random, unit_blocks, run->unit_count);
    for (size_t unit = 0; unit < run->unit_count; unit++)
        for (size_t member = run->starts[unit]; member < run->starts[unit + 1]; member++)
            row_blocks[run->members[member]] = unit_blocks[unit];
    for (size_t block = 0; block < count; block++) {
        run->chosen_count = 0;
        for (size_t row = 0; row < rows; row++)
            if (row_blocks[row] != block)
                run->chosen[run->chosen_count++] = (int64_t)row;
        HBK_TRY(compute(run, run->left_out + block, count));
    }
    return HBK_OK;
}

static hbk_status report_figure(const resampling *run, size_t figure, hbk_value *estimates) {
    const hbk_interval_method method = methods[run->options.method];
    const double estimate = run->estimates[figure], level = run->options.interval.level;
    const char *name = run->statistic->names[figure];
    hbk_jackknife jackknife = {0};
    hbk_replicates replicates = {0};
    if (run->left_out)
        hbk_jackknife_add(&jackknife, run->left_out + figure * run->block_count, NULL,
                          run->block_count);
    if (run->replicates)
        HBK_TRY(hbk_replicates_sort(run->replicates + figure * run->replicate_count,
                                    run->replicate_count, &replicates, run->error));
    const hbk_estimate interval =
        method == HBK_INTERVAL_BCA ? hbk_bca_interval(estimate, replicates, &jackknife, level)
        : method == HBK_INTERVAL_PERCENTILE ? hbk_percentile_interval(estimate, replicates, level)
                                            : hbk_jackknife_interval(estimate, &jackknife, level);
    hbk_value *entry = hbk_put_object(estimates, NULL);
    hbk_put_text(entry, "name", name);
    hbk_put_number(entry, "estimate", interval.estimate);
    hbk_put_number(entry, "low", interval.low);
    hbk_put_number(entry, "high", interval.high);
    hbk_put_number(entry, "se",
                   run->replicates ? hbk_replicates_deviation(replicates)
                                   : sqrt(jackknife.variance));
    if (!estimates)
        return HBK_OK;
    if (!isfinite(estimate))
        hbk_finding(estimates->owner, "undefined", HBK_WARNING, NULL,
                    "'%s' is not a finite number on the whole of the data.", name);
    else if (replicates.count < run->replicate_count)
        hbk_finding(estimates->owner, "undefined", HBK_WARNING, NULL,
                    "'%s' was not a finite number in %zu of %zu resamples, which were left out.",
                    name, run->replicate_count - replicates.count, run->replicate_count);
    else if (interval.low == interval.high)
        hbk_finding(
            estimates->owner, "no_variation", HBK_WARNING, NULL,
            "'%s' hardly varies among resamples, which cannot show what the data never held.",
            name);
    return HBK_OK;
}

static hbk_status report(const resampling *run, hbk_result *result) {
    hbk_value *root = &result->root, *estimates = hbk_put_array(root, "estimates");
    for (size_t figure = 0; figure < run->statistic->figure_count; figure++)
        HBK_TRY(report_figure(run, figure, estimates));
    hbk_put_count(root, "rows", run->statistic->rows);
    if (run->statistic->groups)
        hbk_put_count(root, "groups", run->unit_count);
    hbk_put_text(root, "interval", hbk_interval_name(methods[run->options.method]));
    hbk_put_number(root, "level", run->options.interval.level);
    hbk_put_count(root, "replicates", run->replicate_count);
    if (run->unit_count < FEW_UNITS)
        hbk_finding(result, "few_units", HBK_NOTE, NULL,
                    "With only %zu %s, intervals from resampling tend to be too narrow.",
                    run->unit_count, run->statistic->groups ? "groups" : "rows");
    return hbk_result_check(result, run->error);
}

static hbk_status bootstrap(resampling *run, const hbk_argument *arguments, hbk_result **result) {
    const hbk_statistic *statistic = run->statistic;
    hbk_error *error = run->error;
    HBK_TRY(hbk_options_parse(declared, &run->options, arguments, &run->arena, error));
    HBK_TRY(find_units(run));
    HBK_TRY(HBK_NEW(&run->arena, run->figures, statistic->figure_count, error));
    HBK_TRY(HBK_NEW(&run->arena, run->estimates, statistic->figure_count, error));
    HBK_TRY(HBK_RESERVE(&run->arena, run->chosen, run->chosen_capacity, statistic->rows, error));
    for (size_t row = 0; row < statistic->rows; row++)
        run->chosen[run->chosen_count++] = (int64_t)row;
    HBK_TRY(compute(run, run->estimates, 1));
    if (methods[run->options.method] != HBK_INTERVAL_JACKKNIFE)
        HBK_TRY(resample(run));
    if (methods[run->options.method] != HBK_INTERVAL_PERCENTILE)
        HBK_TRY(leave_out(run));
    HBK_TRY(hbk_result_new(result, error));
    const locale_t locale = hbk_locale_enter();
    const hbk_status status = report(run, *result);
    hbk_locale_leave(locale);
    return status;
}

hbk_status hbk_bootstrap(const hbk_statistic *statistic, const hbk_argument *arguments,
                         hbk_result **result, hbk_error *error) {
    resampling run = {.statistic = statistic, .error = error};
    *result = NULL;
    const hbk_status status = bootstrap(&run, arguments, result);
    if (status != HBK_OK) {
        hbk_result_free(*result);
        *result = NULL;
    }
    hbk_arena_free(&run.arena);
    return status;
}
