/* The losses that boosting lowers, and where each training row stands under them. */
#ifndef HBK_LEARN_BOOST_LOSS_H
#define HBK_LEARN_BOOST_LOSS_H

#include "learn/boost.h"
#include "learn/tree/bins.h"

typedef enum hbk_loss_kind {
    HBK_SQUARED_ERROR,
    HBK_PINBALL, /* the absolute error is twice this, at the median */
    HBK_POISSON_DEVIANCE,
    HBK_LOG_LOSS,
    HBK_SOFTMAX_LOSS,
} hbk_loss_kind;

typedef struct hbk_loss {
    hbk_loss_kind kind;
    hbk_link link;
    size_t outputs;
    double quantile, factor; /* of the pinball loss */
} hbk_loss;

/* Fails if the options name a loss that the task cannot have. */
HBK_MUST_USE hbk_status hbk_loss_for(const hbk_dataset *data, const hbk_boost_options *options,
                                     hbk_loss *loss, hbk_error *error);

double hbk_loss_of_row(const hbk_loss *loss, double target, const double *margins);

/* The rows' targets and margins, in single precision and so on a scale of their own. */
typedef struct hbk_standing {
    hbk_loss loss;
    size_t stride; /* from one output's margins to the next's */
    float *targets, *margins;
    double margin_unit, gradient_unit; /* what 1 is worth on the model's scale */

    /* For softmax: each row's greatest margin, and 1 over the sum of exp(margin - greatest). */
    float *peaks, *normalisers;
} hbk_standing;

/* Starts from `initial` margins or, without them, from the best constants, which go in `base`. */
HBK_MUST_USE hbk_status hbk_standing_start(const hbk_dataset *data, const hbk_bins *bins,
                                           const hbk_loss *loss, const double *initial,
                                           hbk_arena *arena, hbk_standing *standing, double *base,
                                           hbk_error *error);

/* The weighted quantile of the residuals of `rows`, which it reorders. Works in `arena`. */
HBK_MUST_USE hbk_status hbk_residual_quantile(const hbk_standing *standing, const hbk_bins *bins,
                                              uint32_t *rows, size_t count, hbk_arena *arena,
                                              double *quantile, hbk_error *error);

typedef struct hbk_output_standing {
    const hbk_standing *standing;
    size_t output;
} hbk_output_standing;

/* An hbk_derive, whose source is an hbk_output_standing. */
HBK_DECLARE_KERNEL(void, hbk_derive_loss,
                   (const void *source, size_t start, size_t count, float *gradients,
                    float *hessians));

/* Brings `peaks` and `normalisers` up to date. `start` is a multiple of 16. */
HBK_DECLARE_KERNEL(void, hbk_normalise_margins,
                   (const hbk_standing *standing, size_t start, size_t count));

#endif
