/* What changing the weight of one cell does to a figure. */
#ifndef HBK_ESTIMATE_INFLUENCE_H
#define HBK_ESTIMATE_INFLUENCE_H

#include "estimate/reweigh.h"
#include "stats/interval.h"

/* `scratch` has room for a number for each cell. */
hbk_jackknife hbk_leave_each_out(const hbk_resampling *resampling, const hbk_statistic *figure,
                                 double *scratch);

/* Sets how far the figure moves for each unit of a cell's multiplier, or 0 where it ceases to
 * exist, and returns the linearised standard error. That means nothing for a quantile. */
double hbk_find_influences(const hbk_resampling *resampling, const hbk_statistic *figure,
                           double *influences);

/* Something that the sample might have held, but by chance does not. */
typedef struct hbk_phantom {
    const double *sums;  /* its terms; NULL for no phantom */
    size_t cell;         /* of which it is a copy, or SIZE_MAX */
    hbk_stratum stratum; /* that makes room for it, if units are fixed */
    double size;         /* it gets a Gamma(1/2) multiplier times this */
} hbk_phantom;

/* The phantom that moves the figure furthest in `direction`, 1 or -1: a copy of the cell with the
 * most influence, the larger the heavier the tail of the influences is; or one of `offered`. */
hbk_phantom hbk_choose_phantom(const hbk_resampling *resampling, const hbk_statistic *figure,
                               const double *influences, double direction,
                               const double *const *offered, size_t offered_count);

/* One replicate, or the rows as they are if `multipliers` is NULL. */
typedef struct hbk_reweighed {
    const double *sums;
    const double *stratum_sums; /* of the phantom's stratum; any will do unless units are fixed */
    const double *multipliers;  /* one lane of a block */
} hbk_reweighed;

/* The figure with the phantom added at `multiplier`. O(1) but for quantiles. */
double hbk_value_with_phantom(const hbk_resampling *resampling, const hbk_statistic *figure,
                              const hbk_reweighed *base, const hbk_phantom *phantom,
                              double multiplier);

#endif
