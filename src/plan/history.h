/* What past rows say, or are assumed to say, about the rows to come. */
#ifndef HBK_PLAN_HISTORY_H
#define HBK_PLAN_HISTORY_H

#include "plan/plan.h"

typedef struct hbk_past_block {
    double score, amount; /* the amount is 1 where there is no such column */
    double risk;          /* the chance that it is positive */
    double value;         /* what it counts for in the figures: its amount, or 1 */
} hbk_past_block;

typedef struct hbk_history {
    hbk_past_block *blocks; /* in rising order of score */
    size_t rows, count;
    double days;
    bool by_money, has_units;
    double precision;              /* the blocks' mean risk */
    double missed, missed_squares; /* the values of positives below the threshold, and of squares */
} hbk_history;

/* Puts each assumption in the job's result, under `assumptions`. */
HBK_MUST_USE hbk_status hbk_history_read(const hbk_job *job, hbk_source *source,
                                         const hbk_plan_options *options, hbk_history *history,
                                         hbk_error *error);

#endif
