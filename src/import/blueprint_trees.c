#include "import/blueprint_trees.h"

#include "feature/featurizer.h"
#include "import/formats.h"

#include <float.h>
#include <math.h>

enum {
    MOST_SET_WORDS = 1 << 26
};

/* One tree on its way, breadth first, which puts each pair of children side by side. */
typedef struct conversion {
    const hbk_blueprint *blueprint;
    const hbk_blueprint_tree *from;
    hbk_feature_use *uses;
    size_t words_before; /* of sets, in earlier trees */

    hbk_arena arena;
    hbk_node *nodes;
    float *covers, *leaf_values;
    uint32_t *sets;
    uint32_t *sources; /* each node's index in `from` */
    bool *reached;     /* by index in `from` */
    size_t node_count, leaf_value_count, set_words, set_capacity;
    hbk_error *error;
} conversion;

/* The greatest double that rounds to a float32 of at most `limit`. */
static double last_rounding_to(float limit) {
    const double halfway = ((double)limit + (double)nextafterf(limit, INFINITY)) / 2;
    return (float)halfway == limit ? halfway : nextafter(halfway, -INFINITY);
}

/* Moves a threshold so that `value <= threshold` on doubles decides as the source does. */
static double moved_threshold(hbk_comparison comparison, double threshold) {
    if (comparison != HBK_DOUBLE_AT_MOST) {
        const float rounded = (float)threshold;
        const bool excluded = comparison == HBK_FLOAT_BELOW || rounded > threshold;
        threshold = last_rounding_to(excluded ? nextafterf(rounded, -INFINITY) : rounded);
    }
    return fmax(-DBL_MAX, fmin(threshold, DBL_MAX));
}

static hbk_status faulty(const conversion *tree, size_t source, const char *cause) {
    return HBK_FAIL(tree->error, HBK_BAD_DATA, "node %zu %s", source, cause);
}

static hbk_status start_set(conversion *tree, size_t code_count, hbk_node *node) {
    const size_t words = HBK_MAX((code_count + 31) / 32, 1), end = tree->set_words + words;
    if (tree->words_before + end > MOST_SET_WORDS)
        return HBK_FAIL(tree->error, HBK_BAD_DATA, "the sets of categories take over 256 MB");
    HBK_TRY(HBK_RESERVE(&tree->arena, tree->sets, tree->set_capacity, end, tree->error));
    memset(tree->sets + tree->set_words, 0, words * sizeof *tree->sets);
    node->flags |= HBK_NODE_CATEGORY;
    node->set.start = (uint32_t)tree->set_words;
    node->set.words = (uint32_t)words;
    tree->set_words = end;
    return HBK_OK;
}

static void add_to_set(const conversion *tree, const hbk_node *node, size_t code) {
    tree->sets[node->set.start + code / 32] |= 1U << code % 32;
}

static hbk_status convert_set(conversion *tree, size_t source, hbk_node *node) {
    const hbk_blueprint_tree *from = tree->from;
    const size_t start = (size_t)from->set_start[source], size = (size_t)from->set_size[source];
    if (start > from->code_count || size > from->code_count - start)
        return faulty(tree, source, "has a set that lies outside the codes");
    const hbk_blueprint_feature *feature = &tree->blueprint->features[node->feature];
    size_t code_count = 1;
    for (size_t i = start; i < start + size; i++) {
        if (from->codes[i] < 0 || from->codes[i] >= HBK_MOST_LEVELS - 1)
            return faulty(tree, source, "has a category's code that is not from 0 to 16777214");
        code_count = HBK_MAX(code_count, (size_t)from->codes[i] + 1);
    }
    if (feature->levels)
        code_count = HBK_MIN(code_count, feature->level_count);
    hbk_feature_use *use = &tree->uses[node->feature];
    use->code_count = HBK_MAX(use->code_count, code_count);
    HBK_TRY(start_set(tree, code_count, node));
    for (size_t i = start; i < start + size; i++)
        if ((size_t)from->codes[i] < code_count)
            add_to_set(tree, node, (size_t)from->codes[i]);
    return HBK_OK;
}

static hbk_status convert_threshold(conversion *tree, size_t source, hbk_node *node) {
    if (isnan(tree->from->threshold[source]))
        return faulty(tree, source, "has a threshold that is not a number");
    const double threshold =
        moved_threshold(tree->blueprint->comparison, tree->from->threshold[source]);
    const hbk_blueprint_feature *feature = &tree->blueprint->features[node->feature];
    if (!feature->levels) {
        tree->uses[node->feature].as_number = true;
        node->threshold = threshold;
        return HBK_OK;
    }
    /* Ordered levels, which the source compared by their codes. */
    HBK_TRY(start_set(tree, feature->level_count, node));
    for (size_t code = 0; code < feature->level_count; code++)
        if (code == 0 && feature->zero_is_missing ? node->flags & HBK_NODE_MISSING_LEFT
                                                  : (double)code <= threshold)
            add_to_set(tree, node, code);
    return HBK_OK;
}

static hbk_status convert_leaf(conversion *tree, size_t source, hbk_node *node) {
    const size_t width = tree->blueprint->leaf_width;
    const double *values = tree->from->values + source * width;
    node->flags = HBK_NODE_LEAF;
    for (size_t i = 0; i < width; i++)
        if (!isfinite(values[i]))
            return faulty(tree, source, "has a value that is not finite");
    if (width == 1) {
        node->value = values[0];
        return HBK_OK;
    }
    node->values = tree->leaf_value_count;
    for (size_t i = 0; i < width; i++)
        tree->leaf_values[tree->leaf_value_count++] = (float)values[i];
    return HBK_OK;
}

static hbk_status reach(conversion *tree, size_t parent, int32_t child) {
    if (child < 0 || (size_t)child >= tree->from->node_count)
        return faulty(tree, parent, "has a child that does not exist");
    if (tree->reached[child])
        return faulty(tree, parent, "has a child that is reached in two ways");
    tree->reached[child] = true;
    tree->sources[tree->node_count++] = (uint32_t)child;
    return HBK_OK;
}

static hbk_status convert_node(conversion *tree, size_t index) {
    const hbk_blueprint_tree *from = tree->from;
    const size_t source = tree->sources[index];
    hbk_node *node = &tree->nodes[index];
    tree->covers[index] = (float)from->cover[source];
    if (!isfinite(tree->covers[index]) || tree->covers[index] < 0)
        return faulty(tree, source, "has a training weight that is negative or not finite");
    if (from->left[source] < 0)
        return convert_leaf(tree, source, node);
    if ((size_t)from->feature[source] >= tree->blueprint->feature_count)
        return faulty(tree, source, "splits on a feature that does not exist");
    node->feature = (uint32_t)from->feature[source];
    node->flags = from->missing_left[source] ? HBK_NODE_MISSING_LEFT : 0;
    node->left = (uint32_t)tree->node_count;
    HBK_TRY(reach(tree, source, from->left[source]));
    HBK_TRY(reach(tree, source, from->right[source]));
    return from->set_size && from->set_size[source] >= 0 ? convert_set(tree, source, node)
                                                         : convert_threshold(tree, source, node);
}

static hbk_status append_tree(conversion *tree, size_t outputs, hbk_tree_builder *builder) {
    const size_t count = tree->from->node_count, width = tree->blueprint->leaf_width;
    hbk_error *error = tree->error;
    if (count == 0 || count > INT32_MAX)
        return HBK_FAIL(error, HBK_BAD_DATA, "it has %zu nodes", count);
    if (tree->from->output > outputs - width || !isfinite(tree->from->scale))
        return HBK_FAIL(error, HBK_BAD_DATA, "its output or its scale is out of range");
    HBK_TRY(HBK_NEW(&tree->arena, tree->nodes, count, error));
    HBK_TRY(HBK_NEW(&tree->arena, tree->covers, count, error));
    HBK_TRY(HBK_NEW(&tree->arena, tree->sources, count, error));
    HBK_TRY(HBK_NEW(&tree->arena, tree->reached, count, error));
    HBK_TRY(HBK_NEW(&tree->arena, tree->leaf_values, width > 1 ? count * width : 0, error));
    HBK_TRY(reach(tree, 0, 0));
    for (size_t index = 0; index < tree->node_count; index++)
        HBK_TRY(convert_node(tree, index));
    const hbk_tree entry = {.node_count = (uint32_t)tree->node_count,
                            .output = (uint32_t)tree->from->output};
    const hbk_trees one = {.count = 1,
                           .node_count = tree->node_count,
                           .set_words = tree->set_words,
                           .leaf_value_count = tree->leaf_value_count,
                           .leaf_width = width,
                           .trees = &entry,
                           .nodes = tree->nodes,
                           .covers = tree->covers,
                           .sets = tree->sets,
                           .leaf_values = tree->leaf_values};
    return hbk_trees_append(builder, &one, tree->from->scale, error);
}

hbk_status hbk_blueprint_trees(const hbk_blueprint *blueprint, hbk_arena *arena,
                               hbk_predictor *predictor, hbk_feature_use *uses, hbk_error *error) {
    if (blueprint->leaf_width != 1 && blueprint->leaf_width != predictor->outputs)
        return HBK_FAIL(error, HBK_BAD_DATA, "a leaf has %zu values, and a row has %zu margins",
                        blueprint->leaf_width, predictor->outputs);
    hbk_tree_builder builder = {.arena = arena, .trees.leaf_width = blueprint->leaf_width};
    for (size_t i = 0; i < blueprint->tree_count; i++) {
        conversion tree = {blueprint, &blueprint->trees[i], uses, builder.trees.set_words,
                           .error = error};
        const hbk_status status = append_tree(&tree, predictor->outputs, &builder);
        hbk_arena_free(&tree.arena);
        HBK_TRY(hbk_error_in_tree(error, status, i));
    }
    predictor->trees = builder.trees;
    return HBK_OK;
}
