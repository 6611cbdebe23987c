#include "stats/distributions.h"

#include <math.h>

enum {
    MOST_STEPS = 1000
};

double hbk_normal_probability(double value) {
    return erfc(-value * M_SQRT1_2) / 2;
}

double hbk_normal_quantile(double probability) {
    /* Newton's method on the tail's logarithm, which is concave, so it converges from any start. */
    const double wanted = log(fmin(probability, 1 - probability));
    double value = sqrt(-2 * (wanted + M_LN2));
    for (int i = 0; i < MOST_STEPS; i++) {
        const double tail = hbk_normal_probability(-value);
        const double density = exp(-value * value / 2) / sqrt(2 * M_PI);
        const double step = (log(tail) - wanted) * tail / density;
        value += step;
        if (!(fabs(step) > 1e-12))
            break;
    }
    return copysign(value, probability - 0.5);
}

static double log_gamma(double value) {
    int sign;
    return lgamma_r(value, &sign);
}

/* The regularised incomplete beta function by its continued fraction (DLMF 8.17.22), which
 * converges quickly for x below (a + 1) / (a + b + 2). */
static double incomplete_beta(double x, double a, double b) {
    double fraction = 1, upper = 1, lower = 0;
    for (int i = 1; i < MOST_STEPS; i++) {
        const double m = floor(i / 2.0);
        const double term = i % 2 ? -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1))
                                  : m * (b - m) * x / ((a + 2 * m - 1) * (a + 2 * m));
        lower = 1 / (1 + term * lower);
        upper = 1 + term / upper;
        fraction *= upper * lower;
        if (fabs(upper * lower - 1) < 1e-15)
            break;
    }
    return exp(a * log(x) + b * log1p(-x) + log_gamma(a + b) - log_gamma(a) - log_gamma(b)) /
           (a * fraction);
}

/* The probability of exceeding the positive `value`. */
static double student_tail(double value, double degrees) {
    const double square = value * value, x = degrees / (degrees + square), a = degrees / 2;
    if (x < (a + 1) / (a + 2.5))
        return incomplete_beta(x, a, 0.5) / 2;
    return (1 - incomplete_beta(square / (degrees + square), 0.5, a)) / 2;
}

double hbk_student_quantile(double probability, double degrees) {
    const double normal = hbk_normal_quantile(probability), square = normal * normal;
    if (degrees > 1e4) /* Fisher's expansion */
        return normal * (1 + (square + 1) / (4 * degrees) +
                         ((5 * square + 16) * square + 3) / (96 * degrees * degrees));

    /* The tail is convex, so Newton's method climbs from the normal's quantile without overshoot.
     */
    const double wanted = fmin(probability, 1 - probability);
    const double peak =
        exp(log_gamma((degrees + 1) / 2) - log_gamma(degrees / 2)) / sqrt(degrees * M_PI);
    double value = fabs(normal);
    for (int i = 0; i < MOST_STEPS && value > 0; i++) {
        const double density = peak * pow(1 + value * value / degrees, -(degrees + 1) / 2);
        const double step = (student_tail(value, degrees) - wanted) / density;
        value += step;
        if (!(step > 1e-11 * value))
            break;
    }
    return copysign(value, normal);
}
