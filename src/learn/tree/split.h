/* The best split of one feature, from its histogram. With G and H the sums of a side's gradients
 * and hessians, and G pulled toward 0 by l1, a split gains
 *
 *     G_left^2 / (H_left + l2) + G_right^2 / (H_right + l2) - G^2 / (H + l2)
 *
 * In a forest this is the fall in squared error, or in Gini impurity when summed over classes. */
#ifndef HBK_LEARN_TREE_SPLIT_H
#define HBK_LEARN_TREE_SPLIT_H

#include "learn/tree/rows.h"

enum {
    HBK_FEW_ROWS = 64
};

/* The classes that are present in a node of a multiclass forest. */
typedef struct hbk_node_classes {
    size_t count;
    uint32_t heaviest;
    uint16_t *places; /* of each class among those present */
    int32_t *weights; /* of each one present */
    int32_t *scratch; /* HBK_MOST_BINS for each class */
} hbk_node_classes;

/* Everything is on the scale of the pairs. */
typedef struct hbk_split_rules {
    hbk_pair total;
    hbk_rows rows;         /* the node's, where they are all in one shard */
    int32_t least_hessian; /* of each side; at least 1 */
    float l1, l2;
    float level_cost;                /* taken from the gain for each level past the second */
    float level_smoothing;           /* added to a level's hessian when levels are ordered */
    float noise;                     /* times `draws`, added to the root of the gain */
    const float *draws;              /* one for each bin */
    const int8_t *directions;        /* for each feature: 1 rising, -1 falling or 0; may be NULL */
    const hbk_node_classes *classes; /* NULL unless the forest is multiclass */
} hbk_split_rules;

typedef struct hbk_split {
    hbk_bin_set left_bins; /* of a category, never the missing one */
    hbk_pair left;
    uint32_t feature;
    uint32_t last_left; /* of a number, the last bin that goes left */
    float gain;
    float merit; /* the gain, or its root with noise; -INFINITY where there is no split */
} hbk_split;

/* Replaces `best` with the feature's best split, if that has more merit. `slot` is its
 * histogram; with under HBK_FEW_ROWS rows and no noise, NULL finds the same split sooner. */
HBK_DECLARE_KERNEL(void, hbk_find_split,
                   (const hbk_bins *bins, const hbk_split_rules *rules, const hbk_pair *slot,
                    uint32_t feature, hbk_split *best));

/* A gradient pulled toward 0. */
static inline double hbk_after_l1(double gradient, double l1) {
    return gradient > l1 ? gradient - l1 : gradient < -l1 ? gradient + l1 : 0;
}

#endif
