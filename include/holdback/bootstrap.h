/* Error bars on any figures that the caller can compute from some of a table's rows. */
#ifndef HOLDBACK_BOOTSTRAP_H
#define HOLDBACK_BOOTSTRAP_H

#include <holdback/operation.h>

typedef struct hbk_statistic {
    size_t rows;

    /* Rows that are not independent share a number, which is below `rows`. May be NULL. */
    const uint32_t *groups;

    size_t figure_count;
    const char *const *names; /* of the figures */

    /* Sets `figures` from the `count` rows in `chosen`, which may repeat; NaN where one does not
     * exist. It runs on the calling thread, and returns false to cancel. */
    bool (*compute)(void *user, const int64_t *chosen, size_t count, double *figures);
    void *user;
} hbk_statistic;

/* Resamples rows, or whole groups. The options are `interval` (bca, percentile or jackknife),
 * `replicates`, `level` and `seed`. The result's `estimates` each have a name, an estimate, its
 * bounds and `se`. It computes the statistic once for each replicate, and up to 1,000 times more
 * for the jackknife, which BCa needs too. */
HBK_API HBK_MUST_USE hbk_status hbk_bootstrap(const hbk_statistic *statistic,
                                              const hbk_argument *arguments, hbk_result **result,
                                              hbk_error *error);

#endif
