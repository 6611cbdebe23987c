/* Newton's method on
 *
 *     scale * sum of weight * log loss  +  (SLOPE_PRIOR (slope - 1)^2 + SHIFT_PRIOR shift^2) / 2
 *
 * The second term keeps the answer finite where the classes are perfectly separated. It barely
 * holds the shift, which has to be large for a forest grown on a downsampled table. */
#include "learn/calibration.h"

#include <math.h>

static const double SLOPE_PRIOR = 4, SHIFT_PRIOR = 0.1, LEAST_SLOPE = 0.05, TOLERANCE = 1e-3;

enum {
    MOST_STEPS = 40
};

/* The objective at one point, with its first and second derivatives. */
typedef struct point {
    double slope, shift, value;
    double by_slope, by_shift;
    double by_slope_twice, by_both, by_shift_twice;
} point;

static void add_binary_row(point *at, double logit, double target, double weight) {
    const double margin = at->slope * logit + at->shift;
    const double probability = 1 / (1 + exp(-margin));
    const double curvature = weight * probability * (1 - probability);
    at->value += weight * (fmax(margin, 0) + log1p(exp(-fabs(margin))) - target * margin);
    at->by_slope += weight * (probability - target) * logit;
    at->by_shift += weight * (probability - target);
    at->by_slope_twice += curvature * logit * logit;
    at->by_both += curvature * logit;
    at->by_shift_twice += curvature;
}

static void add_multiclass_row(point *at, const double *logits, size_t classes, size_t target,
                               double weight) {
    double greatest = logits[0], total = 0, mean = 0, square = 0;
    for (size_t k = 1; k < classes; k++)
        greatest = fmax(greatest, logits[k]);
    for (size_t k = 0; k < classes; k++) {
        const double logit = logits[k] - greatest, odds = exp(at->slope * logit);
        total += odds;
        mean += odds * logit;
        square += odds * logit * logit;
    }
    mean /= total;
    at->value += weight * (log(total) - at->slope * (logits[target] - greatest));
    at->by_slope += weight * (mean - (logits[target] - greatest));
    at->by_slope_twice += weight * (square / total - mean * mean);
}

static point evaluate(const hbk_truth *truth, const double *logits, double scale, double slope,
                      double shift) {
    point at = {slope,
                shift,
                .value =
                    (SLOPE_PRIOR * (slope - 1) * (slope - 1) + SHIFT_PRIOR * shift * shift) / 2,
                .by_slope = SLOPE_PRIOR * (slope - 1),
                .by_shift = SHIFT_PRIOR * shift,
                .by_slope_twice = SLOPE_PRIOR,
                .by_shift_twice = SHIFT_PRIOR};
    for (size_t row = 0; row < truth->rows; row++) {
        const double weight = scale * truth->weights[row];
        if (truth->task == HBK_BINARY)
            add_binary_row(&at, logits[row], truth->targets[row], weight);
        else
            add_multiclass_row(&at, logits + row * truth->outputs, truth->outputs,
                               (size_t)truth->targets[row], weight);
    }
    return at;
}

/* What turns weights into rows' worth of evidence: one over their mean, where a row counts by how
 * hard it pulls on the fit. After downsampling, that is mostly the light, rare rows. */
static double evidence_scale(const hbk_truth *truth, const double *logits) {
    double pull = 0, weighted_pull = 0;
    for (size_t row = 0; row < truth->rows; row++) {
        const double weight = truth->weights[row];
        const hbk_truth one = hbk_truth_slice(truth, row, 1);
        const hbk_link link = truth->task == HBK_BINARY ? HBK_LINK_LOGISTIC : HBK_LINK_SOFTMAX;
        const double miss = -expm1(-hbk_mean_loss(&one, link, logits + row * truth->outputs));
        pull += weight * miss * miss;
        weighted_pull += weight * weight * miss * miss;
    }
    return weighted_pull > 0 ? pull / weighted_pull : 0;
}

hbk_rescaling hbk_fit_rescaling(const hbk_truth *truth, const double *logits) {
    const double scale = evidence_scale(truth, logits);
    const point start = evaluate(truth, logits, scale, 1, 0);
    point best = start;
    double length = 1;
    for (int step = 0; step < MOST_STEPS; step++) {
        const double determinant =
            best.by_slope_twice * best.by_shift_twice - best.by_both * best.by_both;
        const double slope_change =
            fmax((best.by_both * best.by_shift - best.by_shift_twice * best.by_slope) / determinant,
                 LEAST_SLOPE - best.slope);
        const double shift_change =
            -(best.by_shift + best.by_both * slope_change) / best.by_shift_twice;
        if (length * (fabs(slope_change) + fabs(shift_change)) < TOLERANCE)
            break;
        const point next = evaluate(truth, logits, scale, best.slope + length * slope_change,
                                    best.shift + length * shift_change);
        length = next.value < best.value ? 1 : length / 2;
        if (next.value < best.value)
            best = next;
    }
    const int parameters = truth->task == HBK_BINARY ? 2 : 1; /* Akaike's criterion */
    return (hbk_rescaling){best.slope, best.shift, start.value - best.value > parameters};
}
