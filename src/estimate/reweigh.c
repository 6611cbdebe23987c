#include "estimate/reweigh.h"

#include <math.h>

enum {
    BLOCK = HBK_REPLICATE_BLOCK,
    FEW_CELLS = 30
};

/* Exp(1) multipliers give a mean of n units (n - 1) / (n + 1) of its variance; Gamma(1 - 2 / n)
 * ones give all of it. Such a variate is Exp(1) times a beta, here by Joehnk's method. */
static void widen_few(hbk_random *random, size_t cells, double *multipliers) {
    const double shape = fmax(1 - 2 / (double)cells, 0.02);
    for (size_t i = 0; i < cells * BLOCK; i++) {
        double part, rest;
        do {
            part = pow(hbk_random_uniform(random), 1 / shape);
            rest = pow(hbk_random_uniform(random), 1 / (1 - shape));
        } while (part + rest > 1 || part == 0);
        multipliers[i] *= part / (part + rest) / shape;
    }
}

static void draw_with_replacement(hbk_random *random, size_t cells, size_t draws,
                                  double *multipliers) {
    memset(multipliers, 0, cells * BLOCK * sizeof *multipliers);
    for (size_t i = 0; i < draws; i++)
        for (size_t lane = 0; lane < BLOCK; lane++)
            multipliers[hbk_random_below(random, cells) * BLOCK + lane]++;
}

static void fix_units(const hbk_cells *cells, const hbk_stratum *stratum, double *multipliers) {
    double scales[BLOCK] = {0};
    for (size_t cell = stratum->first_cell; cell < stratum->end_cell; cell++)
        for (size_t lane = 0; lane < BLOCK; lane++)
            scales[lane] += multipliers[cell * BLOCK + lane] *
                            cells->sums[cell * cells->term_count + HBK_UNITS_TERM];
    for (size_t lane = 0; lane < BLOCK; lane++)
        scales[lane] = stratum->shrink * stratum->units / scales[lane];
    for (size_t cell = stratum->first_cell; cell < stratum->end_cell; cell++)
        for (size_t lane = 0; lane < BLOCK; lane++)
            multipliers[cell * BLOCK + lane] =
                multipliers[cell * BLOCK + lane] * scales[lane] + (1 - stratum->shrink);
}

void hbk_reweigh(const hbk_resampling *resampling, size_t block, double *multipliers) {
    const hbk_cells *cells = resampling->cells;
    const hbk_multiplier_request request = {
        HBK_EXPONENTIAL, resampling->seed, .group_count = cells->count,
        .first_replicate = block * BLOCK, .replicate_count = BLOCK};
    if (resampling->bayesian)
        HBK_CHOOSE(resampling->isa, hbk_draw_multipliers)(&request, multipliers);
    hbk_random random = hbk_random_stream(resampling->seed, "reweigh", block);
    for (size_t s = 0; s < cells->stratum_count; s++) {
        const hbk_stratum *stratum = &cells->strata[s];
        const size_t count = stratum->end_cell - stratum->first_cell;
        double *own = multipliers + stratum->first_cell * BLOCK;
        /* One draw fewer in each stratum keeps the variance unbiased (Rao and Wu 1988). */
        if (!resampling->bayesian)
            draw_with_replacement(&random, count, count - (cells->stratum_count > 1 && count > 1),
                                  own);
        else if (count < FEW_CELLS)
            widen_few(&random, count, own);
        if (resampling->fixed_units)
            fix_units(cells, stratum, multipliers);
    }
}
