/* The figures that a user asks for: statistics, which are expressions over aggregates, such as
 * sum(refund) / sum(amount). */
#ifndef HBK_ESTIMATE_STATISTICS_H
#define HBK_ESTIMATE_STATISTICS_H

#include "estimate/aggregate.h"

enum {
    HBK_MOST_AGGREGATES = 256, /* in all the figures together */
    HBK_MOST_TERMS = 1 + 6 * HBK_MOST_AGGREGATES,
    HBK_UNITS_TERM = 0 /* counts the rows or groups; the aggregates' terms follow it */
};

typedef struct hbk_statistic {
    const char *expression;
    const hbk_formula *formula; /* its columns are its aggregates */
    hbk_aggregate *aggregates;
    size_t aggregate_count;
    size_t first_term, end_term;
    bool has_quantile;
} hbk_statistic;

typedef struct hbk_statistics {
    hbk_statistic *items;
    size_t count;
    hbk_aggregate *aggregates; /* of every figure, as they stand in the expressions */
    size_t aggregate_count, term_count;
    hbk_scope scope; /* what the aggregates' arguments read */
} hbk_statistics;

/* `expressions` must outlast the figures. Fails with HBK_BAD_USAGE. */
HBK_MUST_USE hbk_status hbk_statistics_parse(const char *const *expressions, size_t count,
                                             hbk_arena *arena, hbk_statistics *figures,
                                             hbk_error *error);

/* As `hbk_aggregate_value`; only the figure's own terms are read. */
double hbk_statistic_value(const hbk_statistic *figure, const double *sums,
                           const hbk_weighting *weighting);

#endif
