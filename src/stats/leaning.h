/* How one bound of a figure allows for what was not seen: by a phantom, and by giving unknowable
 * rows whichever labels move the figure furthest that way. */
#ifndef HBK_STATS_LEANING_H
#define HBK_STATS_LEANING_H

#include "stats/figures.h"
#include "stats/phantoms.h"
#include "stats/replicates.h"

/* Zeroed, it allows for nothing. */
typedef struct hbk_leaning {
    hbk_phantom phantom; /* sized; without a line if there is none */
    double *unknown;     /* what the unknowable rows add to the inputs, or NULL */
} hbk_leaning;

/* One replicate of a block. */
typedef struct hbk_replicate {
    const hbk_layout *layout;
    const hbk_replicate_sums *sums;
    size_t lane;
    double scale;         /* brings its row count to the log's, which totals are conditional on */
    double unknown_scale; /* its unknowable rows over the log's */
    double phantom_multiplier;
} hbk_replicate;

void hbk_lean_inputs(const hbk_figure *figure, const hbk_leaning *leaning,
                     const hbk_replicate *replicate, double *inputs);

/* `observed` is the log itself, and `direction` is -1 for the lower bound and 1 for the upper.
 * `leaning->unknown` has room for the inputs if the tally has unknowable rows. `scratch` has room
 * for them twice. */
void hbk_choose_leaning(const hbk_tally *tally, const hbk_phantoms *phantoms,
                        const hbk_figure *figure, const hbk_replicate *observed, int direction,
                        double *scratch, hbk_leaning *leaning);

#endif
