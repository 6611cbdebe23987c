/* Making probabilities mean what they say: Platt scaling for two classes (Platt 1999), and a
 * temperature for more (Guo et al. 2017). */
#ifndef HBK_LEARN_CALIBRATION_H
#define HBK_LEARN_CALIBRATION_H

#include "learn/mean_loss.h"

/* Calibrated logits are `slope * logits + shift`. */
typedef struct hbk_rescaling {
    double slope, shift; /* the shift is 0 for more than two classes */
    bool helps;          /* by more than its parameters would by chance */
} hbk_rescaling;

/* `logits` is rows by outputs, from a model that did not see these rows: finite log-odds, or
 * log-probabilities up to a constant. The slope is positive, so the order of scores is kept. */
hbk_rescaling hbk_fit_rescaling(const hbk_truth *truth, const double *logits);

#endif
