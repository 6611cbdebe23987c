/* What the rows say of one that might have been seen and was not: how large it would be, and where
 * its scores would lie. */
#ifndef HBK_STATS_CROWDS_H
#define HBK_STATS_CROWDS_H

#include "stats/cases.h"

/* Sets of rows, each cut into HBK_SIDE_COUNT cells by the models' decisions. */
enum {
    HBK_SEEN_NEGATIVES,
    HBK_SEEN_POSITIVES,
    HBK_UNSEEN_ROWS,
    HBK_FOLLOWERS, /* rows that come after the anchor of their draw */
    HBK_ANCHORS,   /* one set for each stratum */
    HBK_MOST_CELLS = (HBK_ANCHORS + HBK_MOST_STRATA) * HBK_SIDE_COUNT
};

typedef struct hbk_score_range {
    double count, lowest[HBK_MOST_MODELS], highest[HBK_MOST_MODELS];
    double sums[HBK_MOST_MODELS]; /* of probabilities, as log-odds */
} hbk_score_range;

/* Sums by measure, where `a` is a row's size. */
typedef struct hbk_crowd_cell {
    double totals[HBK_MOST_MEASURES];                                /* of a */
    double squares[HBK_MOST_MEASURES];                               /* of a^2 */
    double odds[HBK_MOST_MEASURES];                                  /* of a^2 (1/p - 1) */
    double seen[HBK_MOST_MEASURES], seen_squares[HBK_MOST_MEASURES]; /* of a/p, over seen anchors */
    hbk_score_range scores;
} hbk_crowd_cell;

/* The extremes that a regression met. */
typedef struct hbk_misses {
    double largest[HBK_MOST_MODELS];
    double most_unlike[HBK_MOST_MODELS]; /* on the row where the squared errors differ most */
    double farthest_label;               /* from the centre */
} hbk_misses;

/* Zeroed but for its first five members, it is empty. */
typedef struct hbk_crowds {
    const hbk_trial *trial;
    bool with_sums;
    size_t unit_count;
    bool pooled;
    double *by_unit; /* `hbk_crowds_width` zeros for each unit if rows are clustered; else NULL */

    hbk_crowd_cell cells[HBK_MOST_CELLS];
    hbk_score_range sides[HBK_SIDE_COUNT]; /* of a sample of all rows */
    hbk_misses misses;
    double least_propensity; /* of an anchor; 0 if there is none */
    size_t its_stratum, its_rows;
} hbk_crowds;

static inline size_t hbk_crowds_width(const hbk_trial *trial) {
    return (HBK_ANCHORS + trial->strata.count) * HBK_SIDE_COUNT * trial->measures;
}

void hbk_crowds_add(hbk_crowds *crowds, const hbk_cases *cases, const uint32_t *units);

void hbk_crowds_merge(hbk_crowds *crowds, const hbk_crowds *other);

/* The size of the cluster around a random unit of mass in some of the cells from `first` on, given
 * as bits: (sum over clusters of m^2 + sum of a^2 (1/p - 1)) / sum of a. 0 if they are empty. */
double hbk_crowd_size(const hbk_crowds *crowds, size_t first, uint32_t cells, size_t measure);

#endif
