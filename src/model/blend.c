/* Putting trees and whole predictors together. */
#include "model/predictor.h"

enum {
    LISTED_NODES = 256
};

/* Lists the splits among some nodes from `start`. Nothing predicts which nodes are leaves, so a
 * branch on that would take much of the time that a large forest needs to load. */
static size_t list_splits(const hbk_node *nodes, size_t start, size_t count, size_t *splits) {
    size_t found = 0;
    for (size_t i = start; i < HBK_MIN(start + LISTED_NODES, count); i++) {
        splits[found] = i;
        found += !(nodes[i].flags & HBK_NODE_LEAF);
    }
    return found;
}

hbk_status hbk_tree_depth(const hbk_node *nodes, size_t count, uint16_t *scratch, uint32_t *depth,
                          hbk_error *error) {
    /* Each node's level, with the root at 1, so that 0 is a node that nothing has reached. */
    uint16_t *levels = memset(scratch, 0, count * sizeof *scratch);
    if (count == 0)
        return HBK_FAIL(error, HBK_BAD_DATA, "a tree has no nodes");
    uint16_t deepest = levels[0] = 1;
    size_t splits[LISTED_NODES] = {0};
    for (size_t start = 0; start < count; start += LISTED_NODES) {
        const size_t found = list_splits(nodes, start, count, splits);
        for (size_t k = 0; k < found && levels[splits[k]]; k++) {
            const size_t i = splits[k], left = nodes[i].left;
            if (left <= i || left + 1 >= count || levels[left] || levels[left + 1])
                return HBK_FAIL(error, HBK_BAD_DATA, "node %zu of a tree has impossible children",
                                i);
            if (levels[i] > HBK_MOST_DEPTH)
                return HBK_FAIL(error, HBK_BAD_DATA, "a tree is more than %d splits deep",
                                HBK_MOST_DEPTH);
            levels[left] = levels[left + 1] = levels[i] + 1;
            deepest = HBK_MAX(deepest, levels[left]);
        }
        for (size_t i = start; i < HBK_MIN(start + LISTED_NODES, count); i++)
            if (!levels[i])
                return HBK_FAIL(error, HBK_BAD_DATA, "node %zu of a tree has no parent", i);
    }
    *depth = deepest - 1U;
    return HBK_OK;
}

static hbk_status make_room(hbk_tree_builder *builder, const hbk_trees *more, size_t more_nodes,
                            hbk_error *error) {
    hbk_trees *all = &builder->trees;
    hbk_arena *arena = builder->arena;
    const size_t nodes = all->node_count + more_nodes, words = all->set_words + more->set_words;
    if (nodes > UINT32_MAX || words > UINT32_MAX)
        return HBK_FAIL(error, HBK_BAD_DATA, "the trees have more than 4 billion nodes");
    HBK_TRY(
        HBK_RESERVE(arena, all->trees, builder->tree_capacity, all->count + more->count, error));
    HBK_TRY(HBK_RESERVE(arena, all->nodes, builder->node_capacity, nodes, error));
    HBK_TRY(HBK_RESERVE(arena, all->covers, builder->cover_capacity, nodes, error));
    HBK_TRY(HBK_RESERVE(arena, all->sets, builder->set_capacity, words, error));
    return HBK_RESERVE(arena, all->leaf_values, builder->leaf_value_capacity,
                       all->leaf_value_count + more->leaf_value_count, error);
}

/* The casts here and below are to arrays that the builder itself allocated. */
static hbk_status append_tree(hbk_trees *all, const hbk_trees *more, hbk_tree tree, double scale,
                              uint16_t *scratch, hbk_error *error) {
    HBK_TRY(hbk_tree_depth(more->nodes + tree.root, tree.node_count, scratch, &tree.depth, error));
    for (size_t i = 0; i < tree.node_count; i++) {
        hbk_node node = more->nodes[tree.root + i];
        if (!(node.flags & HBK_NODE_LEAF)) {
            if (node.flags & HBK_NODE_CATEGORY)
                node.set.start += (uint32_t)all->set_words;
        } else if (all->leaf_width == 1) {
            node.value *= scale;
        } else {
            node.values += all->leaf_value_count;
        }
        ((hbk_node *)all->nodes)[all->node_count + i] = node;
        ((float *)all->covers)[all->node_count + i] = more->covers[tree.root + i];
    }
    tree.root = (uint32_t)all->node_count;
    ((hbk_tree *)all->trees)[all->count++] = tree;
    all->node_count += tree.node_count;
    return HBK_OK;
}

hbk_status hbk_trees_append(hbk_tree_builder *builder, const hbk_trees *more, double scale,
                            hbk_error *error) {
    hbk_trees *all = &builder->trees;
    if (more->count == 0)
        return HBK_OK;
    if (all->count && more->leaf_width != all->leaf_width)
        return HBK_FAIL(error, HBK_BAD_DATA, "trees whose leaves differ in width cannot be joined");
    all->leaf_width = more->leaf_width;
    size_t nodes = 0, largest = 0;
    for (size_t t = 0; t < more->count; t++) {
        nodes += more->trees[t].node_count;
        largest = HBK_MAX(largest, more->trees[t].node_count);
    }
    uint16_t *scratch;
    HBK_TRY(make_room(builder, more, nodes, error));
    HBK_TRY(HBK_NEW_UNSET(builder->arena, scratch, largest, error));
    for (size_t t = 0; t < more->count; t++)
        HBK_TRY(append_tree(all, more, more->trees[t], scale, scratch, error));
    hbk_arena_release(builder->arena, scratch);
    for (size_t i = 0; i < more->set_words; i++)
        ((uint32_t *)all->sets)[all->set_words++] = more->sets[i];
    for (size_t i = 0; i < more->leaf_value_count; i++)
        ((float *)all->leaf_values)[all->leaf_value_count++] =
            (float)(more->leaf_values[i] * scale);
    return HBK_OK;
}

static void append_linear(hbk_linear_part *all, const hbk_linear_part *more, double scale) {
    for (size_t t = 0; t < more->term_count; t++) {
        hbk_term term = more->terms[t];
        term.slot += (uint32_t)all->slot_count;
        term.first +=
            (uint32_t)(term.kind == HBK_TERM_PRODUCT ? all->factor_count : all->step_count);
        ((hbk_term *)all->terms)[all->term_count + t] = term;
    }
    for (size_t i = 0; i < more->step_count; i++)
        ((hbk_step *)all->steps)[all->step_count++] = more->steps[i];
    for (size_t i = 0; i < more->factor_count; i++)
        ((hbk_factor *)all->factors)[all->factor_count++] = (hbk_factor){
            more->factors[i].term + (uint32_t)all->term_count, more->factors[i].degree};
    for (size_t i = 0; i < more->slot_count * all->outputs; i++)
        ((double *)all->weights)[all->slot_count * all->outputs + i] = more->weights[i] * scale;
    for (size_t i = 0; i < more->term_count * all->outputs; i++)
        ((double *)all->means)[all->term_count * all->outputs + i] = more->means[i] * scale;
    all->slot_count += more->slot_count;
    all->term_count += more->term_count;
}

static hbk_status blend_linear(const hbk_predictor *parts, const double *shares, size_t count,
                               hbk_arena *arena, hbk_linear_part *all, hbk_error *error) {
    size_t terms = 0, steps = 0, factors = 0, slots = 0;
    for (size_t i = 0; i < count; i++) {
        terms += parts[i].linear.term_count;
        steps += parts[i].linear.step_count;
        factors += parts[i].linear.factor_count;
        slots += parts[i].linear.slot_count;
    }
    *all = (hbk_linear_part){.outputs = parts->outputs};
    HBK_TRY(HBK_NEW(arena, all->terms, terms, error));
    HBK_TRY(HBK_NEW(arena, all->steps, steps, error));
    HBK_TRY(HBK_NEW(arena, all->factors, factors, error));
    HBK_TRY(HBK_NEW(arena, all->weights, slots * all->outputs, error));
    HBK_TRY(HBK_NEW(arena, all->means, terms * all->outputs, error));
    for (size_t i = 0; i < count; i++)
        if (shares[i] != 0)
            append_linear(all, &parts[i].linear, shares[i]);
    return HBK_OK;
}

hbk_status hbk_predictor_blend(const hbk_predictor *parts, const double *shares, size_t count,
                               hbk_arena *arena, hbk_predictor *blend, hbk_error *error) {
    hbk_tree_builder builder = {.arena = arena, .trees.leaf_width = 1};
    hbk_linear_part linear;
    double *base;
    HBK_TRY(HBK_NEW(arena, base, parts->outputs, error));
    for (size_t i = 0; i < count; i++) {
        if (shares[i] == 0)
            continue;
        for (size_t k = 0; k < parts->outputs; k++)
            base[k] += shares[i] * parts[i].base[k];
        HBK_TRY(hbk_trees_append(&builder, &parts[i].trees, shares[i], error));
    }
    HBK_TRY(blend_linear(parts, shares, count, arena, &linear, error));
    *blend = (hbk_predictor){parts->outputs, parts->link, base, builder.trees, linear};
    return HBK_OK;
}
