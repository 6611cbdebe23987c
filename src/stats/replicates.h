/* Summing a tally's lines under a block of multipliers, and calibrating each sum afresh. */
#ifndef HBK_STATS_REPLICATES_H
#define HBK_STATS_REPLICATES_H

#include "stats/multipliers.h"
#include "stats/tally.h"

/* A tally without its zeros, unit by unit. */
typedef struct hbk_sparse_tally {
    size_t unit_count;
    size_t *ends;     /* of each unit's entries */
    uint32_t *places; /* the layer times a line's width, plus the place in the line */
    double *values;
} hbk_sparse_tally;

HBK_MUST_USE hbk_status hbk_sparse_tally_of(const hbk_tally *tally, hbk_arena *arena,
                                            hbk_sparse_tally *sparse, hbk_error *error);

/* One number for each replicate of a block. */
typedef double hbk_lanes[HBK_REPLICATE_BLOCK];

typedef struct hbk_replicate_sums {
    hbk_lanes *multipliers; /* by unit; set by the caller */
    hbk_lanes *layers;      /* a line for each layer, before calibration */
    hbk_lanes *totals;      /* one line: all the layers, calibrated */
} hbk_replicate_sums;

HBK_MUST_USE hbk_status hbk_replicate_sums_new(const hbk_tally *tally, hbk_arena *arena,
                                               hbk_replicate_sums *sums, hbk_error *error);

/* Fills in the layers and the totals. The cuts are left to `hbk_layout_derive`. */
HBK_DECLARE_KERNEL(void, hbk_sum_replicates,
                   (const hbk_layout *layout, const hbk_sparse_tally *sparse,
                    const hbk_replicate_sums *sums));

#endif
