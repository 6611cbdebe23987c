/* Calibrating weights to what the log knows: how many rows, and how much money, were left to chance
 * in each band of propensity and score (Deville and Sarndal 1992). */
#ifndef HBK_STATS_STRATA_H
#define HBK_STATS_STRATA_H

#include "stats/ledger.h"

enum {
    HBK_MOST_STRATA = 20
};

typedef struct hbk_strata {
    size_t count;    /* 0 if no row was left to chance */
    double cuts[32]; /* where each stratum but the first starts, rising; then infinity */
    const hbk_ledger *ledger;

    /* Rows were left to chance and none was seen, so they are as unknowable as if p were 0. */
    bool unexplored;
    bool calibrated; /* and so each resample is to be calibrated afresh */
    double factors[HBK_MOST_STRATA][HBK_MOST_MEASURES]; /* on 1/p */
} hbk_strata;

/* Cuts the anchors into strata that each expect to have let at least ten through. O(rows). */
HBK_MUST_USE hbk_status hbk_strata_cut(const hbk_ledger *ledger, hbk_strata *strata,
                                       hbk_error *error);

static inline double hbk_anchor_key(const hbk_ledger *ledger, const hbk_rows *rows, size_t row) {
    double key;
    if (!rows->draws)
        return hbk_strata_key(ledger, rows, row);
    memcpy(&key, &rows->draws[row], sizeof key);
    return key;
}

static inline size_t hbk_stratum_at(const hbk_strata *strata, const hbk_rows *rows, size_t row) {
    const double key = hbk_anchor_key(strata->ledger, rows, row);
    size_t stratum = 0;
    for (size_t step = HBK_COUNT(strata->cuts) / 2; step; step /= 2)
        stratum += (size_t)(key >= strata->cuts[stratum + step - 1]) * step;
    return stratum;
}

/* How many rows a seen row that was left to chance stands for, besides its own weight. */
static inline double hbk_odds_at(const hbk_strata *strata, const hbk_rows *rows, size_t measure,
                                 size_t row) {
    return strata->factors[hbk_stratum_at(strata, rows, row)][measure] / rows->propensities[row];
}

#endif
