#include "stats/phantoms.h"

#include <float.h>
#include <math.h>

enum {
    ANY_FIGURE = HBK_FOR_ONE_MODEL | HBK_FOR_DIFFERENCE,
    FOR_THRESHOLDS = ANY_FIGURE | 1 << HBK_CONFUSION | 1 << HBK_CUTS,
    FOR_RANKS = ANY_FIGURE | 1 << HBK_BINS,
    FOR_LOSSES = ANY_FIGURE | 1 << HBK_LOSSES,
    FOR_BANDS = ANY_FIGURE | 1 << HBK_RELIABILITY,
    EVERY_SIDE = (1 << HBK_SIDE_COUNT) - 1,
    BELOW_THE_LEAST_SEEN = 5 /* times; chosen by simulation */
};

typedef struct placer {
    const hbk_layout *layout;
    const hbk_trial *trial;
    const hbk_crowds *crowds;
    hbk_arena *arena;
    hbk_phantoms *phantoms;
    size_t unsized; /* how many of the phantoms, which come first */
} placer;

static hbk_status add(const placer *work, hbk_phantom phantom, hbk_error *error) {
    hbk_phantoms *phantoms = work->phantoms;
    HBK_TRY(
        HBK_RESERVE(work->arena, phantoms->items, phantoms->capacity, phantoms->count + 1, error));
    phantoms->items[phantoms->count++] = phantom;
    return HBK_OK;
}

/* Adds a phantom that is sized as `like` is. */
static hbk_status suppose(const placer *work, hbk_phantom like, unsigned uses, hbk_supposed row,
                          hbk_error *error) {
    double *line;
    HBK_TRY(HBK_NEW(work->arena, line, work->layout->width, error));
    row.masses[HBK_BY_COUNT] = row.masses[HBK_BY_AMOUNT] = 1;
    hbk_layout_suppose(work->layout, row, line);
    hbk_layout_derive(work->layout, 1, line);
    like.line = line;
    like.uses = uses;
    like.positive = row.target != 0;
    return add(work, like, error);
}

static hbk_status suppose_either_label(const placer *work, hbk_phantom like, unsigned uses,
                                       size_t sides, double score, double other, hbk_error *error) {
    hbk_supposed row = {.sides = (uint8_t)sides, .models = {{score}, {other}}};
    HBK_TRY(suppose(work, like, uses, row, error));
    row.target = 1;
    return suppose(work, like, uses, row, error);
}

/* Of probabilities, the one whose log loss is about the mean of the rows', for either label. At an
 * extreme score, one heavy row would swamp log loss and average precision. */
static double typical_score(const placer *work, const hbk_score_range *range, size_t model) {
    const double mean = range->sums[model] / range->count;
    return work->trial->probabilities[model] ? 1 / (1 + exp(-mean)) : mean;
}

static hbk_status place_binary(const placer *work, hbk_phantom like, size_t sides,
                               const hbk_score_range *range, hbk_error *error) {
    const double *ends[] = {range->lowest, range->highest};
    for (size_t end = 0; like.sized && end < HBK_COUNT(ends); end++)
        HBK_TRY(suppose_either_label(work, like, FOR_THRESHOLDS, sides, ends[end][0], ends[end][1],
                                     error));
    if (!work->crowds->with_sums)
        return HBK_OK;
    const double other = typical_score(work, range, 1);
    HBK_TRY(suppose_either_label(work, like, FOR_LOSSES | FOR_RANKS, sides,
                                 typical_score(work, range, 0), other, error));
    for (int band = 0; work->layout->has[HBK_RELIABILITY] && band < HBK_BAND_COUNT; band++) {
        const double start = (double)band / HBK_BAND_COUNT, width = 1.0 / HBK_BAND_COUNT;
        if (!like.sized || (range->lowest[0] <= start + width && range->highest[0] >= start))
            HBK_TRY(suppose_either_label(work, like, FOR_BANDS, sides, start + width / 2, other,
                                         error));
    }
    return HBK_OK;
}

static hbk_status place_binary_anywhere(const placer *work, hbk_error *error) {
    for (size_t sides = 0; sides < (size_t)1 << work->trial->models; sides++) {
        HBK_TRY(suppose_either_label(work, (hbk_phantom){0}, FOR_THRESHOLDS | FOR_RANKS, sides,
                                     sides & 1 ? DBL_MAX : -DBL_MAX, sides & 2 ? DBL_MAX : -DBL_MAX,
                                     error));
        if (work->crowds->sides[sides].count > 0)
            HBK_TRY(
                place_binary(work, (hbk_phantom){0}, sides, &work->crowds->sides[sides], error));
    }
    return HBK_OK;
}

/* A row of one class, which a model that is wrong takes for the next. */
static hbk_supposed row_of_class(const placer *work, size_t class, size_t sides) {
    const size_t classes = work->trial->ledger->classes.count;
    hbk_supposed row = {.target = (double)class, .sides = (uint8_t)sides};
    for (size_t model = 0; model < work->trial->models; model++) {
        hbk_score_range all = {.count = DBL_MIN};
        for (size_t i = 0; i < HBK_SIDE_COUNT; i++) {
            all.count += work->crowds->sides[i].count;
            all.sums[model] += work->crowds->sides[i].sums[model];
        }
        const bool right = sides >> model & 1;
        const double top = typical_score(work, &all, model),
                     rest = (1 - top) / (double)(classes - 1);
        row.models[model].score = top;
        row.models[model].class = (double)(right ? class : (class + 1) % classes);
        row.models[model].chance = right ? top : rest;
        row.models[model].square = top * top + (1 - top) * rest + 1 - 2 * (right ? top : rest);
    }
    return row;
}

static hbk_status place_multiclass(const placer *work, hbk_error *error) {
    const size_t classes = work->layout->has[HBK_CLASSES] ? work->trial->ledger->classes.count : 1;
    for (size_t class = 0; class < classes; class ++)
        for (size_t sides = 0; sides < (size_t)1 << work->trial->models; sides++)
            HBK_TRY(suppose(work, (hbk_phantom){0}, class ? ANY_FIGURE | 1 << HBK_CLASSES : ~0U,
                            row_of_class(work, class, sides), error));
    return HBK_OK;
}

/* The largest error either way, and none at the farthest label; for a difference, the row that
 * tells the models apart most, and its mirror image. */
static hbk_status place_regression(const placer *work, hbk_error *error) {
    const hbk_misses *misses = &work->crowds->misses;
    const double *largest = misses->largest, *unlike = misses->most_unlike;
    const struct {
        unsigned uses;
        double label, miss, other;
    } rows[] = {
        {HBK_FOR_ONE_MODEL, 0, largest[0], largest[1]},
        {HBK_FOR_ONE_MODEL, 0, -largest[0], -largest[1]},
        {HBK_FOR_ONE_MODEL, misses->farthest_label, 0, 0},
        {HBK_FOR_DIFFERENCE, 0, unlike[0], unlike[1]},
        {HBK_FOR_DIFFERENCE, 0, unlike[1], unlike[0]},
    };
    for (size_t i = 0; i < HBK_COUNT(rows); i++) {
        const double target = work->trial->centre + rows[i].label;
        const hbk_supposed row = {.target = target,
                                  .models = {{target + rows[i].miss}, {target + rows[i].other}}};
        HBK_TRY(suppose(work, (hbk_phantom){0}, rows[i].uses | 1 << HBK_ERRORS, row, error));
    }
    return HBK_OK;
}

static hbk_status place_in_cell(const placer *work, hbk_phantom like, size_t cell,
                                hbk_error *error) {
    if (hbk_trial_task(work->trial) == HBK_BINARY)
        return place_binary(work, like, cell % HBK_SIDE_COUNT, &work->crowds->cells[cell].scores,
                            error);
    for (size_t i = 0; i < work->unsized; i++) {
        like.line = work->phantoms->items[i].line;
        like.uses = work->phantoms->items[i].uses;
        HBK_TRY(add(work, like, error));
    }
    return HBK_OK;
}

/* No phantom in a stratum is lighter than the seen rows that dominate it. */
static double seen_size(const placer *work, size_t stratum, size_t measure) {
    const hbk_crowd_cell *cells = work->crowds->cells + (HBK_ANCHORS + stratum) * HBK_SIDE_COUNT;
    double total = 0, squares = 0;
    for (size_t sides = 0; sides < HBK_SIDE_COUNT; sides++) {
        total += cells[sides].seen[measure];
        squares += cells[sides].seen_squares[measure];
    }
    return total > 0 ? squares / total : 0;
}

static hbk_status place_among_anchors(const placer *work, hbk_error *error) {
    const hbk_strata *strata = &work->trial->strata;
    for (size_t i = 0; i < strata->count * HBK_SIDE_COUNT; i++) {
        const size_t stratum = i / HBK_SIDE_COUNT, cell = (size_t)HBK_ANCHORS * HBK_SIDE_COUNT + i;
        const hbk_crowd_cell *sums = &work->crowds->cells[cell];
        if (sums->scores.count == 0)
            continue;
        hbk_phantom like = {.sized = true, .layer = strata->calibrated ? 1 + stratum : 0};
        for (size_t measure = 0; measure < work->trial->measures; measure++) {
            const double seen = fmin(seen_size(work, stratum, measure), sums->totals[measure]);
            like.sizes[measure] = strata->factors[stratum][measure] *
                                  fmax(hbk_crowd_size(work->crowds, cell, 1, measure), seen);
        }
        HBK_TRY(place_in_cell(work, like, cell, error));
    }
    return HBK_OK;
}

/* Phantoms in those of a set's cells that have rows, each standing for 1/p of the given size. */
static hbk_status place_in_set(const placer *work, size_t set, const double *sizes,
                               double propensity, hbk_error *error) {
    const hbk_phantom like = {
        .sized = true,
        .sizes = {sizes[HBK_BY_COUNT] / propensity, sizes[HBK_BY_AMOUNT] / propensity}};
    for (size_t cell = set * HBK_SIDE_COUNT; cell < (set + 1) * HBK_SIDE_COUNT; cell++)
        if (work->crowds->cells[cell].scores.count > 0)
            HBK_TRY(place_in_cell(work, like, cell, error));
    return HBK_OK;
}

/* One more lucky draw would bring its later rows with it, wherever such rows have been met. */
static hbk_status place_among_followers(const placer *work, hbk_error *error) {
    double sizes[HBK_MOST_MEASURES] = {0};
    for (size_t measure = 0; measure < work->trial->measures; measure++)
        sizes[measure] = hbk_crowd_size(work->crowds, (size_t)HBK_FOLLOWERS * HBK_SIDE_COUNT,
                                        EVERY_SIDE, measure);
    return place_in_set(work, HBK_FOLLOWERS, sizes, work->crowds->least_propensity, error);
}

/* Without its blocked rows a log does not show how small a propensity can be, unless several rows
 * share the least, which is then taken for the policy's floor. */
static hbk_status place_at_floor(const placer *work, double stated, hbk_error *error) {
    const hbk_crowds *crowds = work->crowds;
    const double least = crowds->least_propensity;
    const double floor = !isnan(stated)         ? fmin(stated, least)
                         : crowds->its_rows > 1 ? least
                                                : least / BELOW_THE_LEAST_SEEN;
    return place_in_set(work, HBK_ANCHORS + crowds->its_stratum,
                        work->phantoms->crowd_sizes[HBK_FLAGGED_ROWS][0], floor, error);
}

/* The cells of the seen and unseen rows that make up a crowd, as bits. */
static uint32_t cells_of(hbk_crowd crowd, size_t model) {
    const uint32_t in_every_set = 1 | 1 << HBK_SIDE_COUNT | 1 << 2 * HBK_SIDE_COUNT;
    const uint32_t cells[] = {
        [HBK_ALL_ROWS] = EVERY_SIDE * in_every_set,
        [HBK_FLAGGED_ROWS] = (1U << (1 << model) | 1U << 3) * in_every_set,
        [HBK_POSITIVE_ROWS] = EVERY_SIDE << HBK_SEEN_POSITIVES * HBK_SIDE_COUNT,
        [HBK_NEGATIVE_ROWS] = EVERY_SIDE << HBK_SEEN_NEGATIVES * HBK_SIDE_COUNT,
        [HBK_DISPUTED_ROWS] = (1U << 1 | 1U << 2) * in_every_set,
    };
    return cells[crowd];
}

static void size_crowds(const placer *work) {
    for (hbk_crowd crowd = HBK_ALL_ROWS; crowd <= HBK_DISPUTED_ROWS; crowd++) {
        for (size_t model = 0; model < work->trial->models; model++) {
            for (size_t measure = 0; measure < work->trial->measures; measure++) {
                const double size =
                    hbk_crowd_size(work->crowds, 0, cells_of(crowd, model), measure);
                const double fallback =
                    crowd ? work->phantoms->crowd_sizes[HBK_ALL_ROWS][0][measure] : 1;
                work->phantoms->crowd_sizes[crowd][model][measure] = size > 0 ? size : fallback;
            }
        }
    }
}

hbk_status hbk_phantoms_place(const hbk_tally *tally, double least_propensity, hbk_arena *arena,
                              hbk_phantoms *phantoms, hbk_error *error) {
    const hbk_trial *trial = tally->layout->trial;
    placer work = {tally->layout, trial, &tally->crowds, arena, phantoms};
    *phantoms = (hbk_phantoms){0};
    size_crowds(&work);
    HBK_TRY(hbk_trial_task(trial) == HBK_BINARY       ? place_binary_anywhere(&work, error)
            : hbk_trial_task(trial) == HBK_MULTICLASS ? place_multiclass(&work, error)
                                                      : place_regression(&work, error));
    work.unsized = phantoms->count;
    if (trial->strata.unexplored || tally->crowds.least_propensity == 0)
        return HBK_OK;
    HBK_TRY(place_among_anchors(&work, error));
    HBK_TRY(place_among_followers(&work, error));
    if (trial->ledger->complete)
        return HBK_OK;
    return place_at_floor(&work, least_propensity, error);
}
