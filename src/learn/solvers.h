/* Minimising the objective on a design. Both set `coefficients` (columns by outputs), and use the
 * job's arena for scratch. */
#ifndef HBK_LEARN_SOLVERS_H
#define HBK_LEARN_SOLVERS_H

#include "learn/design.h"

typedef struct hbk_descent {
    double tolerance; /* stop when a step promises less than this share of the objective */
    bool newton;      /* steer by the full curvature: fewer steps, but each costs columns^2 a row */
    bool converged;   /* set by the call */
} hbk_descent;

/* Any loss and penalty, by L-BFGS (Nocedal 1980), and with L1 by its orthant-wise form (Andrew and
 * Gao 2007). */
HBK_MUST_USE hbk_status hbk_descend(const hbk_job *job, const hbk_design *design,
                                    hbk_descent *descent, double *coefficients, hbk_error *error);

/* Least squares without L1, to full precision. Where columns depend on one another, it gives the
 * smallest coefficients that fit. O(rows * columns^2 + columns^3). */
HBK_MUST_USE hbk_status hbk_least_squares(const hbk_job *job, const hbk_design *design,
                                          double *coefficients, hbk_error *error);

#endif
