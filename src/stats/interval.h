/* Intervals from replicates of a figure, whatever the figure and however they were made. */
#ifndef HBK_STATS_INTERVAL_H
#define HBK_STATS_INTERVAL_H

#include "base/options.h"
#include "base/result.h"
#include "stats/distributions.h"

typedef enum hbk_interval_method {
    HBK_INTERVAL_BAYESIAN,
    HBK_INTERVAL_PERCENTILE,
    HBK_INTERVAL_BCA,
    HBK_INTERVAL_JACKKNIFE,
} hbk_interval_method;

typedef struct hbk_interval_options {
    hbk_interval_method method;
    int64_t replicates;
    double level;
} hbk_interval_options;

/* `interval`, `replicates` and `level`. */
extern const hbk_option hbk_interval_options_declared[];

/* The entry for the table of an operation whose options have a member `interval`. */
#define HBK_INTERVAL_OPTIONS(options_type)                                                         \
    {                                                                                              \
        "Intervals", .offset = offsetof(options_type, interval),                                   \
                     .members = hbk_interval_options_declared                                      \
    }

/* As it is typed. */
const char *hbk_interval_name(hbk_interval_method method);

/* The replicates in which the figure exists, from least to greatest. */
typedef struct hbk_replicates {
    const double *sorted;
    size_t count;
} hbk_replicates;

/* Reorders `values` in place, and leaves out those that are not finite. */
HBK_MUST_USE hbk_status hbk_replicates_sort(double *values, size_t count,
                                            hbk_replicates *replicates, hbk_error *error);

/* Interpolates as NumPy does by default. NaN if there are no replicates. */
double hbk_replicates_quantile(hbk_replicates replicates, double probability);

/* Their standard deviation, which is the bootstrap's standard error. NaN with fewer than two. */
double hbk_replicates_deviation(hbk_replicates replicates);

/* What leaving out one unit (a row or a group) at a time says about a figure. Zeroed, it is empty.
 * Call `hbk_jackknife_add` once for each stratum, or just once if there are none. */
typedef struct hbk_jackknife {
    double variance;
    double degrees;        /* of freedom: units less strata */
    double squares, cubes; /* of the units' influences */
} hbk_jackknife;

/* `left_out[i]` is the figure without unit i, and stands for `copies[i]` alike units (1 if `copies`
 * is NULL). Values that are not finite are skipped. O(count). */
void hbk_jackknife_add(hbk_jackknife *jackknife, const double *left_out, const double *copies,
                       size_t count);

/* In all three the bounds are NaN only if `estimate` is, or if there is nothing to take them from.
 */

hbk_estimate hbk_percentile_interval(double estimate, hbk_replicates replicates, double level);

/* Bias-corrected and accelerated (Efron 1987). Replicates that tie with the estimate count half. */
hbk_estimate hbk_bca_interval(double estimate, hbk_replicates replicates,
                              const hbk_jackknife *jackknife, double level);

/* The estimate plus and minus Student's t times the standard error; not held within any range. */
hbk_estimate hbk_jackknife_interval(double estimate, const hbk_jackknife *jackknife, double level);

#endif
