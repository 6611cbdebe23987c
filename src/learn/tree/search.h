/* The search for a node's split: which features are tried, and by what rules. */
#ifndef HBK_LEARN_TREE_SEARCH_H
#define HBK_LEARN_TREE_SEARCH_H

#include "learn/tree/sample.h"
#include "learn/tree/split.h"

/* How trees are grown. Zero turns any of the last group off. */
typedef struct hbk_growth {
    size_t max_depth;
    double tree_share;     /* of the features that vary, drawn for each tree */
    double split_share;    /* of those, drawn for each split; more, if none of them splits */
    size_t split_features; /* their number, in place of the share, if it is not 0 */
    double min_leaf;       /* in rows of the sample's mean hessian */
    double most_step;      /* bounds the nodes' values */

    double l1, l2;
    double shrinkage;         /* rows' worth of pull toward the parent's value */
    double noise;             /* in standard errors of the root of a gain */
    double level_cost;        /* in the gain that chance gives one degree of freedom */
    double level_smoothing;   /* in rows */
    const int8_t *directions; /* for each feature: 1 rising, -1 falling or 0 */
    size_t classes;           /* of a multiclass forest */

    /* Of a forest, for each row of the table. A node whose rows all have the same is a leaf. */
    const double *targets;
    double target_unit; /* of a regression forest: what its gradients were divided by */
} hbk_growth;

typedef struct hbk_search {
    hbk_isa isa;
    const hbk_bins *bins;
    const hbk_growth *growth;
    uint32_t *varying; /* the features that can split at all */
    size_t varying_count, split_features;
    float *noise_draws;

    /* Of the tree in hand. */
    hbk_random random;
    uint32_t *features; /* in rising order, one for each slot of a whole histogram */
    size_t feature_count;
    double row_hessian, gain_unit;

    /* Of the node in hand. */
    hbk_split_rules rules;
    hbk_node_classes classes;
    bool cost_known;
    uint32_t *slots; /* shuffled as they are drawn */
    uint32_t *drawn; /* the features of the latest draw */
    size_t drawn_before, drawn_count;
} hbk_search;

HBK_MUST_USE hbk_status hbk_search_open(const hbk_job *job, const hbk_bins *bins,
                                        const hbk_growth *growth, hbk_search *search,
                                        hbk_error *error);

/* Draws the tree's features, and puts the rules on the sample's scale. */
void hbk_search_start_tree(hbk_search *search, const hbk_sample *sample, hbk_random random);

/* `rows` are read only in a forest, and when no histogram is given. */
void hbk_search_start_node(hbk_search *search, hbk_pair sum, hbk_rows rows);

/* Draws features that the node has not tried. False if there are none. */
bool hbk_search_draw(hbk_search *search);

/* Betters `best` with the features drawn. `histogram` has a slot for each of the tree's features
 * if it is `whole`, and else for each one drawn; it may be NULL as for `hbk_find_split`. */
void hbk_search_drawn(hbk_search *search, const hbk_pair *histogram, bool whole, hbk_split *best);

#endif
