/* A node's histogram, summed from all of its shards. */
#ifndef HBK_LEARN_TREE_HISTOGRAM_H
#define HBK_LEARN_TREE_HISTOGRAM_H

#include "learn/tree/sample.h"

typedef struct hbk_summing {
    const hbk_sample *sample;
    const hbk_rows *rows;     /* the node's, in each shard */
    const uint32_t *features; /* one for each slot */
    size_t count;
    hbk_pair *histogram;
    hbk_pair *parent; /* if given, the node is taken from it, which leaves the sibling */
    hbk_pair
        *partials; /* room for a histogram for each thread but one, if there are several shards */
} hbk_summing;

HBK_MUST_USE hbk_status hbk_sum_histogram(const hbk_summing *summing, hbk_error *error);

#endif
