#include "audit/auc.h"

#include "base/sort.h"
#include "stats/distributions.h"
#include "stats/key_index.h"

#include <math.h>

/* Sets each row's placement, the share of the other class that it is ranked rightly against. */
static void place(const hbk_dataset *data, const double *scores, const uint32_t *order,
                  const double totals[2], double *placements) {
    double below[2] = {0};
    for (size_t start = 0, end = 0; start < data->features->rows; start = end) {
        double tied[2] = {0};
        for (; end < data->features->rows && scores[order[end]] == scores[order[start]]; end++)
            tied[data->targets[order[end]] > 0] += hbk_weight_at(data, order[end]);
        for (size_t i = start; i < end; i++)
            placements[order[i]] = data->targets[order[i]] > 0
                                       ? (below[0] + tied[0] / 2) / totals[0]
                                       : 1 - (below[1] + tied[1] / 2) / totals[1];
        below[0] += tied[0];
        below[1] += tied[1];
    }
}

hbk_status hbk_auc_with_interval(const hbk_dataset *data, const double *scores,
                                 const uint64_t *groups, hbk_arena *arena, hbk_estimate *auc,
                                 hbk_error *error) {
    const size_t rows = data->features->rows;
    uint32_t *order;
    double *placements, *group_influences, totals[2] = {0}, area = 0, variance = 0;
    HBK_TRY(HBK_NEW_UNSET(arena, order, rows, error));
    HBK_TRY(HBK_NEW_UNSET(arena, placements, rows, error));
    HBK_TRY(HBK_NEW(arena, group_influences, groups ? rows : 0, error));
    HBK_TRY(hbk_order_by(scores, rows, order, error));
    for (size_t row = 0; row < rows; row++)
        totals[data->targets[row] > 0] += hbk_weight_at(data, row);
    place(data, scores, order, totals, placements);
    for (size_t row = 0; row < rows; row++)
        area += data->targets[row] * hbk_weight_at(data, row) * placements[row];
    area = fmin(area / totals[1], 1);

    hbk_key_index index = {0};
    for (size_t row = 0; row < rows; row++) {
        const double influence =
            hbk_weight_at(data, row) / totals[data->targets[row] > 0] * (placements[row] - area);
        if (groups && groups[row]) {
            HBK_TRY(hbk_key_add(&index, arena, groups[row], error));
            group_influences[hbk_key_find(&index, groups[row])] += influence;
        } else {
            variance += influence * influence;
        }
    }
    for (size_t group = 0; group < index.count; group++)
        variance += group_influences[group] * group_influences[group];
    const double margin = hbk_normal_quantile(0.975) * sqrt(variance);
    *auc = (hbk_estimate){area, fmax(area - margin, 0), fmin(area + margin, 1)};
    return HBK_OK;
}
