/* The one figure by which learners, blends and calibrations are compared. */
#ifndef HBK_LEARN_MEAN_LOSS_H
#define HBK_LEARN_MEAN_LOSS_H

#include "learn/learner.h"

/* What some rows turned out to be, and how a miss is counted: by log loss for classes. */
typedef struct hbk_truth {
    size_t rows, outputs;
    const double *targets, *weights; /* neither is NULL, and some weight is above 0 */
    hbk_model_task task;
    hbk_regression_loss loss;
    double quantile;
} hbk_truth;

/* Copies the labels and weights of `count` rows of `data`. The loss is the learner's own. */
HBK_MUST_USE hbk_status hbk_truth_take(const hbk_dataset *data, const hbk_learner *learner,
                                       const uint32_t *rows, size_t count, hbk_arena *arena,
                                       hbk_truth *truth, hbk_error *error);

/* A view of `count` rows from `start`. */
hbk_truth hbk_truth_slice(const hbk_truth *truth, size_t start, size_t count);

/* Such as "log loss". */
const char *hbk_truth_loss_name(const hbk_truth *truth);

/* `answers` are the row's probabilities or its value. Never negative. */
double hbk_row_loss(const hbk_truth *truth, size_t row, const double *answers);

/* The weighted mean. `margins` is rows by outputs, and `link` makes them answers. */
double hbk_mean_loss(const hbk_truth *truth, hbk_link link, const double *margins);

/* Sets the answers of a model that knows only the labels: each class's share, or the constant with
 * the least loss. */
HBK_MUST_USE hbk_status hbk_baseline_answers(const hbk_truth *truth, double *answers,
                                             hbk_error *error);

/* How many rows of equal weight would tell as much (Kish 1965). */
double hbk_truth_effective_rows(const hbk_truth *truth);

#endif
