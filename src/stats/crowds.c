#include "stats/crowds.h"

#include <float.h>
#include <math.h>

enum {
    SAMPLED_ROWS = 1 << 13
};

static void add_scores(const hbk_crowds *crowds, const hbk_rows *rows, size_t row,
                       hbk_score_range *range) {
    for (size_t model = 0; model < crowds->trial->models; model++) {
        const double score = rows->models[model].scores[row];
        if (range->count == 0)
            range->lowest[model] = range->highest[model] = score;
        range->lowest[model] = HBK_MIN(range->lowest[model], score);
        range->highest[model] = HBK_MAX(range->highest[model], score);
        if (crowds->with_log_odds)
            range->log_odds[model] +=
                log(HBK_MAX(score, DBL_EPSILON) / HBK_MAX(1 - score, DBL_EPSILON));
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

static void add_rows(hbk_crowds *crowds, const hbk_cases *cases, const uint32_t *units) {
    const hbk_rows *rows = &cases->rows;
    const bool binary = hbk_trial_task(crowds->trial) == HBK_BINARY;
    for (size_t i = 0; i < rows->count; i++) {
        if (!rows->marks[i])
            continue;
        const size_t set = !(rows->marks[i] & HBK_LABELLED) ? HBK_UNSEEN_ROWS
                           : binary ? (size_t)hbk_target_at(crowds->trial->ledger, rows, i)
                                    : HBK_SEEN_POSITIVES;
        for (size_t measure = 0; measure < crowds->trial->measures; measure++)
            add_size(crowds, set * HBK_SIDE_COUNT + cases->sides[i], measure, units[i],
                     hbk_size_at(rows, measure, i));
    }
}

static void add_by_chance(hbk_crowds *crowds, const hbk_cases *cases, size_t row, uint32_t unit) {
    const hbk_trial *trial = crowds->trial;
    const hbk_rows *rows = &cases->rows;
    const bool anchor = rows->marks[row] & HBK_ANCHOR;
    const size_t stratum = hbk_stratum_at(&trial->strata, rows, row);
    const size_t cell = (anchor ? HBK_ANCHORS + stratum : HBK_FOLLOWERS) * HBK_SIDE_COUNT +
                        (hbk_trial_task(trial) == HBK_BINARY ? cases->sides[row] : 0);
    const double propensity = rows->propensities[row], copies = hbk_copies_at(trial, rows, row);
    add_scores(crowds, rows, row, &crowds->cells[cell].scores);
    for (size_t measure = 0; measure < trial->measures; measure++) {
        const double size = hbk_size_at(rows, measure, row);
        add_size(crowds, cell, measure, unit, size);
        if (anchor) {
            crowds->cells[cell].totals[measure] += size * (copies - 1);
            crowds->cells[cell].odds[measure] += size * size * (copies / propensity - 1);
        }
    }
    if (crowds->least_propensity == 0 || propensity < crowds->least_propensity) {
        crowds->least_propensity = propensity;
        crowds->its_stratum = stratum;
    }
}

static void add_misses(hbk_crowds *crowds, const hbk_cases *cases) {
    hbk_misses found = crowds->misses;
    const hbk_rows *rows = &cases->rows;
    const double *scores = rows->models[0].scores;
    const double *others = rows->models[crowds->trial->models - 1].scores,
                 *unlike = found.most_unlike;
    for (size_t i = 0; i < rows->count; i++) {
        if (!(rows->marks[i] & HBK_LABELLED))
            continue;
        const double target = cases->targets[i], label = fabs(target - crowds->trial->centre);
        const double miss = fabs(scores[i] - target), other = fabs(others[i] - target);
        found.largest[0] = HBK_MAX(found.largest[0], miss);
        found.largest[1] = HBK_MAX(found.largest[1], other);
        found.farthest_label = HBK_MAX(found.farthest_label, label);
        if (fabs(miss * miss - other * other) >
            fabs(unlike[0] * unlike[0] - unlike[1] * unlike[1])) {
            found.most_unlike[0] = miss;
            found.most_unlike[1] = other;
        }
    }
    crowds->misses = found;
}

void hbk_crowds_add(hbk_crowds *crowds, const hbk_cases *cases, const uint32_t *units) {
    const hbk_rows *rows = &cases->rows;
    if (rows->clusters || rows->weights || rows->amounts) /* else every size is 1 */
        add_rows(crowds, cases, units);
    FOR_EACH_MARKED(i, rows, HBK_BY_CHANCE) {
        if (rows->marks[i] & (HBK_ANCHOR | HBK_LABELLED))
            add_by_chance(crowds, cases, i, units[i]);
    }
    if (hbk_trial_task(crowds->trial) == HBK_REGRESSION)
        add_misses(crowds, cases);
    const size_t stride = 1 + crowds->trial->ledger->spool.rows / SAMPLED_ROWS;
    for (size_t i = 0; crowds->with_log_odds && i < rows->count; i += stride)
        if (rows->marks[i])
            add_scores(crowds, rows, i, &crowds->sides[cases->sides[i]]);
}

/* Where clusters are pooled at random, the spread of the units estimates the sum of their squares
 * (Alon, Matias and Szegedy 1996). */
static double sum_of_squared_clusters(const hbk_crowds *crowds, size_t first, uint32_t cells,
                                      size_t measure) {
    const size_t width = hbk_crowds_width(crowds->trial), measures = crowds->trial->measures;
    double total = 0, squares = 0;
    for (size_t unit = 0; unit < crowds->unit_count; unit++) {
        double size = 0;
        for (uint32_t left = cells; left; left &= left - 1)
            size +=
                crowds->by_unit[unit * width + (first + __builtin_ctz(left)) * measures + measure];
        total += size;
        squares += size * size;
    }
    return crowds->pooled ? squares - total * total / (double)crowds->unit_count : squares;
}

double hbk_crowd_size(const hbk_crowds *crowds, size_t first, uint32_t cells, size_t measure) {
    double total = 0, squares = 0, odds = 0;
    for (uint32_t left = cells; left; left &= left - 1) {
        const hbk_crowd_cell *cell = &crowds->cells[first + __builtin_ctz(left)];
        total += cell->totals[measure];
        squares += cell->squares[measure];
        odds += cell->odds[measure];
    }
    if (total == 0)
        return 0;
    if (crowds->by_unit)
        squares = fmax(squares, sum_of_squared_clusters(crowds, first, cells, measure));
    return (squares + odds) / total;
}
