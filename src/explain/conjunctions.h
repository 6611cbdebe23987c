/* Finding the conjunction of conditions whose rows a judge likes best: a beam search that adds one
 * condition at a time, after which each condition is in turn dropped or chosen afresh. */
#ifndef HBK_EXPLAIN_CONJUNCTIONS_H
#define HBK_EXPLAIN_CONJUNCTIONS_H

#include "explain/facets.h"

/* Sums over some rows: of their weights, their squares, and their weights times their values. */
typedef struct hbk_row_sums {
    double weight, squares, total;
} hbk_row_sums;

static inline void hbk_row_sums_add(hbk_row_sums *sums, double weight, double value) {
    sums->weight += weight;
    sums->squares += weight * weight;
    sums->total += weight * value;
}

/* How many rows of equal weight would tell as much. */
static inline double hbk_effective_rows(hbk_row_sums sums) {
    return sums.squares > 0 ? sums.weight / sums.squares * sums.weight : 0;
}

/* Both are 0 where the rows are of no use. */
typedef struct hbk_merit {
    double promise; /* as a start for more conditions */
    double worth;   /* as they are */
} hbk_merit;

typedef struct hbk_rule_search {
    const hbk_job *job;
    const hbk_facets *facets;
    const double *weights, *values; /* for each of the facets' rows */
    size_t most_conditions;
    hbk_merit (*judge)(const void *aim, hbk_row_sums sums);
    const void *aim;

    struct hbk_rule_search_room *room;
} hbk_rule_search;

HBK_MUST_USE hbk_status hbk_rule_search_start(hbk_rule_search *search, hbk_error *error);

/* Finds the best rule for the rows that no earlier one took, and takes its rows. It has no
 * conditions if none is worth anything. O(rows * facets). */
HBK_MUST_USE hbk_status hbk_rule_search_next(const hbk_rule_search *search, hbk_rule *rule,
                                             hbk_error *error);

#endif
