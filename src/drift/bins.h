/* Counting a column into a histogram for each segment of a study. */
#ifndef HBK_DRIFT_BINS_H
#define HBK_DRIFT_BINS_H

#include "drift/histogram.h"
#include "drift/study.h"

/* What is compared, besides the share missing. */
typedef enum hbk_reading {
    HBK_AS_NUMBERS,
    HBK_AS_LEVELS,
    HBK_AS_LENGTHS,
    HBK_AS_PRESENCE, /* nothing more */
} hbk_reading;

/* One column in each place that has it. */
typedef struct hbk_column_sides {
    const hbk_column *reference, *data;
    const hbk_input *input; /* with `profile`, in place of `reference` */
    const hbk_input_profile *profile;
} hbk_column_sides;

enum {
    HBK_EDGE_ROOM = 32
};

typedef struct hbk_bins {
    hbk_reading reading;

    /* Of numbers and lengths: the bins are below the first edge, at it, below the next, and so on.
     */
    double edges[HBK_EDGE_ROOM];
    size_t edge_count;
    double slack; /* see `hbk_gap_rules` */

    /* Of levels. */
    hbk_text levels[HBK_BINS]; /* that of HBK_BIN_NEW is the commonest new level */
    size_t new_levels;
} hbk_bins;

/* Given `bins->reading`, fills in the rest, and adds to `histograms`, one for each segment. May be
 * called from a task. O(rows + levels log levels). */
HBK_MUST_USE hbk_status hbk_count_column(const hbk_study *study, const hbk_column_sides *column,
                                         hbk_arena *scratch, hbk_bins *bins,
                                         hbk_histogram *histograms, hbk_error *error);

/* For `hbk_count_column`: the same, for levels. */
HBK_MUST_USE hbk_status hbk_count_levels(const hbk_study *study, const hbk_column_sides *column,
                                         hbk_arena *scratch, hbk_bins *bins,
                                         hbk_histogram *histograms, hbk_error *error);

static inline void hbk_count_row(const hbk_study *study, const hbk_study_side *side, size_t row,
                                 size_t bin, hbk_histogram *histograms) {
    hbk_histogram *histogram = &histograms[hbk_segment_at(study, side, row)];
    histogram->weight[bin] += side->weights ? side->weights[row] : 1;
    histogram->spread[bin] += side->weights ? side->spreads[row] : 1;
}

#endif
