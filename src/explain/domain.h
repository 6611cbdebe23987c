/* The values that are worth trying for each input. */
#ifndef HBK_EXPLAIN_DOMAIN_H
#define HBK_EXPLAIN_DOMAIN_H

#include "base/job.h"
#include "model/model.h"

/* Numbers that no cut separates, given by the least and the greatest that are short to write. For
 * a category, both are a level's code. */
typedef struct hbk_span {
    double low, high;
} hbk_span;

/* Empty for text, and for a number that the model ignores. */
typedef struct hbk_domain {
    const hbk_span *spans; /* rising; a category's commonest levels first */
    size_t count;
    bool whole; /* its numbers are integers */

    /* Rising, and about evenly spread over the rows. */
    const double *quantiles;
    size_t quantile_count;
} hbk_domain;

/* One for each input. Numbers are cut where the trees split them and, unless trees are all that
 * there is, at quantiles. `rows` tells what a model without a profile cannot. O(nodes). */
HBK_MUST_USE hbk_status hbk_domains_find(const hbk_job *job, const hbk_model *model,
                                         const hbk_table *rows, hbk_domain **domains,
                                         hbk_error *error);

/* The share of the rows that are below `value`, rising with it even beyond them all. */
double hbk_domain_rank(const hbk_domain *domain, double value);

/* The index of the `pick`th of `picks` things that are evenly spaced among `count`. */
static inline size_t hbk_spaced(size_t pick, size_t picks, size_t count) {
    return picks > 1 ? pick * (count - 1) / (picks - 1) : 0;
}

#endif
