/* The random weights of bootstrap replicates.
 *
 * A multiplier is a pure function of (seed, replicate, group): it does not depend on the thread,
 * the instruction set, or how the rows are cut into batches. */
#ifndef HBK_STATS_MULTIPLIERS_H
#define HBK_STATS_MULTIPLIERS_H

#include "base/isa.h"

#include <stddef.h>
#include <stdint.h>

typedef enum hbk_multiplier_law {
    HBK_EXPONENTIAL, /* Exp(1), never 0: the Bayesian bootstrap */
    HBK_POISSON,     /* Poisson(1): resampling with replacement */
    HBK_HALF_GAMMA,  /* Gamma(1/2): a row that might have been drawn, but was not */
} hbk_multiplier_law;

/* Replicates come in blocks of this many. */
enum {
    HBK_REPLICATE_BLOCK = 16
};

typedef struct hbk_multiplier_request {
    hbk_multiplier_law law;
    uint64_t seed;
    const uint64_t *groups; /* their keys; NULL for `first_group` and the numbers after it */
    uint64_t first_group;
    size_t group_count;
    size_t first_replicate, replicate_count; /* the count is a multiple of HBK_REPLICATE_BLOCK */
} hbk_multiplier_request;

/* Sets `multipliers[group * replicate_count + replicate]`, to single precision. */
HBK_DECLARE_KERNEL(void, hbk_draw_multipliers,
                   (const hbk_multiplier_request *request, double *multipliers));

#endif
