/* The loops that touch every row, written so that the compiler makes vectors of them. */
#include "stats/cases.h"

#include "stats/key_index.h"

static void read_targets(const hbk_ledger *ledger, hbk_cases *cases) {
    const size_t count = cases->rows.count;
    const int32_t *restrict levels = cases->rows.levels;
    const double *restrict by_level = ledger->targets;
    double *restrict targets = cases->targets;
    if (!levels) {
        memcpy(targets, cases->rows.values, count * sizeof *targets);
    } else if (ledger->levels->count == 2) {
        const double empty = by_level[-1], first = by_level[0], second = by_level[1];
        for (size_t i = 0; i < count; i++)
            targets[i] = levels[i] < 0 ? empty : levels[i] ? second : first;
    } else {
        for (size_t i = 0; i < count; i++)
            targets[i] = by_level[levels[i]];
    }
}

static void take_sides(const hbk_trial *trial, size_t model, hbk_cases *cases) {
    const size_t count = cases->rows.count;
    hbk_guesses *guesses = &cases->rows.models[model];
    const uint8_t *restrict marks = cases->rows.marks, bit = (uint8_t)(1 << model);
    const double *restrict scores = guesses->scores, threshold = trial->decisions[model].threshold;
    uint8_t *restrict sides = cases->sides;
    if (hbk_trial_task(trial) == HBK_MULTICLASS) {
        if (!guesses->classes) /* a model without probabilities has its class for a score */
            guesses->classes = guesses->scores;
        for (size_t i = 0; i < count; i++)
            sides[i] |= (marks[i] & HBK_LABELLED && guesses->classes[i] == cases->targets[i]) * bit;
    } else if (trial->decisions[model].live) {
        for (size_t i = 0; i < count; i++)
            sides[i] |= marks[i] & HBK_MEANT_TO_BLOCK ? bit : 0;
    } else if (hbk_trial_task(trial) == HBK_BINARY) {
        for (size_t i = 0; i < count; i++)
            sides[i] |= scores[i] >= threshold ? bit : 0;
    }
}

static void weigh_plainly(const hbk_trial *trial, uint8_t mark, hbk_cases *cases) {
    const uint8_t *restrict marks = cases->rows.marks;
    const double *restrict weights = cases->rows.weights, *restrict amounts = cases->rows.amounts;
    double *restrict masses = cases->masses[HBK_BY_COUNT];
    const size_t count = cases->rows.count;
    for (size_t i = 0; i < count; i++)
        masses[i] = (int32_t)((marks[i] & mark) != 0);
    for (size_t i = 0; weights && i < count; i++)
        masses[i] *= weights[i];
    if (trial->measures > HBK_BY_AMOUNT)
        for (size_t i = 0; i < count; i++)
            cases->masses[HBK_BY_AMOUNT][i] = masses[i] * amounts[i];
}

void HBK_KERNEL(hbk_read_cases)(const hbk_trial *trial, uint8_t mark, hbk_cases *cases) {
    read_targets(trial->ledger, cases);
    memset(cases->sides, 0, sizeof cases->sides);
    for (size_t model = 0; model < trial->models; model++)
        take_sides(trial, model, cases);
    weigh_plainly(trial, mark, cases);
}

void HBK_KERNEL(hbk_find_cells)(const hbk_trial *trial, const hbk_cases *cases, size_t model,
                                uint8_t *restrict cells) {
    const size_t count = cases->rows.count;
    const uint8_t bit = (uint8_t)(1 << model);
    if (hbk_trial_task(trial) == HBK_MULTICLASS)
        for (size_t i = 0; i < count; i++)
            cells[i] = cases->sides[i] & bit ? HBK_TRUE_POSITIVE : HBK_FALSE_POSITIVE;
    if (hbk_trial_task(trial) == HBK_BINARY)
        for (size_t i = 0; i < count; i++)
            cells[i] = (uint8_t)(2 * (int32_t)cases->targets[i] + ((cases->sides[i] & bit) != 0));
}

void HBK_KERNEL(hbk_pool_clusters)(const hbk_rows *rows, uint64_t salt, uint32_t mask,
                                   uint32_t *restrict units) {
    const hbk_rows view = *rows;
    for (size_t i = 0; i < view.count; i++)
        units[i] = (uint32_t)hbk_scramble(hbk_cluster_at(&view, i) + salt) & mask;
}
