/* How far apart two histograms of a column are, as a share of their rows, with an interval. */
#ifndef HBK_DRIFT_HISTOGRAM_H
#define HBK_DRIFT_HISTOGRAM_H

#include "base/result.h"

enum {
    HBK_BIN_MISSING = 0,
    HBK_BIN_FIRST = 1,
    HBK_BIN_RARE = 62, /* levels too rare for a bin of their own */
    HBK_BIN_NEW = 63,  /* levels that the reference lacks */
    HBK_BINS = 64
};

/* `spread` adds up each row's weight times that of its group, which for a row on its own is its
 * squared weight. It is what a share's variance comes from. */
typedef struct hbk_histogram {
    double weight[HBK_BINS], spread[HBK_BINS];
} hbk_histogram;

typedef struct hbk_gap_rules {
    bool ordered; /* the bins are ranges of a number, from least to greatest */
    double z;     /* the normal quantile of each interval */
    double slack; /* by how much the first histogram's cumulative shares may be off */
} hbk_gap_rules;

typedef struct hbk_gap {
    hbk_estimate size;

    /* Where it is widest: HBK_BIN_MISSING, a level's bin, or all ordered bins from this one on. */
    size_t bin;
    double before, after; /* the share there: of all rows if missing, else of those with a value */
} hbk_gap;

/* The change in the share missing or, if that is the surer, the distance between the values:
 * Kolmogorov's if they are ordered, else total variation. 0, from 0 to 1, if a side is empty. */
hbk_gap hbk_gap_between(const hbk_histogram *before, const hbk_histogram *after,
                        const hbk_gap_rules *rules);

/* The change in one bin's share of the rows that have a value. */
hbk_gap hbk_gap_at(const hbk_histogram *before, const hbk_histogram *after, size_t bin, double z);

void hbk_histogram_add(hbk_histogram *sum, const hbk_histogram *more);

/* How many independent rows of equal weight would tell as much (Kish 1965). */
double hbk_histogram_rows(const hbk_histogram *histogram);

#endif
