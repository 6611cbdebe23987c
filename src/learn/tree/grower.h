/* The one tree grower, for forests and boosting: depth first, on histograms of whole numbers. */
#ifndef HBK_LEARN_TREE_GROWER_H
#define HBK_LEARN_TREE_GROWER_H

#include "learn/tree/grown.h"
#include "learn/tree/search.h"

typedef struct hbk_grower hbk_grower;

/* One tree is grown on up to `threads` threads; a forest's, on 1. Everything stays in the job's
 * arena, which is the grower's alone while it grows; `bins` and `growth` are borrowed. */
HBK_MUST_USE hbk_status hbk_grower_open(const hbk_job *job, const hbk_bins *bins,
                                        const hbk_growth *growth, size_t threads,
                                        hbk_grower **grower, hbk_error *error);

/* Draws a sample and grows a tree on it, whose nodes are kept in `arena`. */
HBK_MUST_USE hbk_status hbk_grow_tree(hbk_grower *grower, const hbk_sampling *sampling,
                                      hbk_arena *arena, hbk_grown_tree *tree, hbk_error *error);

/* The last tree's sample, and those of a shard's rows that are in one of its leaves. Only
 * a forest's carry their pairs. */
const hbk_sample *hbk_grower_sample(const hbk_grower *grower);
hbk_rows hbk_grower_rows(const hbk_grower *grower, size_t node, size_t shard);

/* Sends the shard's rows that the last tree was not grown on down it. */
void hbk_grower_route_left_out(const hbk_grower *grower, size_t shard, hbk_visit_leaf *visit,
                               void *shared);

#endif
