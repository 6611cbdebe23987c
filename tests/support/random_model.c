#include "support/random_model.h"

#include "base/random.h"
#include "support/check.h"

#include <stdio.h>

typedef struct grower {
    model_shape shape;
    hbk_random random;
    hbk_arena arena;
    hbk_trees trees;
    hbk_node *nodes;
    float *covers, *leaf_values;
    uint32_t *sets;
    size_t node_room, cover_room, leaf_value_room, set_room;
} grower;

/* Tenths are not float32 numbers, so rounding either side of a comparison shows. */
static double some_threshold(model_shape shape, hbk_random *random) {
    return ((double)hbk_random_below(random, shape.thresholds) - 3) / 10;
}

static hbk_node leaf(grower *grow) {
    hbk_error error;
    hbk_node node = {.flags = HBK_NODE_LEAF, .value = hbk_random_normal(&grow->random)};
    if (!grow->shape.wide_leaves)
        return node;
    node.values = grow->trees.leaf_value_count;
    grow->trees.leaf_value_count += grow->shape.classes;
    assert_ok(HBK_RESERVE(&grow->arena, grow->leaf_values, grow->leaf_value_room,
                          grow->trees.leaf_value_count, &error));
    for (size_t k = 0; k < grow->shape.classes; k++)
        grow->leaf_values[node.values + k] = (float)fmax(0, hbk_random_normal(&grow->random));
    return node;
}

static hbk_node split(grower *grow) {
    hbk_error error;
    const model_shape shape = grow->shape;
    hbk_random *random = &grow->random;
    hbk_node node = {.feature = hbk_random_below(random, shape.numbers + shape.categories),
                     .flags = hbk_random_below(random, 2) * HBK_NODE_MISSING_LEFT};
    if (node.feature < shape.numbers) {
        const uint64_t odd = hbk_random_below(random, 200);
        node.threshold = odd == 0 ? INFINITY : odd == 1 ? -INFINITY : some_threshold(shape, random);
        return node;
    }
    node.flags |= HBK_NODE_CATEGORY;
    node.set.start = (uint32_t)grow->trees.set_words;
    node.set.words = 1 + (uint32_t)hbk_random_below(random, HBK_MAX(shape.levels / 32, 1));
    grow->trees.set_words += node.set.words;
    assert_ok(HBK_RESERVE(&grow->arena, grow->sets, grow->set_room, grow->trees.set_words, &error));
    for (size_t word = 0; word < node.set.words; word++)
        grow->sets[node.set.start + word] = (uint32_t)hbk_random_bits(random);
    return node;
}

static size_t add_nodes(grower *grow, size_t count) {
    hbk_error error;
    const size_t total = grow->trees.node_count += count;
    assert_ok(HBK_RESERVE(&grow->arena, grow->nodes, grow->node_room, total, &error));
    assert_ok(HBK_RESERVE(&grow->arena, grow->covers, grow->cover_room, total, &error));
    return total - count;
}

/* Returns the depth of the subtree. */
static uint32_t grow_node(grower *grow, size_t root, size_t at, size_t most_depth) {
    hbk_random *random = &grow->random;
    const double chance = grow->shape.leaf_chance;
    grow->covers[at] = (float)hbk_random_below(random, 50);
    if (most_depth == 0 || (chance < 1 && hbk_random_uniform(random) < chance)) {
        grow->nodes[at] = leaf(grow);
        return 0;
    }
    const size_t left = add_nodes(grow, 2), stunted = hbk_random_below(random, 2);
    grow->nodes[at] = split(grow);
    grow->nodes[at].left = (uint32_t)(left - root);
    uint32_t depth = 0;
    for (size_t side = 0; side < 2; side++) {
        const bool stops = chance == 1 && side == stunted;
        const uint32_t below = grow_node(grow, root, left + side, stops ? 0 : most_depth - 1);
        depth = HBK_MAX(depth, below);
    }
    return depth + 1;
}

static void grow_trees(grower *grow, size_t outputs) {
    hbk_error error;
    hbk_tree *trees;
    assert_ok(HBK_NEW(&grow->arena, trees, grow->shape.trees, &error));
    for (size_t i = 0; i < grow->shape.trees; i++) {
        const size_t root = add_nodes(grow, 1);
        trees[i].root = (uint32_t)root;
        trees[i].depth = grow_node(grow, root, root, grow->shape.depth);
        trees[i].node_count = (uint32_t)(grow->trees.node_count - root);
        trees[i].output = grow->shape.wide_leaves ? 0 : (uint32_t)(i % outputs);
    }
    grow->trees.count = grow->shape.trees;
    grow->trees.leaf_width = grow->shape.wide_leaves ? outputs : 1;
    grow->trees.trees = trees;
    grow->trees.nodes = grow->nodes;
    grow->trees.covers = grow->covers;
    grow->trees.sets = grow->sets;
    grow->trees.leaf_values = grow->leaf_values;
}

static const char **numbered(const char *prefix, size_t count, hbk_arena *arena) {
    hbk_error error;
    const char **names;
    assert_ok(HBK_NEW(arena, names, count, &error));
    for (size_t i = 0; i < count; i++)
        assert_non_null(names[i] = hbk_arena_format(arena, "%s%zu", prefix, i));
    return names;
}

static hbk_featurizer featurizer_of(model_shape shape, hbk_arena *arena) {
    hbk_error error;
    const size_t count = shape.numbers + shape.categories;
    const char **names = numbered("x", count, arena), **levels = numbered("", shape.levels, arena);
    hbk_plain_column *columns;
    assert_ok(HBK_NEW(arena, columns, count, &error));
    for (size_t i = 0; i < count; i++)
        columns[i] = i < shape.numbers
                         ? (hbk_plain_column){names[i], HBK_FEATURE_NUMBER}
                         : (hbk_plain_column){names[i], HBK_FEATURE_CATEGORY, shape.levels, levels};
    hbk_featurizer featurizer;
    assert_ok(hbk_featurizer_plain(columns, count, arena, &featurizer, &error));
    return featurizer;
}

hbk_model *random_model(model_shape shape) {
    hbk_error error;
    grower grow = {.shape = shape, .random = hbk_random_stream(shape.seed, "trees", 0)};
    const size_t outputs = shape.classes ? shape.classes : 1;
    grow_trees(&grow, outputs);
    double *base;
    assert_ok(HBK_NEW(&grow.arena, base, outputs, &error));
    for (size_t k = 0; k < outputs; k++)
        base[k] = hbk_random_normal(&grow.random);
    const hbk_model draft = {
        .task = shape.classes ? HBK_MULTICLASS : HBK_BINARY,
        .class_count = HBK_MAX(outputs, 2),
        .classes = numbered("class", HBK_MAX(outputs, 2), &grow.arena),
        .featurizer = featurizer_of(shape, &grow.arena),
        .predictor = {outputs, shape.classes ? HBK_LINK_SOFTMAX : HBK_LINK_LOGISTIC, base,
                      grow.trees},
        .learner = "random",
    };
    hbk_model *model;
    assert_ok(hbk_model_copy(&draft, &model, &error));
    hbk_arena_free(&grow.arena);
    return model;
}

static double some_value(model_shape shape, hbk_random *random) {
    const double threshold = some_threshold(shape, random);
    const double values[] = {threshold,
                             nextafter(threshold, -1e9),
                             nextafter(threshold, 1e9),
                             threshold + 0.05,
                             -threshold,
                             NAN};
    return values[hbk_random_below(random, HBK_COUNT(values))];
}

hbk_table random_rows(model_shape shape, size_t rows, bool floats, hbk_arena *arena) {
    hbk_error error;
    hbk_random random = hbk_random_stream(shape.seed, "rows", 0);
    hbk_table table = {.rows = rows, .column_count = shape.numbers + shape.categories};
    float *matrix;
    assert_ok(HBK_NEW(arena, table.columns, table.column_count, &error));
    assert_ok(HBK_NEW(arena, matrix, rows * shape.numbers, &error));
    for (size_t i = 0; i < shape.numbers; i++) {
        double *numbers;
        assert_ok(HBK_NEW(arena, numbers, rows, &error));
        for (size_t row = 0; row < rows; row++)
            matrix[row * shape.numbers + i] = (float)(numbers[row] = some_value(shape, &random));
        table.columns[i] = floats ? (hbk_column){.floats = matrix + i, .stride = shape.numbers}
                                  : (hbk_column){.numbers = numbers};
    }
    for (size_t i = shape.numbers; i < table.column_count; i++) {
        table.columns[i].type = HBK_CATEGORY;
        assert_ok(HBK_NEW(arena, table.columns[i].codes, rows, &error));
        for (size_t row = 0; row < rows; row++)
            table.columns[i].codes[row] = (int32_t)hbk_random_below(&random, shape.levels + 2) - 2;
    }
    return table;
}
