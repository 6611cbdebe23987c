/* Following the loss on rows that are held out, round by round. */
#ifndef HBK_LEARN_BOOST_VALIDATION_H
#define HBK_LEARN_BOOST_VALIDATION_H

#include "learn/boost/loss.h"
#include "learn/tree/grown.h"

typedef struct hbk_validation {
    hbk_context *context;
    const hbk_dataset *data;
    const hbk_loss *loss;
    hbk_bins bins;
    double total_weight;
    double *margins; /* rows by outputs */
    double *block_losses;
} hbk_validation;

/* Margins start at `initial`, if it is given, plus `base`. */
HBK_MUST_USE hbk_status hbk_validation_open(const hbk_job *job, const hbk_dataset *data,
                                            const hbk_bins *training, const hbk_loss *loss,
                                            const double *initial, const double *base,
                                            hbk_validation *validation, hbk_error *error);

/* Adds a tree for each output to the margins, and gives the weighted mean loss. */
HBK_MUST_USE hbk_status hbk_validation_add(const hbk_validation *validation,
                                           const hbk_grown_tree *trees, double *loss,
                                           hbk_error *error);

#endif
