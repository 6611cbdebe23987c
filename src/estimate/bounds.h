/* Intervals and standard errors of figures, from a finished tally.
 *
 * A resample cannot hold what the sample lacks, and the sample of a skewed quantity usually lacks
 * its largest values. So the default, a Bayesian bootstrap, adds one phantom for each bound. */
#ifndef HBK_ESTIMATE_BOUNDS_H
#define HBK_ESTIMATE_BOUNDS_H

#include "estimate/tally.h"
#include "stats/interval.h"

typedef struct hbk_bounds_request {
    const hbk_statistics *figures;
    const hbk_cells *cells;
    const hbk_interval_options *interval;

    /* The design fixed how many units there are, as all methods but the default take it to. */
    bool fixed_units;

    /* The terms of rows that could have been drawn although no cell is like them. */
    const double *const *phantoms;
    size_t phantom_count;
} hbk_bounds_request;

typedef struct hbk_bounded {
    hbk_estimate value;
    double standard_error;
    double top_share;       /* of the variance that comes from one cell; the default method only */
    double undefined_share; /* of the replicates, in which the figure does not exist */
} hbk_bounded;

/* Sets one for each figure; there are no bounds with only one unit. O(cells x replicates). */
HBK_MUST_USE hbk_status hbk_find_bounds(const hbk_job *job, const hbk_bounds_request *request,
                                        hbk_bounded *bounded, hbk_error *error);

#endif
