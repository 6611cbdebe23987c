/* Linear and polynomial models. With z the margins, and b the weights of the standardised
 * features (the intercept is free), they minimise
 *
 *     sum over rows of weight * loss(z, target)  +  l2 / 2 * |b|^2  +  l1 * |b|_1
 *
 * where the loss is half the squared error, or the log loss of the logistic or softmax link. */
#ifndef HBK_LEARN_LINEAR_H
#define HBK_LEARN_LINEAR_H

#include "base/job.h"
#include "base/options.h"
#include "feature/featurizer.h"
#include "learn/dataset.h"
#include "model/predictor.h"

typedef struct hbk_linear_options {
    double l1;
    double l2; /* NaN: 0 with l1 or for least squares on numbers alone; else one row's weight */
    int64_t degree; /* above 1: every power and product of the numbers, up to this degree */
} hbk_linear_options;

/* The same but for `degree`, which the first does not offer and the second starts at 2. */
extern const hbk_option hbk_linear_options_declared[];
extern const hbk_option hbk_polynomial_options_declared[];

typedef struct hbk_linear_fit {
    hbk_predictor predictor; /* a base, a linear part and a link */
    double *importance;      /* each feature's share of the spread of the terms */
    bool converged;
} hbk_linear_fit;

/* `data->features` came from `featurizer`. Uses the job's context, and leaves the fit in its arena.
 * May be called from a task of `hbk_parallel`, with a job whose arena is that task's own. */
HBK_MUST_USE hbk_status hbk_fit_linear(const hbk_job *job, const hbk_dataset *data,
                                       const hbk_featurizer *featurizer,
                                       const hbk_linear_options *options, hbk_linear_fit *fit,
                                       hbk_error *error);

#endif
