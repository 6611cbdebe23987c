/* A tree as the grower leaves it, in terms of bins, and its way into a model. */
#ifndef HBK_LEARN_TREE_GROWN_H
#define HBK_LEARN_TREE_GROWN_H

#include "learn/tree/split.h"
#include "model/trees.h"

enum {
    HBK_COVER_OF_A_ROW = 1 << 30
};

typedef struct hbk_grown_node {
    hbk_split split;
    uint32_t left; /* the right child is next; 0 in a leaf */
    uint32_t depth;
    hbk_pair sum;
    double gain_unit; /* what one unit of its split's gain is worth */
    double value;     /* the grower's Newton step, which the learner makes into the leaf's value */
    float low, high;  /* what monotone constraints allow it */
    uint64_t cover;   /* set by the learner, in leaves: HBK_COVER_OF_A_ROW for each row */
} hbk_grown_node;

/* Children come after their parents. Zeroed, it is ready to be grown into, again and again. */
typedef struct hbk_grown_tree {
    hbk_grown_node *nodes;
    size_t count, capacity;

} hbk_grown_tree;

typedef void hbk_visit_leaf(void *shared, const hbk_grown_node *leaf, hbk_rows rows);

/* Sends rows without pairs down a tree, and shows each leaf those that reach it. */
typedef struct hbk_routing {
    hbk_isa isa;
    const hbk_grown_tree *tree;
    const hbk_bins *bins;
    hbk_rows spare;
    hbk_visit_leaf *visit;
    void *shared;
} hbk_routing;

void hbk_route_rows(const hbk_routing *routing, hbk_rows rows);

/* One finished tree, with offsets counted from its own start. */
typedef struct hbk_saved_tree {
    hbk_tree tree;
    hbk_node *nodes;
    float *covers, *gains;
    uint32_t *sets;
    size_t set_words;

    /* In a multiclass forest. Leaves of one class point into the first classes x classes values,
     * which all trees share, and the others past those into these. */
    float *leaf_values;
    size_t leaf_value_count;
} hbk_saved_tree;

/* Turns bins back into thresholds and levels. */
HBK_MUST_USE hbk_status hbk_save_tree(const hbk_grown_tree *tree, const hbk_bins *bins,
                                      hbk_arena *arena, hbk_saved_tree *saved, hbk_error *error);

/* Joins trees into a model's, in `arena`, and sets each feature's share of the gain. With a
 * `leaf_width` above 1, the leaf values start with a row for each class alone. */
HBK_MUST_USE hbk_status hbk_join_trees(const hbk_saved_tree *saved, size_t count, size_t leaf_width,
                                       size_t features, hbk_arena *arena, hbk_trees *trees,
                                       double **importance, hbk_error *error);

#endif
