#include "estimate/reweigh.h"

#include "base/vector/core.h"

enum {
    LANES = HBK_LANES(double),
    VECTORS = HBK_REPLICATE_BLOCK / LANES,
    CELLS_AT_ONCE = 128 /* their multipliers stay in the first-level cache for every term */
};

void HBK_KERNEL(hbk_sum_reweighed)(const hbk_cells *cells, hbk_sum_range range,
                                   const double *multipliers, double *sums) {
    const size_t terms = cells->term_count;
    for (size_t lane = 0; lane < HBK_REPLICATE_BLOCK; lane++)
        for (size_t term = range.first_term; term < range.end_term; term++)
            sums[lane * terms + term] = 0;
    for (size_t first = range.first_cell; first < range.end_cell; first += CELLS_AT_ONCE) {
        const size_t end = HBK_MIN(first + CELLS_AT_ONCE, range.end_cell);
        for (size_t term = range.first_term; term < range.end_term; term++) {
            hbk_vf64 totals[VECTORS] = {{0}};
            for (size_t cell = first; cell < end; cell++)
                for (size_t v = 0; v < VECTORS; v++)
                    totals[v] += cells->sums[cell * terms + term] *
                                 hbk_load_f64(multipliers + cell * HBK_REPLICATE_BLOCK + v * LANES);
            for (size_t lane = 0; lane < HBK_REPLICATE_BLOCK; lane++)
                sums[lane * terms + term] += totals[lane / LANES][lane % LANES];
        }
    }
}
