/* Decision trees, trained or imported, as flat arrays that the model file holds as they are. */
#ifndef HBK_MODEL_TREES_H
#define HBK_MODEL_TREES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    HBK_MOST_DEPTH = 1000
};

typedef enum hbk_node_flags {
    HBK_NODE_LEAF = 1,
    HBK_NODE_CATEGORY = 2, /* left if the level is in the set; else left if value <= threshold */
    HBK_NODE_MISSING_LEFT = 4, /* where a missing value or an unseen level goes */
} hbk_node_flags;

typedef struct hbk_node {
    union {
        double threshold;
        struct {
            uint32_t start, words; /* in `sets`; levels past the last word are not in it */
        } set;
        double value;    /* of a leaf, where `leaf_width` is 1 */
        uint64_t values; /* of a wider leaf: where its values start in `leaf_values` */
    };
    uint32_t left; /* counted from the tree's root and after this node; the right child is next */
    uint32_t feature : 24;
    uint32_t flags : 8;
} hbk_node;

typedef struct hbk_tree {
    uint32_t root, node_count; /* in `nodes` and `covers` */
    uint32_t output;           /* the first output that its leaves add to */
    uint32_t depth;            /* splits on the longest path */
} hbk_tree;

/* The margin is the sum of the trees' leaves: a forest's leaves are already divided by its size. */
typedef struct hbk_trees {
    size_t count, node_count, set_words, leaf_value_count;
    size_t leaf_width; /* 1, or the number of classes in a multiclass forest */
    const hbk_tree *trees;
    const hbk_node *nodes;
    const float *covers; /* the training weight that reached each node */
    const uint32_t *sets;
    const float *leaf_values;
} hbk_trees;

/* The rule that every engine and explanation must agree with. A category's value is its code, and
 * NaN is missing for both kinds. */
static inline bool hbk_goes_left(const hbk_trees *trees, const hbk_node *node, double value) {
    if (value != value)
        return node->flags & HBK_NODE_MISSING_LEFT;
    if (!(node->flags & HBK_NODE_CATEGORY))
        return value <= node->threshold;
    const uint32_t code = (uint32_t)value;
    return code / 32 < node->set.words && trees->sets[node->set.start + code / 32] >> code % 32 & 1;
}

#endif
