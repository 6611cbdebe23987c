/* Figures' estimates and bounds, from a tally. */
#ifndef HBK_STATS_BOUNDS_H
#define HBK_STATS_BOUNDS_H

#include "base/job.h"
#include "stats/figures.h"
#include "stats/interval.h"
#include "stats/tally.h"

typedef struct hbk_bounding {
    const hbk_interval_options *interval; /* NULL for estimates alone */
    double least_propensity;              /* the policy's floor, or NaN */
} hbk_bounding;

/* Sets each figure's answer, and `line` to the sums of the whole log. O(replicates times the
 * tally's size), on the job's threads, with the same bytes on any number of them. */
HBK_MUST_USE hbk_status hbk_answer_figures(const hbk_job *job, const hbk_tally *tally,
                                           hbk_bounding bounding, hbk_figure *figures, size_t count,
                                           double *line, hbk_error *error);

#endif
