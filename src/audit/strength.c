#include "audit/strength.h"

#include "base/sort.h"

#include <math.h>

enum {
    MOST_ROWS = 20000,
    SMALL_CLASS = 20,    /* a smaller one weighs less than the others, being hard to learn */
    LEAST_GIVEAWAY = 20, /* rows */
    CUT_COST = 10,       /* the degrees of freedom that choosing a threshold uses up */
};

static const double GIVEAWAY_PURITY = 0.998;

static hbk_status balance(const hbk_dataset *data, hbk_arena *arena, hbk_probe *probe,
                          double **weights, hbk_error *error) {
    const size_t rows = data->features->rows;
    double *totals, *counts;
    HBK_TRY(HBK_NEW(arena, totals, probe->classes, error));
    HBK_TRY(HBK_NEW(arena, counts, probe->classes, error));
    HBK_TRY(HBK_NEW_UNSET(arena, *weights, rows, error));
    for (size_t row = 0; row < rows; row++) {
        totals[(size_t)data->targets[row]] += hbk_weight_at(data, row);
        counts[(size_t)data->targets[row]] += hbk_weight_at(data, row) > 0;
    }
    probe->rare_class = totals[1] <= totals[0] * 1.1;
    for (size_t k = 0; k < probe->classes; k++)
        counts[k] = counts[k] > 0 ? fmin(counts[k] / SMALL_CLASS, 1) / totals[k] : 0;
    for (size_t row = 0; row < rows; row++)
        (*weights)[row] = hbk_weight_at(data, row) * counts[(size_t)data->targets[row]];
    return HBK_OK;
}

static hbk_status rank_targets(hbk_probe *probe, hbk_arena *arena, hbk_error *error) {
    const size_t count = probe->sample.count;
    uint32_t *order;
    HBK_TRY(HBK_NEW_UNSET(arena, order, count, error));
    HBK_TRY(hbk_order_by(probe->targets, count, order, error));
    probe->median = count ? probe->targets[order[count / 2]] : 0;
    double below = 0;
    for (size_t start = 0, end = 0; start < count; start = end) {
        double tied = 0;
        for (; end < count && probe->targets[order[end]] == probe->targets[order[start]]; end++)
            tied += probe->sample.weights[order[end]];
        const double rank = end - start == count ? 0 : (below + tied / 2) / probe->total - 0.5;
        for (size_t i = start; i < end; i++)
            probe->targets[order[i]] = rank;
        probe->spread += tied * rank * rank;
        below += tied;
    }
    return HBK_OK;
}

hbk_status hbk_probe_draw(const hbk_job *job, const hbk_dataset *data, hbk_probe *probe,
                          hbk_error *error) {
    *probe = (hbk_probe){.classes = data->task == HBK_REGRESSION ? 0
                                    : data->task == HBK_BINARY   ? 2
                                                                 : data->class_count};
    double *balanced = NULL;
    if (probe->classes)
        HBK_TRY(balance(data, job->arena, probe, &balanced, error));
    const hbk_thinned *sample = &probe->sample;
    HBK_TRY(hbk_thin(job, "probe", balanced ? balanced : data->weights, data->features->rows,
                     MOST_ROWS, &probe->sample, error));
    if (balanced)
        hbk_arena_release(job->arena, balanced);
    HBK_TRY(HBK_NEW_UNSET(job->arena, probe->targets, sample->count, error));
    for (size_t i = 0; i < sample->count; i++) {
        probe->targets[i] = data->targets[sample->rows[i]];
        probe->total += sample->weights[i];
    }
    probe->effective = hbk_effective_size(sample->weights, sample->count);
    if (!probe->classes)
        return rank_targets(probe, job->arena, error);
    HBK_TRY(HBK_NEW(job->arena, probe->shares, probe->classes, error));
    for (size_t i = 0; i < sample->count; i++)
        probe->shares[(size_t)probe->targets[i]] += sample->weights[i] / probe->total;
    for (size_t k = 0; k < probe->classes; k++)
        probe->spread += probe->total * probe->shares[k] * (1 - probe->shares[k]);
    return HBK_OK;
}

/* Rows of the probe that predict one another. */
typedef struct cell {
    const uint32_t *items;
    size_t count;
    double weight;
} cell;

/* A row is predicted by the mean of its cell without it, and with one row of the overall mean. */
static double prior_weight(const hbk_probe *probe) {
    return probe->total / (double)probe->sample.count;
}

static double value_error(const hbk_probe *probe, cell rows) {
    const double *weights = probe->sample.weights, whole = rows.weight + prior_weight(probe);
    double sum = 0, error = 0;
    for (size_t i = 0; i < rows.count; i++)
        sum += weights[rows.items[i]] * probe->targets[rows.items[i]];
    for (size_t i = 0; i < rows.count; i++) {
        const double weight = weights[rows.items[i]];
        const double miss = (probe->targets[rows.items[i]] * whole - sum) / (whole - weight);
        error += weight * miss * miss;
    }
    return error;
}

/* The Brier score. `sums` has a zero for each class, before and after. */
static double class_error(const hbk_probe *probe, cell rows, double *sums) {
    const double *weights = probe->sample.weights, *shares = probe->shares;
    const double prior = prior_weight(probe), whole = rows.weight + prior;
    double squares = prior * prior * (1 - probe->spread / probe->total), error = 0;
    for (size_t i = 0; i < rows.count; i++) {
        const size_t k = (size_t)probe->targets[rows.items[i]];
        const double weight = weights[rows.items[i]];
        squares += weight * (2 * (sums[k] + prior * shares[k]) + weight);
        sums[k] += weight;
    }
    for (size_t i = 0; i < rows.count; i++) {
        const size_t k = (size_t)probe->targets[rows.items[i]];
        const double weight = weights[rows.items[i]], rest = whole - weight;
        error +=
            weight * (whole * (whole - 2 * (sums[k] + prior * shares[k])) + squares) / rest / rest;
    }
    for (size_t i = 0; i < rows.count; i++)
        sums[(size_t)probe->targets[rows.items[i]]] = 0;
    return error;
}

/* The probe's rows, in order of key. */
typedef struct ranked {
    const uint64_t *keys;
    const uint32_t *items;
} ranked;

static double explained_by_cells(const hbk_probe *probe, ranked rows, bool ordered, double *sums) {
    const size_t count = probe->sample.count;
    const double least_weight = ordered ? probe->total / sqrt(probe->effective) : 0;
    double error = 0;
    cell open = {rows.items};
    for (size_t i = 0; i < count; i++) {
        open.count++;
        open.weight += probe->sample.weights[rows.items[i]];
        if (i + 1 < count &&
            (rows.keys[i + 1] == rows.keys[i] ||
             (open.weight < least_weight && rows.keys[i + 1] != HBK_MISSING_SORT_KEY)))
            continue;
        error += probe->classes ? class_error(probe, open, sums) : value_error(probe, open);
        open = (cell){rows.items + i + 1};
    }
    return 1 - error / probe->spread;
}

/* With two classes. Ranges that are cut without regard to the label would blur a sharp threshold,
 * so the best single one is tried too; its R² is returned. */
static double scan_values(const hbk_probe *probe, ranked rows, struct hbk_giveaway *giveaway) {
    const double rare_share = probe->shares[probe->rare_class];
    double below = 0, excess = 0, best = 0;
    for (size_t start = 0, end = 0; start < probe->sample.count; start = end) {
        if (start)
            best = fmax(best, excess * excess / below / (probe->total - below) * probe->total);
        double weight = 0, rare = 0;
        for (; end < probe->sample.count && rows.keys[end] == rows.keys[start]; end++) {
            const double own = probe->sample.weights[rows.items[end]];
            weight += own;
            rare += probe->targets[rows.items[end]] == (double)probe->rare_class ? own : 0;
        }
        const double share = rare / (rare_share * probe->total);
        if (end - start >= LEAST_GIVEAWAY && rare >= GIVEAWAY_PURITY * weight &&
            share > giveaway->share)
            *giveaway = (struct hbk_giveaway){share, probe->sample.rows[rows.items[start]],
                                              rows.keys[start] == HBK_MISSING_SORT_KEY};
        below += weight;
        excess += rare - weight * rare_share;
    }
    const double unexplained = 1 - 2 * best / probe->spread;
    return probe->effective > 2 * CUT_COST
               ? 1 - unexplained * probe->effective / (probe->effective - CUT_COST)
               : 0;
}

hbk_status hbk_strength_of(const hbk_probe *probe, uint64_t *keys, bool ordered, hbk_arena *scratch,
                           hbk_strength *strength, hbk_error *error) {
    const size_t count = probe->sample.count;
    uint32_t *items;
    double *sums;
    *strength = (hbk_strength){0};
    HBK_TRY(HBK_NEW_UNSET(scratch, items, count, error));
    HBK_TRY(HBK_NEW(scratch, sums, probe->classes, error));
    for (uint32_t i = 0; i < count; i++)
        items[i] = i;
    HBK_TRY(hbk_sort_keys(keys, items, count, error));
    for (size_t i = 0; i < count; i++)
        strength->distinct += i == 0 || keys[i] != keys[i - 1];
    if (probe->spread <= 0 || strength->distinct < 2)
        return HBK_OK;
    const ranked rows = {keys, items};
    const double by_cells = explained_by_cells(probe, rows, ordered, sums);
    const double by_cut = probe->classes == 2 ? scan_values(probe, rows, &strength->giveaway) : 0;
    strength->explained = fmin(fmax(by_cells, ordered ? fmax(by_cut, 0) : 0), 1);
    return HBK_OK;
}

bool hbk_strength_matters(const hbk_probe *probe, double explained) {
    return explained >= 0.05 && explained * probe->effective >= 15;
}
