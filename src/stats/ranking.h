/* A model's rows in order of score, for AUC, average precision and the choice of thresholds. */
#ifndef HBK_STATS_RANKING_H
#define HBK_STATS_RANKING_H

#include "stats/layout.h"

enum {
    HBK_MOST_RANKED_ROWS = 5000000
};

/* A step is one score or, in a ledger of more rows than can be ranked, a narrow range of them. */
typedef struct hbk_ranking {
    size_t count;
    double *scores;                   /* each step's least, falling */
    double *pairs[HBK_MOST_MEASURES]; /* each step's negatives and positives */
    bool *mixed;                      /* the step has several scores; NULL if none can have */
    double flagged; /* the traffic that model 0's decision flags, if that is weighed */
} hbk_ranking;

HBK_MUST_USE hbk_status hbk_rank(const hbk_trial *trial, size_t model, hbk_weighing weighing,
                                 hbk_arena *arena, hbk_ranking *ranking, hbk_error *error);

/* The most by which the order within mixed steps could move each metric. */
typedef struct hbk_rank_error {
    double auc, average_precision;
} hbk_rank_error;

hbk_rank_error hbk_ranking_error(const hbk_ranking *ranking, size_t measure);

#endif
