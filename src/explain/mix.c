#include "explain/mix.h"

#include <float.h>
#include <math.h>

/* Of the line through two points of the response. Points too close for that are moved apart. */
static double slope_between(const hbk_model *model, double from, double to) {
    const double least_gap = 1e-6 * fmax(1, fabs(from));
    const double end = fabs(to - from) < least_gap ? from + copysign(least_gap, to - from) : to;
    double scores[2] = {from, end};
    hbk_model_respond(model, 2, scores);
    return (scores[1] - scores[0]) / (end - from);
}

/* (a - b) / (log a - log b), which turns a change of logarithms into the change itself. */
static double logarithmic_mean(double a, double b) {
    const double high = fmax(fmax(a, b), DBL_MIN), low = fmax(fmin(a, b), DBL_MIN);
    return high == low ? high : (high - low) / log1p((high - low) / low);
}

/* How much of the change in a margin reaches the logit that the last softmax is given. */
static double logit_slope(const hbk_model *model, double from, double to) {
    const double slope = model->calibration.shifts ? model->calibration.slope : 1;
    if (model->predictor.link == HBK_LINK_SOFTMAX)
        return slope;
    const double start = fmax(from, HBK_LEAST_PROBABILITY), end = fmax(to, HBK_LEAST_PROBABILITY);
    return slope / logarithmic_mean(start, end) * (from == to ? 1 : (end - start) / (to - from));
}

/* With L the logarithmic mean of a class's two probabilities, and y its logit, the probability
 * changes by L (its change in y - the mean change in y, weighted by L); see Ang 2005. */
static void mix_softmax(const hbk_model *model, hbk_response base, hbk_response row, size_t chosen,
                        double *mix) {
    const size_t outputs = model->predictor.outputs;
    double total = 0;
    for (size_t k = 0; k < outputs; k++)
        total += mix[k] = logarithmic_mean(base.scores[k], row.scores[k]);
    const double own = mix[chosen];
    for (size_t k = 0; k < outputs; k++)
        mix[k] = own * ((k == chosen) - mix[k] / total) *
                 logit_slope(model, base.margins[k], row.margins[k]);
}

void hbk_mix_for_score(const hbk_model *model, hbk_response base, hbk_response row, size_t chosen,
                       double *mix) {
    const hbk_predictor *predictor = &model->predictor;
    const bool calibrated = model->calibration.shifts;
    if (predictor->outputs > 1 && (predictor->link == HBK_LINK_SOFTMAX || calibrated)) {
        mix_softmax(model, base, row, chosen, mix);
        return;
    }
    memset(mix, 0, predictor->outputs * sizeof *mix);
    mix[chosen] = predictor->link == HBK_LINK_IDENTITY && !calibrated
                      ? 1
                      : slope_between(model, base.margins[chosen], row.margins[chosen]);
}
