/* The multipliers of the cells in a block of replicates, and the sums that they give. */
#ifndef HBK_ESTIMATE_REWEIGH_H
#define HBK_ESTIMATE_REWEIGH_H

#include "estimate/tally.h"
#include "stats/multipliers.h"

typedef struct hbk_resampling {
    const hbk_cells *cells;
    bool bayesian;    /* or else drawing cells with replacement */
    bool fixed_units; /* each stratum keeps its number of units */
    uint64_t seed;
    hbk_isa isa;
} hbk_resampling;

/* Sets `multipliers[cell * HBK_REPLICATE_BLOCK + lane]` for the replicates of one block. */
void hbk_reweigh(const hbk_resampling *resampling, size_t block, double *multipliers);

typedef struct hbk_sum_range {
    size_t first_cell, end_cell, first_term, end_term;
} hbk_sum_range;

/* Sets `sums[lane * term_count + term]` over the range's cells, for the range's terms. */
HBK_DECLARE_KERNEL(void, hbk_sum_reweighed,
                   (const hbk_cells *cells, hbk_sum_range range, const double *multipliers,
                    double *sums));

#endif
