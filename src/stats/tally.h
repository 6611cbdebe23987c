/* The sums of every unit that is resampled, made in one pass and in bounded memory.
 *
 * A unit is a cluster: a row, a group, a draw or a block of time. Past HBK_MOST_UNITS of them,
 * clusters are pooled into that many units by a hash of their key. Pooling independent clusters at
 * random leaves the variance unbiased (Wolter 2007, the method of random groups), and makes the
 * cost of a replicate independent of the rows. Tallies of parts of a log add, line by line. */
#ifndef HBK_STATS_TALLY_H
#define HBK_STATS_TALLY_H

#include "stats/crowds.h"
#include "stats/key_index.h"
#include "stats/layout.h"

enum {
    HBK_MOST_UNITS = 1024,
    HBK_HEAVIEST_KEPT = 5,
    HBK_UNKNOWN_BANDS = 256 * HBK_SIDE_COUNT
};

typedef struct hbk_weight_summary {
    double total, squares;
    double heaviest[HBK_HEAVIEST_KEPT]; /* falling */
} hbk_weight_summary;

typedef struct hbk_tally {
    const hbk_layout *layout;
    hbk_arena arena; /* empty once the rows are in */
    uint64_t salt;
    size_t unit_count;
    bool pooled;
    hbk_key_index clusters; /* unless they are pooled */

    /* By unit and layer: a line without its cuts, or NULL. Layer 0 has the head, the strata and the
     * rows that calibration does not touch, and each other layer has a stratum's. */
    double **lines;
    size_t row_counts[HBK_MOST_UNITS]; /* kept apart while rows come in, to stay in the cache */
    double *spare;
    size_t spare_count;

    /* By band of scores: a line as if its unknowable rows were negative, then one as if positive;
     * or NULL. */
    double *unknown[HBK_UNKNOWN_BANDS];
    size_t unknowable;

    hbk_crowds crowds;
    hbk_weight_summary weights;
} hbk_tally;

/* Without `resampled`, all rows are one unit. */
HBK_MUST_USE hbk_status hbk_tally_rows(const hbk_layout *layout, bool resampled, uint64_t seed,
                                       hbk_arena *arena, hbk_tally *tally, hbk_error *error);

#endif
