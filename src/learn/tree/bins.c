#include "learn/tree/bins.h"

#include "learn/tree/cuts.h"

#include <float.h>

enum {
    BLOCK_ROWS = 2048,
    SEARCHED_TOGETHER = 8
};

typedef struct filling {
    const hbk_table *table;
    const hbk_bins *bins;
    uint8_t **level_bins; /* for each category, the bin of each code + 1 */
} filling;

/* Binary searches side by side, so that none waits on its own loads. */
static void search_ends(const hbk_binning *binning, const double *values, uint8_t *found) {
    size_t below[SEARCHED_TOGETHER] = {0};
    for (size_t step = (1U << (31 - __builtin_clz(binning->count - 1))); step > 0; step /= 2)
        for (size_t i = 0; i < SEARCHED_TOGETHER; i++)
            below[i] += values[i] > binning->ends[below[i] + step] ? step : 0;
    for (size_t i = 0; i < SEARCHED_TOGETHER; i++)
        found[i] = values[i] != values[i] ? HBK_MISSING_BIN
                                          : (uint8_t)HBK_MIN(below[i] + 1, binning->count - 1);
}

static void find_bins(const filling *self, size_t feature, size_t start, size_t count,
                      uint8_t *found) {
    const hbk_column *column = &self->table->columns[feature];
    const hbk_binning *binning = &self->bins->binnings[feature];
    if (binning->category) {
        const uint8_t *level_bins = self->level_bins[feature];
        for (size_t i = 0; i < count; i++)
            found[i] = level_bins[column->codes[hbk_bins_origin(self->bins, start + i)] + 1];
        return;
    }
    double values[BLOCK_ROWS];
    for (size_t i = 0; i < count; i++)
        values[i] = hbk_number_at(column, hbk_bins_origin(self->bins, start + i));
    for (size_t i = count; i % SEARCHED_TOGETHER; i++)
        values[i] = 0;
    for (size_t i = 0; i < count; i += SEARCHED_TOGETHER)
        search_ends(binning, values + i, found + i);
}

static hbk_status fill_block(void *shared, size_t block, size_t worker, hbk_error *error) {
    (void)worker, (void)error;
    const filling *self = shared;
    const hbk_bins bins = *self->bins;
    const size_t start = block * BLOCK_ROWS, count = HBK_MIN(BLOCK_ROWS, bins.rows - start);
    uint8_t found[BLOCK_ROWS];
    for (size_t feature = 0; feature < bins.features; feature++) {
        find_bins(self, feature, start, count, found);
        memcpy(hbk_bins_column(&bins, feature) + start, found, count);
        for (size_t i = 0; bins.by_row && i < count; i++)
            bins.by_row[(start + i) * bins.row_bytes + feature] = found[i];
    }
    return HBK_OK;
}

static hbk_status fill(const hbk_job *job, const hbk_table *table, hbk_bins *bins,
                       hbk_error *error) {
    filling self = {.table = table, .bins = bins};
    HBK_TRY(HBK_NEW_UNSET(job->arena, bins->by_column, bins->rows * bins->features, error));
    HBK_TRY(HBK_NEW(job->arena, self.level_bins, bins->features, error));
    for (size_t feature = 0; feature < bins->features; feature++) {
        const hbk_binning *binning = &bins->binnings[feature];
        if (!binning->category)
            continue;
        const size_t levels = table->columns[feature].levels->count;
        HBK_TRY(HBK_NEW(job->arena, self.level_bins[feature], levels + 1, error));
        for (uint32_t bin = 1; bin < binning->count; bin++)
            if ((size_t)binning->codes[bin] < levels)
                self.level_bins[feature][binning->codes[bin] + 1] = (uint8_t)bin;
    }
    const size_t blocks = (bins->rows + BLOCK_ROWS - 1) / BLOCK_ROWS;
    return hbk_parallel(job->context, NULL, blocks, fill_block, &self, error);
}

static hbk_status keep_weighted_rows(const hbk_dataset *data, hbk_arena *arena, hbk_bins *bins,
                                     hbk_error *error) {
    HBK_TRY(HBK_NEW_UNSET(arena, bins->weights, bins->rows, error));
    if (bins->rows < data->features->rows)
        HBK_TRY(HBK_NEW_UNSET(arena, bins->origins, bins->rows, error));
    for (size_t row = 0, kept = 0; row < data->features->rows; row++) {
        if (!(data->weights[row] > 0))
            continue;
        if (bins->origins)
            bins->origins[kept] = (uint32_t)row;
        bins->weights[kept++] = (float)HBK_MAX(data->weights[row] / bins->weighting.unit, FLT_MIN);
    }
    return HBK_OK;
}

/* A short row never straddles two cache lines. */
static size_t row_bytes_for(size_t features) {
    size_t bytes = 1;
    while (bytes < features)
        bytes += HBK_MIN(bytes, 32);
    return bytes;
}

hbk_status hbk_bin(const hbk_job *job, const hbk_dataset *data, size_t most_bins, hbk_bins *bins,
                   hbk_error *error) {
    *bins = (hbk_bins){.features = data->features->column_count,
                       .weighting = hbk_dataset_weighting(data),
                       .row_bytes = row_bytes_for(data->features->column_count)};
    bins->rows = bins->weighting.rows;
    if (bins->rows == 0)
        return HBK_FAIL(error, HBK_BAD_DATA, "no row to train on has a weight above 0");
    if (bins->rows > HBK_MOST_TREE_ROWS)
        return HBK_FAIL(error, HBK_BAD_DATA,
                        "trees are grown on at most %d rows, not %zu; `sample` makes fewer",
                        HBK_MOST_TREE_ROWS, bins->rows);
    if (!(bins->weighting.unit <= DBL_MAX))
        return HBK_FAIL(error, HBK_BAD_DATA, "the weights are too large to add up");
    if (data->weights)
        HBK_TRY(keep_weighted_rows(data, job->arena, bins, error));
    HBK_TRY(hbk_choose_cuts(job, data->features, most_bins, bins, error));
    HBK_TRY(HBK_NEW_UNSET(job->arena, bins->by_row, bins->rows * bins->row_bytes, error));
    return fill(job, data->features, bins, error);
}

hbk_status hbk_bin_like(const hbk_job *job, const hbk_bins *training, const hbk_table *table,
                        hbk_bins *bins, hbk_error *error) {
    *bins = (hbk_bins){
        .rows = table->rows, .features = training->features, .binnings = training->binnings};
    return fill(job, table, bins, error);
}
