/* From features to a margin, and from there to an answer. */
#ifndef HBK_MODEL_PREDICTOR_H
#define HBK_MODEL_PREDICTOR_H

#include "base/task.h"
#include "model/linear_part.h"
#include "model/trees.h"

/* margin = base + trees + linear. Either of the last two may be empty. A view. */
typedef struct hbk_predictor {
    size_t outputs;
    hbk_link link;
    const double *base; /* for each output */
    hbk_trees trees;
    hbk_linear_part linear;
} hbk_predictor;

/* Collects trees. Zeroed but for `arena` and `trees.leaf_width`, it is empty; `trees` is the result
 * so far, valid until the next call. */
typedef struct hbk_tree_builder {
    hbk_arena *arena;
    hbk_trees trees;
    size_t tree_capacity, node_capacity, cover_capacity, set_capacity, leaf_value_capacity;
} hbk_tree_builder;

/* Copies all of `more`, with its leaves multiplied by `scale`, and works out each tree's depth.
 * Fails if the leaf widths differ, a tree is no tree, or there would be too many nodes. */
HBK_MUST_USE hbk_status hbk_trees_append(hbk_tree_builder *builder, const hbk_trees *more,
                                         double scale, hbk_error *error);

/* Checks that `count` nodes form one tree that is not too deep, with every child after its parent,
 * and finds its depth. `scratch` has room for `count`. */
HBK_MUST_USE hbk_status hbk_tree_depth(const hbk_node *nodes, size_t count, uint16_t *scratch,
                                       uint32_t *depth, hbk_error *error);

/* The predictor whose margin is the sum of `shares[i]` times that of `parts[i]`. The parts read
 * the same features, and have the same outputs; the link is the first one's. */
HBK_MUST_USE hbk_status hbk_predictor_blend(const hbk_predictor *parts, const double *shares,
                                            size_t count, hbk_arena *arena, hbk_predictor *blend,
                                            hbk_error *error);

/* One row's margins by the plain definition, which the scoring engines are tested against. */
void hbk_predictor_margins(const hbk_predictor *predictor, const double *features, double *margins);

/* Turns `rows` by `outputs` margins into probabilities or values, in place. */
void hbk_link_apply(hbk_link link, size_t outputs, size_t rows, double *values);

#endif
