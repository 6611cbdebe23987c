#include "stats/bounds.h"

#include "base/random.h"
#include "stats/leaning.h"

#include <math.h>

enum {
    LOW,
    HIGH,
    MOST_VALUES = 1 << 25 /* figures times replicates */
};

/* One figure while its bounds are found. */
typedef struct pending {
    hbk_figure *figure;
    double *inputs; /* of the log itself */
    double shift;   /* what binning took from the estimate */
    hbk_leaning leanings[2];
    double *values[2]; /* by replicate; one array for both bounds where they do not lean */
    double *left_out;  /* by unit */
} pending;

typedef struct workspace {
    hbk_replicate_sums sums;
    double *inputs;
} workspace;

typedef struct resampler {
    const hbk_job *job;
    const hbk_tally *tally;
    hbk_interval_options interval;
    hbk_sparse_tally sparse;
    hbk_replicate_sums whole;
    hbk_phantoms phantoms;
    pending *pendings;
    size_t count;
    workspace *workspaces;
    bool leaving_out;
} resampler;

static size_t blocks_for(size_t replicates) {
    return (replicates + HBK_REPLICATE_BLOCK - 1) / HBK_REPLICATE_BLOCK;
}

static void sum_block(const resampler *work, const hbk_replicate_sums *sums) {
    const hbk_layout *layout = work->tally->layout;
    HBK_CHOOSE(hbk_context_isa(work->job->context), hbk_sum_replicates)
    (layout, &work->sparse, sums);
    hbk_layout_derive(layout, HBK_REPLICATE_BLOCK, sums->totals[0]);
    for (size_t layer = 1; layer < layout->layers; layer++)
        hbk_layout_derive(layout, HBK_REPLICATE_BLOCK, sums->layers[layer * layout->width]);
}

static hbk_replicate replicate_in(const resampler *work, const hbk_replicate_sums *sums,
                                  size_t lane, double phantom_multiplier) {
    hbk_lanes *whole = work->whole.totals;
    const double scale = whole[HBK_ROW_COUNT][0] / sums->totals[HBK_ROW_COUNT][lane];
    return (hbk_replicate){.layout = work->tally->layout,
                           .sums = sums,
                           .lane = lane,
                           .scale = scale,
                           .unknown_scale = scale * sums->totals[HBK_UNKNOWABLE_COUNT][lane] /
                                            fmax(whole[HBK_UNKNOWABLE_COUNT][0], 1),
                           .phantom_multiplier = phantom_multiplier};
}

static void fill_with_ones(const resampler *work, hbk_lanes *multipliers) {
    for (size_t unit = 0; unit < work->tally->unit_count; unit++)
        for (size_t lane = 0; lane < HBK_REPLICATE_BLOCK; lane++)
            multipliers[unit][lane] = 1;
}

static void draw(const resampler *work, hbk_multiplier_law law, size_t first, size_t groups,
                 hbk_lanes *multipliers) {
    const hbk_multiplier_request request = {.law = law,
                                            .seed = work->job->seed,
                                            .group_count = groups,
                                            .first_replicate = first,
                                            .replicate_count = HBK_REPLICATE_BLOCK};
    HBK_CHOOSE(hbk_context_isa(work->job->context), hbk_draw_multipliers)(&request, multipliers[0]);
}

static void draw_with_replacement(const resampler *work, size_t first, hbk_lanes *multipliers) {
    const size_t units = work->tally->unit_count;
    const hbk_random streams = hbk_random_stream(work->job->seed, "resample", 0);
    memset(multipliers, 0, units * sizeof *multipliers);
    for (size_t lane = 0; lane < HBK_REPLICATE_BLOCK; lane++) {
        hbk_random stream = hbk_random_at(&streams, first + lane);
        for (size_t i = 0; i < units; i++)
            multipliers[hbk_random_below(&stream, units)][lane]++;
    }
}

static void choose_multipliers(const resampler *work, size_t first, hbk_lanes *multipliers) {
    const size_t units = work->tally->unit_count;
    if (work->leaving_out) {
        fill_with_ones(work, multipliers);
        for (size_t lane = 0; lane < HBK_REPLICATE_BLOCK && first + lane < units; lane++)
            multipliers[first + lane][lane] = 0;
    } else if (work->interval.method == HBK_INTERVAL_BAYESIAN) {
        draw(work, HBK_EXPONENTIAL, first, units, multipliers);
    } else if (work->tally->pooled) {
        draw(work, HBK_POISSON, first, units, multipliers);
    } else {
        draw_with_replacement(work, first, multipliers);
    }
}

static void record(const resampler *work, const pending *item, const hbk_replicate *replicate,
                   size_t index, double *inputs) {
    const hbk_figure *figure = item->figure;
    if (work->leaving_out) {
        hbk_lean_inputs(figure, &(hbk_leaning){0}, replicate, inputs);
        item->left_out[index] = hbk_figure_value(figure, inputs);
        return;
    }
    const bool by_distance = figure->question.metric->distance && !figure->question.part &&
                             work->interval.method == HBK_INTERVAL_BAYESIAN;
    for (size_t bound = LOW; bound <= (item->values[LOW] != item->values[HIGH]); bound++) {
        hbk_lean_inputs(figure, &item->leanings[bound], replicate, inputs);
        item->values[bound][index] =
            by_distance
                ? figure->answer.estimate +
                      (bound == LOW ? -1 : 1) * hbk_figure_distance(figure, inputs, item->inputs)
                : hbk_figure_value(figure, inputs) + item->shift;
    }
}

static hbk_status run_block(void *shared, size_t block, size_t worker, hbk_error *error) {
    (void)error;
    const resampler *work = shared;
    const workspace *space = &work->workspaces[worker];
    const size_t first = block * HBK_REPLICATE_BLOCK;
    hbk_lanes phantom_multipliers;
    draw(work, HBK_HALF_GAMMA, first, 1, &phantom_multipliers);
    choose_multipliers(work, first, space->sums.multipliers);
    sum_block(work, &space->sums);
    for (size_t lane = 0; lane < HBK_REPLICATE_BLOCK; lane++) {
        const hbk_replicate replicate =
            replicate_in(work, &space->sums, lane, phantom_multipliers[lane]);
        for (size_t i = 0; i < work->count; i++)
            record(work, &work->pendings[i], &replicate, first + lane, space->inputs);
    }
    return HBK_OK;
}

static hbk_status lean(void *shared, size_t index, size_t worker, hbk_error *error) {
    (void)error;
    const resampler *work = shared;
    pending *item = &work->pendings[index];
    const hbk_replicate observed = replicate_in(work, &work->whole, 0, 0.5);
    for (size_t bound = LOW; bound <= HIGH; bound++)
        hbk_choose_leaning(work->tally, &work->phantoms, item->figure, &observed,
                           bound == LOW ? -1 : 1, work->workspaces[worker].inputs,
                           &item->leanings[bound]);
    return HBK_OK;
}

static hbk_estimate interval_around(const resampler *work, double centre, hbk_replicates replicates,
                                    const hbk_jackknife *jackknife) {
    const double level = work->interval.level;
    if (work->interval.method == HBK_INTERVAL_JACKKNIFE)
        return hbk_jackknife_interval(centre, jackknife, level);
    if (work->interval.method == HBK_INTERVAL_BCA)
        return hbk_bca_interval(centre, replicates, jackknife, level);
    return hbk_percentile_interval(centre, replicates, level);
}

/* Holds the bounds within the metric's range and around the estimate. */
static void settle_bounds(const resampler *work, const double found[2], hbk_figure *figure) {
    double range[2];
    hbk_figure_range(figure, range);
    const bool unbounded =
        work->tally->unknowable && hbk_trial_task(work->tally->layout->trial) != HBK_BINARY;
    const double *bounds = unbounded ? range : found;
    if (isnan(bounds[LOW]) || isnan(bounds[HIGH]))
        return;
    hbk_estimate *answer = &figure->answer;
    const double low = fmin(fmax(bounds[LOW], range[LOW]), answer->estimate);
    const double high = fmax(fmin(bounds[HIGH], range[HIGH]), answer->estimate);
    const bool by_definition = /* as where a curve ends, with every row flagged */
        figure->question.part && work->interval.method == HBK_INTERVAL_BAYESIAN;
    figure->degenerate = !by_definition && isfinite(high) && high - low <= 1e-13 * fabs(high);
    if (!figure->degenerate)
        *answer = (hbk_estimate){answer->estimate, low, high};
}

static hbk_status bound(void *shared, size_t index, size_t worker, hbk_error *error) {
    const resampler *work = shared;
    const pending *item = &work->pendings[index];
    const hbk_replicate observed = replicate_in(work, &work->whole, 0, 0);
    hbk_jackknife jackknife = {0};
    if (item->left_out)
        hbk_jackknife_add(&jackknife, item->left_out, NULL, work->tally->unit_count);
    hbk_replicates replicates = {0};
    double found[2], *inputs = work->workspaces[worker].inputs;
    for (size_t side = LOW; side <= HIGH; side++) {
        if (item->values[side] && (side == LOW || item->values[HIGH] != item->values[LOW]))
            HBK_TRY(hbk_replicates_sort(item->values[side], (size_t)work->interval.replicates,
                                        &replicates, error));
        hbk_lean_inputs(item->figure, &item->leanings[side], &observed, inputs);
        const double centre = hbk_figure_value(item->figure, inputs) + item->shift;
        const hbk_estimate interval = interval_around(work, centre, replicates, &jackknife);
        found[side] = side == LOW ? interval.low : interval.high;
    }
    settle_bounds(work, found, item->figure);
    return HBK_OK;
}

static hbk_status make_room(const resampler *work, pending *item, hbk_error *error) {
    hbk_arena *arena = work->job->arena;
    const hbk_interval_method method = work->interval.method;
    const size_t room = HBK_REPLICATE_BLOCK * blocks_for((size_t)work->interval.replicates);
    for (size_t side = LOW; side <= HIGH; side++) {
        if (work->tally->unknowable)
            HBK_TRY(HBK_NEW(arena, item->leanings[side].unknown, item->figure->width, error));
        if (side == HIGH && method != HBK_INTERVAL_BAYESIAN && !work->tally->unknowable)
            item->values[HIGH] = item->values[LOW];
        else if (method != HBK_INTERVAL_JACKKNIFE)
            HBK_TRY(HBK_NEW_UNSET(arena, item->values[side], room, error));
    }
    if (method != HBK_INTERVAL_BCA && method != HBK_INTERVAL_JACKKNIFE)
        return HBK_OK;
    return HBK_NEW_UNSET(arena, item->left_out,
                         HBK_REPLICATE_BLOCK * blocks_for(work->tally->unit_count), error);
}

static hbk_status resample(resampler *work, double least_propensity, hbk_error *error) {
    hbk_context *context = work->job->context;
    hbk_arena *arena = work->job->arena;
    const hbk_tally *tally = work->tally;
    const size_t replicates = (size_t)work->interval.replicates;
    if (work->count * replicates > MOST_VALUES)
        return HBK_FAIL(error, HBK_BAD_USAGE,
                        "%zu replicates of %zu figures are too many; choose some with --metrics",
                        replicates, work->count);
    for (size_t i = 0; i < work->count; i++)
        HBK_TRY(make_room(work, &work->pendings[i], error));
    HBK_TRY(HBK_NEW(arena, work->workspaces, hbk_threads(context), error));
    for (workspace *space = work->workspaces; space < work->workspaces + hbk_threads(context);
         space++) {
        HBK_TRY(hbk_replicate_sums_new(tally, arena, &space->sums, error));
        HBK_TRY(HBK_NEW_UNSET(arena, space->inputs, 2 * tally->layout->width, error));
    }
    if (work->interval.method == HBK_INTERVAL_BAYESIAN)
        HBK_TRY(hbk_phantoms_place(tally, least_propensity, arena, &work->phantoms, error));
    HBK_TRY(hbk_parallel(context, NULL, work->count, lean, work, error));
    if (work->pendings[0].values[LOW])
        HBK_TRY(
            hbk_parallel(context, "resampling", blocks_for(replicates), run_block, work, error));
    work->leaving_out = true;
    if (work->pendings[0].left_out)
        HBK_TRY(hbk_parallel(context, "resampling", blocks_for(tally->unit_count), run_block, work,
                             error));
    return hbk_parallel(context, NULL, work->count, bound, work, error);
}

/* Sets the figure's estimate, and lists it if it can have bounds. */
static hbk_status estimate(resampler *work, hbk_figure *figure, hbk_error *error) {
    pending item = {.figure = figure};
    HBK_TRY(HBK_NEW(work->job->arena, item.inputs, figure->width, error));
    hbk_figure_add(figure, work->whole.totals[0], HBK_REPLICATE_BLOCK, (const double[]){1, 1},
                   item.inputs);
    const double binned = hbk_figure_value(figure, item.inputs);
    const double value = isnan(figure->exact) ? binned : figure->exact;
    double range[2];
    hbk_figure_range(figure, range);
    if (isfinite(value)) {
        item.shift = value - binned;
        figure->answer.estimate = fmin(fmax(value, range[LOW]), range[HIGH]);
    }
    if (isfinite(value) || work->tally->unknowable)
        work->pendings[work->count++] = item;
    return HBK_OK;
}

hbk_status hbk_answer_figures(const hbk_job *job, const hbk_tally *tally, hbk_bounding bounding,
                              hbk_figure *figures, size_t count, double *line, hbk_error *error) {
    resampler work = {.job = job, .tally = tally};
    HBK_TRY(hbk_sparse_tally_of(tally, job->arena, &work.sparse, error));
    HBK_TRY(hbk_replicate_sums_new(tally, job->arena, &work.whole, error));
    fill_with_ones(&work, work.whole.multipliers);
    sum_block(&work, &work.whole);
    for (size_t place = 0; place < tally->layout->width; place++)
        line[place] = work.whole.totals[place][0];
    HBK_TRY(HBK_NEW(job->arena, work.pendings, count, error));
    for (size_t i = 0; i < count; i++)
        if (figures[i].term_count)
            HBK_TRY(estimate(&work, &figures[i], error));
    if (!bounding.interval || !work.count || tally->unit_count < 2)
        return HBK_OK;
    work.interval = *bounding.interval;
    return resample(&work, bounding.least_propensity, error);
}
