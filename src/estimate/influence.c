#include "estimate/influence.h"

#include <math.h>

enum {
    MOST_TAIL_CELLS = 10
};

double hbk_value_with_phantom(const hbk_resampling *resampling, const hbk_statistic *figure,
                              const hbk_reweighed *base, const hbk_phantom *phantom,
                              double multiplier) {
    hbk_weighting weighting = {base->multipliers, HBK_REPLICATE_BLOCK};
    if (!phantom->sums)
        return hbk_statistic_value(figure, base->sums, &weighting);
    const hbk_stratum *stratum = &phantom->stratum;
    const double extra = multiplier * phantom->size;
    const double units = stratum->units + extra * phantom->sums[HBK_UNITS_TERM];
    const double scale = resampling->fixed_units ? stratum->units / units : 1;
    double sums[HBK_MOST_TERMS];
    for (size_t t = figure->first_term; t < figure->end_term; t++)
        sums[t] = base->sums[t] - base->stratum_sums[t] +
                  scale * (base->stratum_sums[t] + extra * phantom->sums[t]);
    weighting.cell = phantom->cell;
    weighting.extra = extra;
    weighting.first_scaled = stratum->first_cell;
    weighting.end_scaled = stratum->end_cell;
    weighting.scale = scale;
    return hbk_statistic_value(figure, sums, &weighting);
}

static hbk_phantom copy_of(const hbk_cells *cells, const hbk_stratum *stratum, size_t cell) {
    return (hbk_phantom){cells->sums + cell * cells->term_count, cell, *stratum, 1};
}

/* The figure from the rows as they are, and the phantom. */
static double with(const hbk_resampling *resampling, const hbk_statistic *figure,
                   hbk_phantom phantom, double multiplier) {
    const hbk_reweighed plain = {resampling->cells->totals, phantom.stratum.sums};
    return hbk_value_with_phantom(resampling, figure, &plain, &phantom, multiplier);
}

hbk_jackknife hbk_leave_each_out(const hbk_resampling *resampling, const hbk_statistic *figure,
                                 double *scratch) {
    const hbk_cells *cells = resampling->cells;
    hbk_jackknife jackknife = {0};
    for (size_t s = 0; s < cells->stratum_count; s++) {
        const hbk_stratum *stratum = &cells->strata[s];
        for (size_t cell = stratum->first_cell; cell < stratum->end_cell; cell++)
            scratch[cell] =
                stratum->shrink * with(resampling, figure, copy_of(cells, stratum, cell), -1);
        hbk_jackknife_add(&jackknife, scratch + stratum->first_cell, NULL,
                          stratum->end_cell - stratum->first_cell);
    }
    return jackknife;
}

double hbk_find_influences(const hbk_resampling *resampling, const hbk_statistic *figure,
                           double *influences) {
    const hbk_cells *cells = resampling->cells;
    const double step = figure->has_quantile ? 0.75 : 0x1p-8; /* a quantile moves in jumps */
    double variance = 0;
    for (size_t s = 0; s < cells->stratum_count; s++) {
        const hbk_stratum *stratum = &cells->strata[s];
        double squares = 0;
        for (size_t cell = stratum->first_cell; cell < stratum->end_cell; cell++) {
            const hbk_phantom copy = copy_of(cells, stratum, cell);
            const double more = with(resampling, figure, copy, step);
            const double change = more - with(resampling, figure, copy, -step);
            const bool real = fabs(change) > 1e-15 * fabs(more);
            influences[cell] = real ? stratum->shrink * change / (2 * step) : 0;
            squares += influences[cell] * influences[cell];
        }
        const double count = (double)(stratum->end_cell - stratum->first_cell);
        variance += squares * count / fmax(count - 1, 1);
    }
    return sqrt(variance);
}

typedef struct tail {
    double largest[MOST_TAIL_CELLS + 2]; /* the last is room to insert */
    size_t positive, furthest;
} tail;

static tail find_tail(const double *influences, size_t count, double direction) {
    tail found = {{0}};
    for (size_t cell = 0; cell < count; cell++) {
        const double influence = direction * influences[cell];
        found.positive += influence > 0;
        if (influence > found.largest[0])
            found.furthest = cell;
        size_t place = MOST_TAIL_CELLS + 1;
        for (; place > 0 && influence > found.largest[place - 1]; place--)
            found.largest[place] = found.largest[place - 1];
        found.largest[place] = influence;
    }
    return found;
}

/* How many times the largest influence an unseen one may be. Hill's index, the mean log ratio of
 * the k largest to the next, is 0 for a bounded tail and 1/a for a Pareto one; the largest of a
 * sample 20 times this size is then that next one times (20 k)^index (Weissman 1978). Where k
 * reaches into the body of the sample the index comes out too high, hence the k / cells. The
 * constants are set by the coverage study. */
static double unseen_size(const tail *found, size_t cells) {
    const size_t used = HBK_MIN(found->positive / 2, MOST_TAIL_CELLS);
    const double next = found->largest[used];
    double index = -(double)used / (double)cells;
    for (size_t i = 0; i < used; i++)
        index += log(found->largest[i] / next) / (double)used;
    const double unseen = next * pow(20 * (double)used, fmin(index, 1));
    return fmin(fmax(unseen / found->largest[0], 1), 10);
}

hbk_phantom hbk_choose_phantom(const hbk_resampling *resampling, const hbk_statistic *figure,
                               const double *influences, double direction,
                               const double *const *offered, size_t offered_count) {
    const hbk_cells *cells = resampling->cells;
    const tail found = find_tail(influences, cells->count, direction);
    hbk_phantom chosen = {0};
    if (found.positive) {
        const hbk_stratum *stratum = cells->strata;
        while (stratum->end_cell <= found.furthest)
            stratum++;
        chosen = copy_of(cells, stratum, found.furthest);
        chosen.size = stratum->shrink * unseen_size(&found, cells->count);
    }
    const double value = with(resampling, figure, (hbk_phantom){0}, 0);
    double furthest = fmax(found.largest[0] * chosen.size / 2, 1e-14 * fabs(value));
    const hbk_stratum whole = {0, cells->count, cells->totals[HBK_UNITS_TERM], 1, cells->totals};
    for (size_t i = 0; i < offered_count; i++) {
        const hbk_phantom other = {offered[i], SIZE_MAX, whole, 1};
        const double moved = direction * (with(resampling, figure, other, 0.5) - value);
        if (moved > furthest) {
            furthest = moved;
            chosen = other;
        }
    }
    return chosen;
}
