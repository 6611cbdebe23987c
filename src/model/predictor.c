#include "model/predictor.h"

#include <math.h>

static void add_tree(const hbk_trees *trees, const hbk_tree *tree, const double *features,
                     double *margins) {
    const hbk_node *root = trees->nodes + tree->root, *node = root;
    while (!(node->flags & HBK_NODE_LEAF))
        node = root + node->left + !hbk_goes_left(trees, node, features[node->feature]);
    if (trees->leaf_width == 1)
        margins[tree->output] += node->value;
    else
        for (size_t k = 0; k < trees->leaf_width; k++)
            margins[tree->output + k] += trees->leaf_values[node->values + k];
}

void hbk_predictor_margins(const hbk_predictor *predictor, const double *features,
                           double *margins) {
    memcpy(margins, predictor->base, predictor->outputs * sizeof *margins);
    for (size_t t = 0; t < predictor->trees.count; t++)
        add_tree(&predictor->trees, &predictor->trees.trees[t], features, margins);
    hbk_linear_add_row(&predictor->linear, features, margins);
}

static void softmax(double *values, size_t count) {
    double greatest = values[0], sum = 0;
    for (size_t k = 1; k < count; k++)
        greatest = HBK_MAX(greatest, values[k]);
    for (size_t k = 0; k < count; k++)
        sum += values[k] = exp(values[k] - greatest);
    for (size_t k = 0; k < count; k++)
        values[k] /= sum;
}

void hbk_link_apply(hbk_link link, size_t outputs, size_t rows, double *values) {
    if (link == HBK_LINK_SOFTMAX)
        for (size_t row = 0; row < rows; row++)
            softmax(values + row * outputs, outputs);
    else if (link != HBK_LINK_IDENTITY)
        for (size_t i = 0; i < rows * outputs; i++)
            values[i] = link == HBK_LINK_EXP ? exp(values[i]) : 1 / (1 + exp(-values[i]));
}
