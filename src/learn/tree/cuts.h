/* Choosing each feature's bins: weighted quantiles of numbers, and the heaviest levels. */
#ifndef HBK_LEARN_TREE_CUTS_H
#define HBK_LEARN_TREE_CUTS_H

#include "learn/tree/bins.h"

/* Sets `bins->binnings`, given its rows and weights. */
HBK_MUST_USE hbk_status hbk_choose_cuts(const hbk_job *job, const hbk_table *table,
                                        size_t most_bins, hbk_bins *bins, hbk_error *error);

#endif
