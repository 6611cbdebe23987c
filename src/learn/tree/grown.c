#include "learn/tree/grown.h"

#include <string.h>

static void route_from(const hbk_routing *routing, const hbk_grown_node *node, hbk_rows rows) {
    while (node->left && rows.count > 0) {
        const size_t going_left = HBK_CHOOSE(routing->isa, hbk_partition_rows)(
            rows, (hbk_cells){hbk_bins_column(routing->bins, node->split.feature), 1},
            &node->split.left_bins, routing->spare);
        node = &routing->tree->nodes[node->left];
        route_from(routing, node++, hbk_rows_part(rows, 0, going_left));
        rows = hbk_rows_part(rows, going_left, rows.count - going_left);
    }
    if (rows.count > 0)
        routing->visit(routing->shared, node, rows);
}

void hbk_route_rows(const hbk_routing *routing, hbk_rows rows) {
    route_from(routing, routing->tree->nodes, rows);
}

/* Sets the bits of the split's levels, if `words` is given; returns how many words they need. */
static uint32_t write_levels(const hbk_split *split, const hbk_binning *binning, uint32_t *words) {
    uint32_t needed = 0;
    for (uint32_t word = 0; word < HBK_COUNT(split->left_bins.words); word++)
        for (uint32_t bits = split->left_bins.words[word]; bits; bits &= bits - 1) {
            const uint32_t code = (uint32_t)binning->codes[word * 32 + __builtin_ctz(bits)];
            needed = HBK_MAX(needed, code / 32 + 1);
            if (words)
                words[code / 32] |= 1U << code % 32;
        }
    return needed;
}

static hbk_node save_split(const hbk_grown_node *node, const hbk_binning *binning,
                           hbk_saved_tree *saved) {
    hbk_node split = {.left = node->left, .feature = node->split.feature};
    if (binning->category) {
        split.flags = HBK_NODE_CATEGORY;
        split.set.start = (uint32_t)saved->set_words;
        split.set.words = write_levels(&node->split, binning, saved->sets + saved->set_words);
        saved->set_words += split.set.words;
    } else {
        split.threshold = binning->ends[node->split.last_left];
        if (hbk_bin_set_has(&node->split.left_bins, HBK_MISSING_BIN))
            split.flags = HBK_NODE_MISSING_LEFT;
    }
    return split;
}

hbk_status hbk_save_tree(const hbk_grown_tree *tree, const hbk_bins *bins, hbk_arena *arena,
                         hbk_saved_tree *saved, hbk_error *error) {
    size_t set_words = 0;
    for (const hbk_grown_node *node = tree->nodes; node < tree->nodes + tree->count; node++)
        if (node->left && bins->binnings[node->split.feature].category)
            set_words += write_levels(&node->split, &bins->binnings[node->split.feature], NULL);
    *saved = (hbk_saved_tree){.tree.node_count = (uint32_t)tree->count};
    HBK_TRY(HBK_NEW_UNSET(arena, saved->nodes, tree->count, error));
    HBK_TRY(HBK_NEW_UNSET(arena, saved->covers, tree->count, error));
    HBK_TRY(HBK_NEW(arena, saved->gains, tree->count, error));
    HBK_TRY(HBK_NEW(arena, saved->sets, set_words, error));
    for (size_t i = tree->count; i-- > 0;) {
        const hbk_grown_node *node = &tree->nodes[i];
        saved->tree.depth = HBK_MAX(saved->tree.depth, node->depth);
        if (node->left) {
            saved->nodes[i] = save_split(node, &bins->binnings[node->split.feature], saved);
            saved->covers[i] = saved->covers[node->left] + saved->covers[node->left + 1];
            saved->gains[i] = (float)(node->split.gain * node->gain_unit);
        } else {
            saved->nodes[i] = (hbk_node){.value = node->value, .flags = HBK_NODE_LEAF};
            saved->covers[i] = (float)HBK_MAX(node->cover, 1) / (float)HBK_COVER_OF_A_ROW;
        }
    }
    return HBK_OK;
}

/* The arrays of an hbk_trees while they can still be written. */
typedef struct joining {
    hbk_trees *joined;
    hbk_tree *trees;
    hbk_node *nodes;
    float *covers, *leaf_values;
    uint32_t *sets;
    double *gains;
} joining;

static size_t shared_values(size_t leaf_width) {
    return leaf_width > 1 ? leaf_width * leaf_width : 0;
}

static void append_tree(const joining *self, const hbk_saved_tree *saved) {
    hbk_trees *joined = self->joined;
    const size_t shared = shared_values(joined->leaf_width);
    for (size_t i = 0; i < saved->tree.node_count; i++) {
        hbk_node node = saved->nodes[i];
        if (node.flags & HBK_NODE_CATEGORY)
            node.set.start += (uint32_t)joined->set_words;
        if (node.flags & HBK_NODE_LEAF && shared && node.values >= shared)
            node.values += joined->leaf_value_count - shared;
        if (!(node.flags & HBK_NODE_LEAF))
            self->gains[node.feature] += saved->gains[i];
        self->nodes[joined->node_count + i] = node;
        self->covers[joined->node_count + i] = saved->covers[i];
    }
    memcpy(self->sets + joined->set_words, saved->sets, saved->set_words * sizeof *self->sets);
    if (saved->leaf_value_count)
        memcpy(self->leaf_values + joined->leaf_value_count, saved->leaf_values,
               saved->leaf_value_count * sizeof *self->leaf_values);
    self->trees[joined->count] = saved->tree;
    self->trees[joined->count++].root = (uint32_t)joined->node_count;
    joined->node_count += saved->tree.node_count;
    joined->set_words += saved->set_words;
    joined->leaf_value_count += saved->leaf_value_count;
}

static void make_shares(double *values, size_t count) {
    double total = 0;
    for (size_t i = 0; i < count; i++)
        total += values[i];
    for (size_t i = 0; total > 0 && i < count; i++)
        values[i] /= total;
}

hbk_status hbk_join_trees(const hbk_saved_tree *saved, size_t count, size_t leaf_width,
                          size_t features, hbk_arena *arena, hbk_trees *trees, double **importance,
                          hbk_error *error) {
    size_t nodes = 0, set_words = 0, values = shared_values(leaf_width);
    for (size_t i = 0; i < count; i++) {
        nodes += saved[i].tree.node_count;
        set_words += saved[i].set_words;
        values += saved[i].leaf_value_count;
    }
    if (nodes > UINT32_MAX || set_words > UINT32_MAX)
        return HBK_FAIL(error, HBK_BAD_USAGE,
                        "%zu nodes are too many for one model; raise min_leaf or grow fewer trees",
                        nodes);
    joining self = {.joined = trees};
    HBK_TRY(HBK_NEW(arena, self.trees, count, error));
    HBK_TRY(HBK_NEW_UNSET(arena, self.nodes, nodes, error));
    HBK_TRY(HBK_NEW_UNSET(arena, self.covers, nodes, error));
    HBK_TRY(HBK_NEW_UNSET(arena, self.sets, set_words, error));
    HBK_TRY(HBK_NEW(arena, self.leaf_values, values, error));
    HBK_TRY(HBK_NEW(arena, self.gains, features, error));
    *trees = (hbk_trees){.leaf_value_count = shared_values(leaf_width),
                         .leaf_width = leaf_width,
                         .trees = self.trees,
                         .nodes = self.nodes,
                         .covers = self.covers,
                         .sets = self.sets,
                         .leaf_values = self.leaf_values};
    for (size_t at = 0; at < trees->leaf_value_count; at += leaf_width + 1)
        self.leaf_values[at] = (float)(1 / (double)count);
    for (size_t i = 0; i < count; i++)
        append_tree(&self, &saved[i]);
    make_shares(self.gains, features);
    *importance = self.gains;
    return HBK_OK;
}
