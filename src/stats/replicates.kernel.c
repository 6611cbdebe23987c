#include "stats/replicates.h"

#include "base/vector/core.h"

enum {
    LANES = HBK_LANES(double),
    VECTORS = HBK_REPLICATE_BLOCK / LANES
};

HBK_INLINE void add_scaled(double *to, const hbk_vf64 by[VECTORS], double value) {
    for (size_t v = 0; v < VECTORS; v++)
        hbk_store_f64(to + v * LANES, hbk_load_f64(to + v * LANES) + by[v] * value);
}

static void sum_layers(const hbk_sparse_tally *sparse, const hbk_replicate_sums *sums) {
    const uint32_t *places = sparse->places;
    const double *values = sparse->values;
    hbk_lanes *layers = sums->layers;
    for (size_t unit = 0, entry = 0; unit < sparse->unit_count; unit++) {
        hbk_vf64 multipliers[VECTORS];
        for (size_t v = 0; v < VECTORS; v++)
            multipliers[v] = hbk_load_f64(sums->multipliers[unit] + v * LANES);
        for (const size_t end = sparse->ends[unit]; entry < end; entry++)
            add_scaled(layers[places[entry]], multipliers, values[entry]);
    }
}

/* A resample can lose every seen row of a stratum, and then it loses the stratum. */
static void add_stratum(const hbk_layout *layout, size_t stratum, size_t measure,
                        const hbk_replicate_sums *sums) {
    hbk_lanes *head = sums->layers + hbk_stratum_start(layout, stratum, measure);
    hbk_lanes *restrict layer = sums->layers + (1 + stratum) * layout->width;
    hbk_lanes *restrict totals = sums->totals, factors;
    for (size_t lane = 0; lane < HBK_REPLICATE_BLOCK; lane++)
        factors[lane] = head[1][lane] > 0 ? head[0][lane] / head[1][lane] : 0;
    const size_t end = layout->measure_starts[measure + 1];
    for (size_t place = layout->measure_starts[measure]; place < end; place++)
        for (size_t lane = 0; lane < HBK_REPLICATE_BLOCK; lane++)
            totals[place][lane] += factors[lane] * layer[place][lane];
}

void HBK_KERNEL(hbk_sum_replicates)(const hbk_layout *layout, const hbk_sparse_tally *sparse,
                                    const hbk_replicate_sums *sums) {
    memset(sums->layers, 0, layout->layers * layout->width * sizeof(hbk_lanes));
    sum_layers(sparse, sums);
    memcpy(sums->totals, sums->layers, layout->width * sizeof(hbk_lanes));
    for (size_t stratum = 0; stratum + 1 < layout->layers; stratum++)
        for (size_t measure = 0; measure < layout->trial->measures; measure++)
            add_stratum(layout, stratum, measure, sums);
}
