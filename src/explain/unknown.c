#include "explain/unknown.h"

#include <math.h>

typedef struct descent {
    const hbk_trees *trees;
    const hbk_feature *features;
    const hbk_node *nodes;
    const float *covers;
    const double *values; /* NULL if every input is unknown */
    size_t unknown;
    double *sums; /* from the tree's first output */
} descent;

static descent descent_of(const hbk_model *model, size_t tree, const double *values) {
    const hbk_trees *trees = &model->predictor.trees;
    return (descent){.trees = trees,
                     .features = model->featurizer.features,
                     .nodes = trees->nodes + trees->trees[tree].root,
                     .covers = trees->covers + trees->trees[tree].root,
                     .values = values};
}

static const hbk_node *follow(const descent *down, const hbk_node *node) {
    return down->nodes + node->left +
           !hbk_goes_left(down->trees, node, down->values[node->feature]);
}

/* Adds `weight` times the expected leaf below `node`. */
static void descend(const descent *down, const hbk_node *node, double weight) {
    while (!(node->flags & HBK_NODE_LEAF)) {
        if (down->values && down->features[node->feature].input != down->unknown) {
            node = follow(down, node);
            continue;
        }
        descend(down, down->nodes + node->left,
                weight * hbk_child_share(down->covers + node->left, 0));
        weight *= hbk_child_share(down->covers + node->left, 1);
        node = down->nodes + node->left + 1;
    }
    if (down->trees->leaf_width == 1)
        *down->sums += weight * node->value;
    else
        for (size_t k = 0; k < down->trees->leaf_width; k++)
            down->sums[k] += weight * down->trees->leaf_values[node->values + k];
}

void hbk_base_margins(const hbk_model *model, double *margins) {
    const hbk_predictor *predictor = &model->predictor;
    memcpy(margins, predictor->base, predictor->outputs * sizeof *margins);
    for (size_t tree = 0; tree < predictor->trees.count; tree++) {
        descent down = descent_of(model, tree, NULL);
        down.sums = margins + predictor->trees.trees[tree].output;
        descend(&down, down.nodes, 1);
    }
    hbk_linear_add_means(&predictor->linear, margins);
}

hbk_status hbk_unknown_room_new(const hbk_model *model, hbk_arena *arena, hbk_unknown_room *room,
                                hbk_error *error) {
    const size_t inputs = model->featurizer.input_count, features = model->featurizer.feature_count;
    const size_t outputs = model->predictor.outputs;
    HBK_TRY(HBK_NEW(arena, room->features, features, error));
    HBK_TRY(HBK_NEW(arena, room->saved, features, error));
    HBK_TRY(HBK_NEW(arena, room->changes, inputs * outputs, error));
    HBK_TRY(HBK_NEW(arena, room->credits, features * outputs, error));
    HBK_TRY(HBK_NEW(arena, room->sums, 2 * outputs, error));
    return HBK_NEW(arena, room->on_path, inputs, error);
}

/* Only an input on the row's own path can change anything, and only from its first split down. */
static void add_tree_changes(const hbk_model *model, size_t tree, const hbk_unknown_room *room) {
    descent down = descent_of(model, tree, room->features);
    const hbk_node *firsts[HBK_MOST_DEPTH], *node = down.nodes;
    size_t count = 0;
    for (; !(node->flags & HBK_NODE_LEAF); node = follow(&down, node)) {
        bool *seen = &room->on_path[down.features[node->feature].input];
        if (!*seen)
            firsts[count++] = node;
        *seen = true;
    }
    for (size_t i = 0; i < count; i++) {
        down.unknown = down.features[firsts[i]->feature].input;
        down.sums = room->changes + down.unknown * model->predictor.outputs +
                    down.trees->trees[tree].output;
        descend(&down, firsts[i], 1);
        descend(&down, node, -1);
        room->on_path[down.unknown] = false;
    }
}

/* The terms from the first product on. */
static void add_products(const hbk_linear_part *linear, const hbk_linear_part *simple,
                         const hbk_unknown_room *room, double sign, double *changes) {
    double *whole = room->sums, *without = room->sums + linear->outputs;
    memset(room->sums, 0, 2 * linear->outputs * sizeof *room->sums);
    hbk_linear_add_row(linear, room->features, whole);
    hbk_linear_add_row(simple, room->features, without);
    for (size_t k = 0; k < linear->outputs; k++)
        changes[k] += sign * (whole[k] - without[k]);
}

/* A term of one feature goes to its mean. A product goes to 0, as it does if a factor is missing,
 * since that is each factor's mean. */
static void add_linear_changes(const hbk_model *model, const hbk_unknown_room *room) {
    const hbk_featurizer *featurizer = &model->featurizer;
    const hbk_linear_part *linear = &model->predictor.linear;
    const size_t outputs = linear->outputs;
    const hbk_linear_part simple = hbk_without_products(linear);
    memset(room->credits, 0, featurizer->feature_count * outputs * sizeof *room->credits);
    hbk_linear_credit(&simple, room->features, room->credits);
    for (size_t i = 0; i < featurizer->feature_count; i++)
        for (size_t k = 0; k < outputs; k++)
            room->changes[featurizer->features[i].input * outputs + k] -=
                room->credits[i * outputs + k];

    for (size_t i = 0; simple.term_count < linear->term_count && i < featurizer->input_count; i++) {
        double *own = room->features + featurizer->inputs[i].first_feature;
        const size_t count = featurizer->inputs[i].feature_count;
        add_products(linear, &simple, room, -1, room->changes + i * outputs);
        memcpy(room->saved, own, count * sizeof *own);
        for (size_t feature = 0; feature < count; feature++)
            own[feature] = NAN;
        add_products(linear, &simple, room, 1, room->changes + i * outputs);
        memcpy(own, room->saved, count * sizeof *own);
    }
}

void hbk_unknown_changes(const hbk_model *model, const hbk_unknown_room *room) {
    memset(room->changes, 0,
           model->featurizer.input_count * model->predictor.outputs * sizeof *room->changes);
    for (size_t tree = 0; tree < model->predictor.trees.count; tree++)
        add_tree_changes(model, tree, room);
    if (model->predictor.linear.term_count)
        add_linear_changes(model, room);
}
