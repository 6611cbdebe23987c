/* Rows that might have been seen, and were not.
 *
 * No resample can hold a kind of row that the log lacks, and with few rows let through, or a metric
 * at its bound, that is what makes intervals miss. So each bound is taken with the one such row
 * that moves it furthest, at a Gamma(1/2) multiplier, as Jeffreys' prior would have it. */
#ifndef HBK_STATS_PHANTOMS_H
#define HBK_STATS_PHANTOMS_H

#include "stats/metrics.h"
#include "stats/tally.h"

/* Besides a bit for each section, what a phantom may be used for. */
enum {
    HBK_FOR_ONE_MODEL = 1 << HBK_SECTION_COUNT,
    HBK_FOR_DIFFERENCE = 2 << HBK_SECTION_COUNT,
};

typedef struct hbk_phantom {
    const double *line; /* of one such row of size 1 */
    unsigned uses;
    bool positive;
    size_t layer; /* above 0 if it is counted in a stratum's calibration */

    /* One that is not sized here takes the size of a metric's crowd. */
    bool sized;
    double sizes[HBK_MOST_MEASURES];
} hbk_phantom;

typedef struct hbk_phantoms {
    hbk_phantom *items;
    size_t count, capacity;
    double crowd_sizes[HBK_DISPUTED_ROWS + 1][HBK_MOST_MODELS][HBK_MOST_MEASURES];
} hbk_phantoms;

/* `least_propensity` is the policy's floor, or NaN; it is read only if blocked rows are absent. */
HBK_MUST_USE hbk_status hbk_phantoms_place(const hbk_tally *tally, double least_propensity,
                                           hbk_arena *arena, hbk_phantoms *phantoms,
                                           hbk_error *error);

#endif
