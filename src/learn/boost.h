/* Gradient-boosted trees (Friedman 2001), with Newton steps. */
#ifndef HBK_LEARN_BOOST_H
#define HBK_LEARN_BOOST_H

#include "base/job.h"
#include "base/options.h"
#include "learn/dataset.h"
#include "model/trees.h"

/* For regression. Classes always take log loss. */
typedef enum hbk_regression_loss {
    HBK_LOSS_SQUARE,
    HBK_LOSS_ABSOLUTE,
    HBK_LOSS_QUANTILE,
    HBK_LOSS_POISSON,
} hbk_regression_loss;

typedef struct hbk_boost_options {
    int64_t trees; /* rounds: multiclass grows one tree a class in each */
    int64_t max_depth, bins;
    int64_t patience; /* rounds without a better validation loss before stopping; 0 never stops */
    double learning_rate, min_leaf, l1, l2;
    double row_share, column_share;
    double split_share; /* NaN: chosen by the number of rows */
    double noise, shrinkage, level_cost, level_smoothing;
    int loss; /* an hbk_regression_loss */
    double quantile;
    hbk_list increasing, decreasing; /* names of features */
} hbk_boost_options;

extern const hbk_option hbk_boost_options_declared[];

/* Any of these may be NULL. Margins are rows by outputs. */
typedef struct hbk_boost_extras {
    const hbk_dataset *validation; /* the same columns and category codes as the training set */
    const double *initial_margins; /* to start from, in place of a constant */
    const double *initial_validation_margins;
} hbk_boost_extras;

typedef struct hbk_boosted {
    hbk_trees trees;
    hbk_link link;
    double *base;       /* for each output, added to the trees' sum; 0 with initial margins */
    double *importance; /* each feature's share of the gain of all splits */
    size_t rounds;      /* kept: with a validation set and patience, up to the best one */

    /* Only with a validation set. */
    size_t rounds_tried;
    double *validation_losses;  /* the weighted mean loss after each round tried */
    double *validation_margins; /* after the last round kept */
} hbk_boosted;

/* Uses the job's context and seed, and leaves the model in its arena. May be called from a task of
 * `hbk_parallel`, with a job whose arena is that task's own. `extras` may be NULL. */
HBK_MUST_USE hbk_status hbk_boost(const hbk_job *job, const hbk_dataset *data,
                                  const hbk_boost_options *options, const hbk_boost_extras *extras,
                                  hbk_boosted *boosted, hbk_error *error);

#endif
