#include "stats/thresholds.h"

#include <math.h>

enum {
    LEVELS = (HBK_MOST_BINS - HBK_MOST_GOALS) / 2 /* for each class */
};

/* The confusion matrix when nothing is flagged. */
static void start_matrix(const double *pairs, size_t count, double matrix[HBK_CONFUSION_WIDTH]) {
    double negatives = 0, positives = 0;
    for (size_t step = 0; pairs && step < count; step++) {
        negatives += pairs[2 * step];
        positives += pairs[2 * step + 1];
    }
    matrix[HBK_TRUE_NEGATIVE] = negatives;
    matrix[HBK_FALSE_NEGATIVE] = positives;
    matrix[HBK_FALSE_POSITIVE] = matrix[HBK_TRUE_POSITIVE] = 0;
}

static void flag_step(const double *pair, double matrix[HBK_CONFUSION_WIDTH]) {
    matrix[HBK_TRUE_NEGATIVE] -= pair[0];
    matrix[HBK_FALSE_POSITIVE] += pair[0];
    matrix[HBK_FALSE_NEGATIVE] -= pair[1];
    matrix[HBK_TRUE_POSITIVE] += pair[1];
}

static size_t most_profitable(const hbk_ranking *ranking, const hbk_costs *costs) {
    double gain = 0, most = 0;
    size_t best = 0;
    for (size_t step = 0; step < ranking->count; step++) {
        for (size_t measure = 0; measure < HBK_MOST_MEASURES && ranking->pairs[measure];
             measure++) {
            const double *pair = ranking->pairs[measure] + 2 * step,
                         *value = costs->values[measure];
            gain += pair[0] * (value[HBK_FALSE_POSITIVE] - value[HBK_TRUE_NEGATIVE]) +
                    pair[1] * (value[HBK_TRUE_POSITIVE] - value[HBK_FALSE_NEGATIVE]);
        }
        if (gain > most) {
            most = gain;
            best = step + 1;
        }
    }
    return best;
}

size_t hbk_cut_for_goal(const hbk_ranking *ranking, hbk_goal goal, const hbk_costs *costs) {
    if (!goal.metric->formula)
        return most_profitable(ranking, costs);
    const double rounding = 1e-12, *pairs = ranking->pairs[HBK_BY_COUNT];
    const bool first_will_do = strcmp(goal.metric->name, "recall") == 0;
    double matrix[HBK_CONFUSION_WIDTH], most_caught = 0;
    start_matrix(pairs, ranking->count, matrix);
    size_t best = SIZE_MAX;
    for (size_t step = 0; step < ranking->count; step++) {
        flag_step(pairs + 2 * step, matrix);
        const double value = goal.metric->formula(matrix, HBK_CONFUSION_WIDTH);
        if (!((value - goal.value) * goal.metric->better >= -rounding) ||
            matrix[HBK_TRUE_POSITIVE] <= most_caught)
            continue;
        most_caught = matrix[HBK_TRUE_POSITIVE];
        best = step + 1;
        if (first_will_do)
            break;
    }
    return best;
}

size_t hbk_cut_at_equal_rate(const hbk_ranking *ranking) {
    double above = 0;
    for (size_t step = 0; step < ranking->count; step++) {
        const double *pair = ranking->pairs[HBK_BY_COUNT] + 2 * step;
        if (above + (pair[0] + pair[1]) / 2 > ranking->flagged)
            return step;
        above += pair[0] + pair[1];
    }
    return ranking->count;
}

double hbk_cut_threshold(const hbk_ranking *ranking, size_t cut) {
    if (!ranking->count)
        return INFINITY;
    return cut ? ranking->scores[cut - 1] : nextafter(ranking->scores[0], INFINITY);
}

/* The share of a class above its bins' ends: even steps of the arcsine, as is its standard error.
 */
static double share_at(size_t level) {
    const double sine = sin(M_PI_2 * (double)level / LEVELS);
    return level < LEVELS ? sine * sine : INFINITY;
}

void hbk_choose_bins(const hbk_ranking *ranking, const size_t *cuts, size_t cut_count,
                     hbk_bins *bins) {
    const double *pairs = ranking->pairs[HBK_BY_COUNT];
    double matrix[HBK_CONFUSION_WIDTH];
    start_matrix(pairs, ranking->count, matrix);
    const double totals[2] = {matrix[HBK_TRUE_NEGATIVE], matrix[HBK_FALSE_NEGATIVE]};
    double above[2] = {0}, next[2] = {totals[0] * share_at(1), totals[1] * share_at(1)};
    size_t levels[2] = {1, 1};
    bins->count = 0;
    for (size_t step = 0; step + 1 < ranking->count; step++) {
        bool ends = ranking->count <= HBK_MOST_BINS;
        for (size_t label = 0; label < 2; label++) {
            above[label] += pairs[2 * step + label];
            for (; levels[label] < LEVELS && above[label] > next[label]; ends = true)
                next[label] = totals[label] * share_at(++levels[label]);
        }
        for (size_t i = 0; i < cut_count; i++)
            ends |= cuts[i] == step + 1;
        if (ends)
            bins->lowest[bins->count++] = ranking->scores[step];
    }
    for (size_t bin = bins->count++; bin < HBK_MOST_BINS; bin++)
        bins->lowest[bin] = -INFINITY;
}
