/* The one tree grower, for forests and boosting: depth first, on histograms of whole numbers. */
#ifndef HBK_LEARN_TREE_GROWER_H
#define HBK_LEARN_TREE_GROWER_H

#include "learn/tree/grown.h"
#include "learn/tree/sample.h"

/* How trees are grown. Zero turns any of the last group off. */
typedef struct hbk_growth {
    size_t max_depth;
    size_t tree_features;  /* drawn for each tree */
    size_t split_features; /* drawn from those for each split; more, if none of them splits */
    double min_leaf;       /* in rows of the sample's mean hessian */
    double most_step;      /* bounds the nodes' values */

    double l1, l2;
    double shrinkage;         /* rows' worth of pull toward the parent's value */
    double noise;             /* in standard errors of the root of a gain */
    double level_cost;        /* in the gain that chance gives one degree of freedom */
    double level_smoothing;   /* in rows */
    const int8_t *directions; /* for each feature: 1 rising, -1 falling or 0 */
    size_t classes;           /* of a multiclass forest */
    const float *targets;     /* a node whose rows all have the same one is a leaf */
} hbk_growth;

typedef struct hbk_grower hbk_grower;

/* One tree is grown on up to `threads` threads. Everything stays in the job's arena, which is the
 * grower's alone while it grows; `bins` and `growth` are borrowed. */
HBK_MUST_USE hbk_status hbk_grower_open(const hbk_job *job, const hbk_bins *bins,
                                        const hbk_growth *growth, size_t threads,
                                        hbk_grower **grower, hbk_error *error);

/* Draws a sample and grows a tree on it, whose nodes are kept in `arena`. */
HBK_MUST_USE hbk_status hbk_grow_tree(hbk_grower *grower, const hbk_sampling *sampling,
                                      hbk_arena *arena, hbk_grown_tree *tree, hbk_error *error);

/* The last tree's sample, and those of a shard's rows that are in one of its leaves. */
const hbk_sample *hbk_grower_sample(const hbk_grower *grower);
hbk_rows hbk_grower_rows(const hbk_grower *grower, size_t node, size_t shard);

/* Sends the shard's rows that the last tree was not grown on down it. */
void hbk_grower_route_left_out(const hbk_grower *grower, size_t shard, hbk_visit_leaf *visit,
                               void *shared);

#endif
