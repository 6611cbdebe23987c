#include "stats/crowds.h"

#include <float.h>
#include <math.h>

enum {
    SAMPLED_ROWS = 1 << 13
};

static void merge_scores(hbk_score_range *range, const hbk_score_range *other) {
    if (range->count == 0 || other->count == 0) {
        *range = other->count == 0 ? *range : *other;
        return;
    }
    for (size_t model = 0; model < HBK_MOST_MODELS; model++) {
        range->lowest[model] = HBK_MIN(range->lowest[model], other->lowest[model]);
        range->highest[model] = HBK_MAX(range->highest[model], other->highest[model]);
        range->sums[model] += other->sums[model];
    }
    range->count += other->count;
}

static void add_scores(const hbk_crowds *crowds, const hbk_rows *rows, size_t row,
                       hbk_score_range *range) {
    for (size_t model = 0; model < crowds->trial->models; model++) {
        const double score = rows->models[model].scores[row];
        if (range->count == 0)
            range->lowest[model] = range->highest[model] = score;
        range->lowest[model] = HBK_MIN(range->lowest[model], score);
        range->highest[model] = HBK_MAX(range->highest[model], score);
        if (crowds->with_sums)
            range->sums[model] +=
                crowds->trial->probabilities[model]
                    ? log(HBK_MAX(score, DBL_EPSILON) / HBK_MAX(1 - score, DBL_EPSILON))
                    : score;
    }
    range->count++;
}

static inline void add_size(hbk_crowds *crowds, size_t cell, size_t measure, uint32_t unit,
                            double size) {
    crowds->cells[cell].totals[measure] += size;
    crowds->cells[cell].squares[measure] += size * size;
    if (crowds->by_unit)
        crowds->by_unit[unit * hbk_crowds_width(crowds->trial) + cell * crowds->trial->measures +
                        measure] += size;
}

/* Where rows are clustered, their units hold all that is needed of them. */
static void add_rows(hbk_crowds *crowds, const hbk_cases *cases, const uint32_t *units) {
    const hbk_rows rows = cases->rows;
    const bool binary = hbk_trial_task(crowds->trial) == HBK_BINARY;
    const size_t measures = crowds->trial->measures, width = hbk_crowds_width(crowds->trial);
    uint8_t cells[HBK_CASE_BLOCK];
    for (size_t i = 0; i < rows.count; i++) {
        const int32_t seen = binary ? (int32_t)cases->targets[i] : HBK_SEEN_POSITIVES;
        cells[i] =
            (uint8_t)((rows.marks[i] & HBK_LABELLED ? seen : HBK_UNSEEN_ROWS) * HBK_SIDE_COUNT +
                      cases->sides[i]);
    }
    for (size_t measure = 0; measure < measures; measure++) {
        for (size_t i = 0; i < rows.count; i++) {
            const double size = hbk_size_at(&rows, measure, i) * (rows.marks[i] & HBK_KEPT);
            if (crowds->by_unit)
                crowds->by_unit[units[i] * width + cells[i] * measures + measure] += size;
            else
                add_size(crowds, cells[i], measure, 0, size);
        }
    }
}

static void note_propensity(hbk_crowds *crowds, double propensity, size_t stratum, size_t rows) {
    if (crowds->least_propensity == 0 || propensity < crowds->least_propensity) {
        crowds->least_propensity = propensity;
        crowds->its_stratum = stratum;
        crowds->its_rows = 0;
    }
    crowds->its_rows += propensity == crowds->least_propensity ? rows : 0;
}

static void add_by_chance(hbk_crowds *crowds, const hbk_cases *cases, size_t row, uint32_t unit) {
    const hbk_trial *trial = crowds->trial;
    const hbk_rows *rows = &cases->rows;
    const bool anchor = rows->marks[row] & HBK_ANCHOR;
    const size_t stratum = hbk_stratum_at(&trial->strata, rows, row);
    const size_t cell = (anchor ? HBK_ANCHORS + stratum : HBK_FOLLOWERS) * HBK_SIDE_COUNT +
                        (hbk_trial_task(trial) == HBK_BINARY ? cases->sides[row] : 0);
    const double odds = 1 / rows->propensities[row], copies = hbk_copies_at(trial, rows, row);
    add_scores(crowds, rows, row, &crowds->cells[cell].scores);
    for (size_t measure = 0; measure < trial->measures; measure++) {
        const double size = hbk_size_at(rows, measure, row);
        add_size(crowds, cell, measure, unit, size);
        if (!anchor)
            continue;
        hbk_crowd_cell *sums = &crowds->cells[cell];
        const double mass = rows->marks[row] & HBK_LABELLED ? size * odds : 0;
        sums->totals[measure] += size * (copies - 1);
        sums->odds[measure] += size * size * (copies * odds - 1);
        sums->seen[measure] += mass;
        sums->seen_squares[measure] += mass * mass;
    }
    note_propensity(crowds, rows->propensities[row], stratum, anchor);
}

static double unlikeness(const double misses[HBK_MOST_MODELS]) {
    return fabs(misses[0] * misses[0] - misses[1] * misses[1]);
}

static inline void merge_misses(hbk_misses *misses, const hbk_misses *other) {
    for (size_t model = 0; model < HBK_MOST_MODELS; model++)
        misses->largest[model] = HBK_MAX(misses->largest[model], other->largest[model]);
    misses->farthest_label = HBK_MAX(misses->farthest_label, other->farthest_label);
    if (unlikeness(other->most_unlike) > unlikeness(misses->most_unlike))
        memcpy(misses->most_unlike, other->most_unlike, sizeof misses->most_unlike);
}

static void add_misses(hbk_crowds *crowds, const hbk_cases *cases) {
    hbk_misses found = crowds->misses;
    const hbk_rows *rows = &cases->rows;
    const double *scores = rows->models[0].scores,
                 *others = rows->models[crowds->trial->models - 1].scores;
    for (size_t i = 0; i < rows->count; i++) {
        const double target = cases->targets[i], miss = fabs(scores[i] - target),
                     other = fabs(others[i] - target);
        if (rows->marks[i] & HBK_LABELLED)
            merge_misses(
                &found,
                &(hbk_misses){{miss, other}, {miss, other}, fabs(target - crowds->trial->centre)});
    }
    crowds->misses = found;
}

void hbk_crowds_add(hbk_crowds *crowds, const hbk_cases *cases, const uint32_t *units) {
    const hbk_rows *rows = &cases->rows;
    if (rows->clusters || rows->weights || rows->amounts) /* else every size is 1 */
        add_rows(crowds, cases, units);
    FOR_EACH_MARKED (i, rows, HBK_BY_CHANCE) {
        add_by_chance(crowds, cases, i, units[i]);
    }
    if (hbk_trial_task(crowds->trial) == HBK_REGRESSION)
        add_misses(crowds, cases);
    const size_t stride = 1 + crowds->trial->ledger->spool.rows / SAMPLED_ROWS;
    for (size_t i = 0; crowds->with_sums && i < rows->count; i += stride)
        if (rows->marks[i])
            add_scores(crowds, rows, i, &crowds->sides[cases->sides[i]]);
}

void hbk_crowds_merge(hbk_crowds *crowds, const hbk_crowds *other) {
    for (size_t i = 0; crowds->by_unit && i < crowds->unit_count * hbk_crowds_width(crowds->trial);
         i++)
        crowds->by_unit[i] += other->by_unit[i];
    for (size_t i = 0; i < HBK_MOST_CELLS; i++) {
        hbk_crowd_cell *cell = &crowds->cells[i];
        for (size_t measure = 0; measure < HBK_MOST_MEASURES; measure++) {
            cell->totals[measure] += other->cells[i].totals[measure];
            cell->squares[measure] += other->cells[i].squares[measure];
            cell->odds[measure] += other->cells[i].odds[measure];
            cell->seen[measure] += other->cells[i].seen[measure];
            cell->seen_squares[measure] += other->cells[i].seen_squares[measure];
        }
        merge_scores(&cell->scores, &other->cells[i].scores);
    }
    for (size_t sides = 0; sides < HBK_SIDE_COUNT; sides++)
        merge_scores(&crowds->sides[sides], &other->sides[sides]);
    merge_misses(&crowds->misses, &other->misses);
    if (other->least_propensity > 0)
        note_propensity(crowds, other->least_propensity, other->its_stratum, other->its_rows);
}

/* Where clusters are pooled at random, the spread of the units estimates the sum of their squares
 * (Alon, Matias and Szegedy 1996). */
static double sum_of_squared_clusters(const hbk_crowds *crowds, size_t first, uint32_t cells,
                                      size_t measure, double *total) {
    const size_t width = hbk_crowds_width(crowds->trial), measures = crowds->trial->measures;
    double sum = 0, squares = 0;
    for (size_t unit = 0; unit < crowds->unit_count; unit++) {
        double size = 0;
        for (uint32_t left = cells; left; left &= left - 1)
            size +=
                crowds->by_unit[unit * width + (first + __builtin_ctz(left)) * measures + measure];
        sum += size;
        squares += size * size;
    }
    *total = fmax(*total, sum);
    return crowds->pooled ? squares - sum * sum / (double)crowds->unit_count : squares;
}

double hbk_crowd_size(const hbk_crowds *crowds, size_t first, uint32_t cells, size_t measure) {
    double total = 0, squares = 0, odds = 0;
    for (uint32_t left = cells; left; left &= left - 1) {
        const hbk_crowd_cell *cell = &crowds->cells[first + __builtin_ctz(left)];
        total += cell->totals[measure];
        squares += cell->squares[measure];
        odds += cell->odds[measure];
    }
    if (crowds->by_unit)
        squares = fmax(squares, sum_of_squared_clusters(crowds, first, cells, measure, &total));
    return total > 0 ? (squares + odds) / total : 0;
}
