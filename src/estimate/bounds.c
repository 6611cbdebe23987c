#include "estimate/bounds.h"

#include "estimate/influence.h"

#include <math.h>

enum {
    BLOCK = HBK_REPLICATE_BLOCK
};

typedef enum variant {
    PLAIN,
    LOWERED,
    RAISED,
    VARIANTS
} variant;

typedef struct figure_work {
    hbk_jackknife jackknife;
    hbk_phantom phantoms[VARIANTS];
    double *replicates[VARIANTS];
} figure_work;

typedef struct bounds_work {
    const hbk_bounds_request *request;
    hbk_resampling resampling;
    size_t variants;
    figure_work *figures;
    hbk_bounded *bounded;
    double *scratch;
    size_t scratch_size; /* of one worker */
} bounds_work;

static hbk_status study_figure(void *shared, size_t index, size_t worker, hbk_error *error) {
    (void)error;
    const bounds_work *work = shared;
    const hbk_bounds_request *request = work->request;
    const hbk_statistic *figure = &request->figures->items[index];
    figure_work *own = &work->figures[index];
    double *scratch = work->scratch + worker * work->scratch_size;
    if (request->interval->method == HBK_INTERVAL_PERCENTILE)
        return HBK_OK;
    if (request->interval->method != HBK_INTERVAL_BAYESIAN) {
        own->jackknife = hbk_leave_each_out(&work->resampling, figure, scratch);
        return HBK_OK;
    }
    const double deviation = hbk_find_influences(&work->resampling, figure, scratch);
    hbk_bounded *bounded = &work->bounded[index];
    bounded->standard_error = deviation;
    for (size_t cell = 0; cell < request->cells->count && !figure->has_quantile; cell++)
        bounded->top_share = fmax(bounded->top_share, pow(scratch[cell] / deviation, 2));
    for (variant v = LOWERED; v <= RAISED; v++)
        own->phantoms[v] =
            hbk_choose_phantom(&work->resampling, figure, scratch, v == RAISED ? 1 : -1,
                               request->phantoms, request->phantom_count);
    return HBK_OK;
}

/* One worker's block of replicates. */
typedef struct block {
    double *multipliers, *sums, *stratum_sums;
    double phantom_multipliers[BLOCK];
} block;

static void replicate_figure(const hbk_resampling *resampling, const hbk_statistic *figure,
                             const hbk_phantom *phantom, const block *drawn, double *values) {
    const hbk_cells *cells = resampling->cells;
    const hbk_sum_range range = {phantom->stratum.first_cell, phantom->stratum.end_cell,
                                 figure->first_term, figure->end_term};
    const double *stratum_sums = drawn->sums;
    if (phantom->sums && resampling->fixed_units) {
        HBK_CHOOSE(resampling->isa, hbk_sum_reweighed)
        (cells, range, drawn->multipliers, drawn->stratum_sums);
        stratum_sums = drawn->stratum_sums;
    }
    for (size_t lane = 0; lane < BLOCK; lane++) {
        const size_t offset = lane * cells->term_count;
        const hbk_reweighed base = {drawn->sums + offset, stratum_sums + offset,
                                    drawn->multipliers + lane};
        values[lane] = hbk_value_with_phantom(resampling, figure, &base, phantom,
                                              drawn->phantom_multipliers[lane]);
    }
}

static hbk_status replicate_block(void *shared, size_t index, size_t worker, hbk_error *error) {
    (void)error;
    const bounds_work *work = shared;
    const hbk_resampling *resampling = &work->resampling;
    const hbk_cells *cells = resampling->cells;
    block drawn = {work->scratch + worker * work->scratch_size};
    drawn.sums = drawn.multipliers + cells->count * BLOCK;
    drawn.stratum_sums = drawn.sums + cells->term_count * BLOCK;
    hbk_reweigh(resampling, index, drawn.multipliers);
    const hbk_sum_range all = {0, cells->count, HBK_UNITS_TERM + 1, cells->term_count};
    HBK_CHOOSE(resampling->isa, hbk_sum_reweighed)(cells, all, drawn.multipliers, drawn.sums);
    const hbk_multiplier_request request = {HBK_HALF_GAMMA, resampling->seed, .group_count = 1,
                                            .first_replicate = index * BLOCK,
                                            .replicate_count = BLOCK};
    HBK_CHOOSE(resampling->isa, hbk_draw_multipliers)(&request, drawn.phantom_multipliers);
    const hbk_statistics *figures = work->request->figures;
    for (size_t f = 0; f < figures->count; f++)
        for (size_t v = 0; v < work->variants; v++)
            replicate_figure(resampling, &figures->items[f], &work->figures[f].phantoms[v], &drawn,
                             work->figures[f].replicates[v] + index * BLOCK);
    return HBK_OK;
}

/* The default reaches as far into the replicates' tails as Student's t does into the normal's,
 * since few units tell their own variance poorly (Hesterberg 2015). */
static double percentile_level(const hbk_bounds_request *request) {
    const double level = request->interval->level;
    const size_t degrees = HBK_MAX(request->cells->count - request->cells->stratum_count, 1);
    if (request->interval->method != HBK_INTERVAL_BAYESIAN)
        return level;
    return 2 * hbk_normal_probability(hbk_student_quantile((1 + level) / 2, (double)degrees)) - 1;
}

static hbk_status read_replicates(const bounds_work *work, size_t index, hbk_error *error) {
    const hbk_interval_options *interval = work->request->interval;
    const figure_work *own = &work->figures[index];
    hbk_bounded *bounded = &work->bounded[index];
    hbk_estimate *value = &bounded->value;
    const size_t count = (size_t)interval->replicates;
    const double level = percentile_level(work->request);
    hbk_replicates sorted;
    HBK_TRY(hbk_replicates_sort(own->replicates[PLAIN], count, &sorted, error));
    bounded->undefined_share = 1 - (double)sorted.count / (double)count;
    if (interval->method != HBK_INTERVAL_BAYESIAN ||
        work->request->figures->items[index].has_quantile)
        bounded->standard_error = hbk_replicates_deviation(sorted);
    *value = interval->method == HBK_INTERVAL_BCA
                 ? hbk_bca_interval(value->estimate, sorted, &own->jackknife, interval->level)
                 : hbk_percentile_interval(value->estimate, sorted, level);
    for (size_t v = LOWERED; v < work->variants; v++) {
        HBK_TRY(hbk_replicates_sort(own->replicates[v], count, &sorted, error));
        const hbk_estimate moved = hbk_percentile_interval(value->estimate, sorted, level);
        if (v == LOWERED)
            value->low = fmin(fmin(value->low, moved.low), value->estimate);
        else
            value->high = fmax(fmax(value->high, moved.high), value->estimate);
    }
    return HBK_OK;
}

static hbk_status bootstrap(const hbk_job *job, bounds_work *work, hbk_arena *arena,
                            hbk_error *error) {
    const size_t figure_count = work->request->figures->count;
    const size_t blocks = ((size_t)work->request->interval->replicates + BLOCK - 1) / BLOCK;
    for (size_t f = 0; f < figure_count; f++)
        for (size_t v = 0; v < work->variants; v++)
            HBK_TRY(HBK_NEW_UNSET(arena, work->figures[f].replicates[v], blocks * BLOCK, error));
    HBK_TRY(hbk_parallel(job->context, "resampling", blocks, replicate_block, work, error));
    for (size_t f = 0; f < figure_count; f++)
        HBK_TRY(read_replicates(work, f, error));
    return HBK_OK;
}

static hbk_status bound_all(const hbk_job *job, bounds_work *work, hbk_arena *arena,
                            hbk_error *error) {
    const hbk_bounds_request *request = work->request;
    const size_t figure_count = request->figures->count;
    work->scratch_size = (request->cells->count + 2 * request->cells->term_count) * BLOCK;
    HBK_TRY(HBK_NEW(arena, work->figures, figure_count, error));
    HBK_TRY(
        HBK_NEW_UNSET(arena, work->scratch, work->scratch_size * hbk_threads(job->context), error));
    HBK_TRY(hbk_parallel(job->context, NULL, figure_count, study_figure, work, error));
    if (request->interval->method != HBK_INTERVAL_JACKKNIFE)
        return bootstrap(job, work, arena, error);
    for (size_t f = 0; f < figure_count; f++) {
        hbk_bounded *bounded = &work->bounded[f];
        const hbk_jackknife *jackknife = &work->figures[f].jackknife;
        bounded->value =
            hbk_jackknife_interval(bounded->value.estimate, jackknife, request->interval->level);
        bounded->standard_error = sqrt(jackknife->variance);
    }
    return HBK_OK;
}

/* Takes away a width that is only rounding, and an error where there is no interval. */
static void tidy(hbk_bounded *bounded) {
    hbk_estimate *value = &bounded->value;
    if (value->high - value->low <= 1e-13 * fabs(value->estimate)) {
        value->low = value->high = value->estimate;
        bounded->standard_error = 0;
    }
    if (!isfinite(value->high - value->low))
        *bounded = (hbk_bounded){{value->estimate, NAN, NAN}, NAN};
}

hbk_status hbk_find_bounds(const hbk_job *job, const hbk_bounds_request *request,
                           hbk_bounded *bounded, hbk_error *error) {
    const hbk_statistics *figures = request->figures;
    for (size_t f = 0; f < figures->count; f++) {
        const double value =
            hbk_statistic_value(&figures->items[f], request->cells->totals, &(hbk_weighting){0});
        bounded[f] = (hbk_bounded){{value, NAN, NAN}, NAN};
    }
    if (request->cells->count < 2)
        return HBK_OK;
    const bool bayesian = request->interval->method == HBK_INTERVAL_BAYESIAN;
    bounds_work work = {request,
                        {request->cells, bayesian, request->fixed_units || !bayesian, job->seed,
                         hbk_context_isa(job->context)},
                        .variants = bayesian ? VARIANTS : 1,
                        .bounded = bounded};
    hbk_arena arena = {0};
    const hbk_status status = bound_all(job, &work, &arena, error);
    hbk_arena_free(&arena);
    for (size_t f = 0; f < figures->count; f++)
        tidy(&bounded[f]);
    return status;
}
