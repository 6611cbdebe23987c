/* One walk of a tree for a block of rows; shap.h has the formulas. A lane is a row, and an array
 * "by point" has a vector for each point of the quadrature, for each vector of rows. */
#include "explain/shap.h"
#include "base/vector/doubles.h"

enum {
    LANES = HBK_LANES(double),
    MOST_CONSTANT_POINTS = 4,
    FEWEST_VECTORS = HBK_SHAP_ROW_STEP / LANES,
    LONGEST_VECTOR_SET = 2 * LANES /* in words; longer sets are looked up a row at a time */
};

typedef struct tree_walk {
    const hbk_shap_block *block;
    const hbk_trees *trees;
    const hbk_feature *features;
    const hbk_node *nodes;
    const double *shares;
    const hbk_quadrature *rule;
    const double *mix; /* from the tree's first output */
    size_t vectors, level_size;
} tree_walk;

typedef struct split_terms {
    double shares[2];
    hbk_vf64 *leans, *credits;
    const double *pulls; /* t / F at each point */
    const double *gains; /* z / F^2, times the point's weight */
} split_terms;

/* 1 where the row's level is not in the node's set, 0 where it is, and NaN where it is missing. */
HBK_INLINE hbk_vf64 outside_set(const hbk_trees *trees, const hbk_node *node, hbk_vf64 values) {
    hbk_vf64 outside;
    if (node->set.words > LONGEST_VECTOR_SET) {
        for (size_t lane = 0; lane < LANES; lane++)
            outside[lane] = !hbk_goes_left(trees, node, values[lane]);
        return outside;
    }
    const hbk_vu64 codes = (hbk_vu64)(values + 0x1p52) & UINT32_MAX;
    hbk_vu64 word = {0};
    for (uint64_t i = 0; i < node->set.words; i++)
        word |= (hbk_vu64)(codes >> 5 == i) & trees->sets[node->set.start + i];
    outside = (hbk_vf64)(((word >> (codes & 31) & 1) - 1) & (hbk_vu64)hbk_splat_f64(1));
    return outside + values * 0;
}

/* What turns a vector of values into leans. */
typedef struct lean_rule {
    const hbk_vf64 *values, *earlier;
    hbk_vf64 threshold, missing, left, right, side;
} lean_rule;

HBK_INLINE lean_rule lean_rule_of(const tree_walk *walk, size_t vectors, const hbk_node *node,
                                  hbk_last_split last, const split_terms *split) {
    lean_rule rule = {
        .values = (const hbk_vf64 *)walk->block->values + node->feature * vectors,
        .earlier = (const hbk_vf64 *)last.leans,
        .threshold = hbk_splat_f64(node->flags & HBK_NODE_CATEGORY ? 0.5 : node->threshold),
        .missing = hbk_splat_f64(node->flags & HBK_NODE_MISSING_LEFT ? split->shares[1]
                                                                     : -split->shares[0]),
        .left = hbk_splat_f64(split->shares[1]),
        .right = hbk_splat_f64(-split->shares[0]),
        .side = hbk_splat_f64(last.side)};
    if (node->flags & HBK_NODE_CATEGORY) {
        for (size_t v = 0; v < vectors; v++)
            split->leans[v] = outside_set(walk->trees, node, rule.values[v]);
        rule.values = split->leans;
    }
    return rule;
}

HBK_INLINE hbk_vf64 lean_at(const lean_rule *rule, size_t v) {
    const hbk_vf64 values = rule->values[v], zero = {0};
    hbk_vf64 lean = hbk_where_less(rule->threshold, values, rule->right, rule->missing);
    lean = hbk_where_at_most(values, rule->threshold, rule->left, lean);
    return hbk_where_less(zero, rule->earlier[v] * rule->side, lean, zero);
}

/* Returns where the level's room goes on. */
HBK_INLINE double *find_factors(const hbk_quadrature *rule, double share, double *room,
                                split_terms *split) {
    const size_t padded = (rule->count / HBK_SHAP_ROW_STEP + 1) * HBK_SHAP_ROW_STEP;
    split->pulls = share == 1 ? rule->points : room;
    split->gains = share == 1 ? rule->weights : room + padded;
    for (size_t k = 0; share != 1 && k < rule->count; k += LANES) {
        const hbk_vf64 t = hbk_load_f64(rule->points + k), inverse = 1 / (t + share * (1 - t));
        hbk_store_f64(room + k, t * inverse);
        hbk_store_f64(room + padded + k,
                      hbk_load_f64(rule->weights + k) * share * inverse * inverse);
    }
    return room + 2 * padded;
}

HBK_INLINE hbk_vf64 chance_of_left(const split_terms *split, hbk_vf64 lean, size_t k) {
    return hbk_multiply_add(lean, hbk_splat_f64(split->pulls[k]), hbk_splat_f64(split->shares[0]));
}

HBK_INLINE void fill_leaf(const tree_walk *walk, size_t vectors, size_t points,
                          const hbk_node *leaf, hbk_vf64 *restrict expected) {
    const size_t width = walk->trees->leaf_width;
    for (size_t v = 0; v < vectors; v++) {
        hbk_vf64 value = hbk_splat_f64(width == 1 ? leaf->value : 0);
        for (size_t k = 0; width > 1 && k < width; k++)
            value = hbk_multiply_add(hbk_splat_f64(walk->trees->leaf_values[leaf->values + k]),
                                     ((const hbk_vf64 *)walk->mix)[k * vectors + v], value);
        for (size_t k = 0; k < points; k++)
            *expected++ = value;
    }
}

/* A copy that no store can reach, so that its factors stay in registers. */
HBK_INLINE split_terms held(const split_terms *split, size_t points, double *factors) {
    split_terms copy = *split;
    if (__builtin_constant_p(points)) {
        for (size_t k = 0; k < points; k++) {
            factors[k] = split->pulls[k];
            factors[points + k] = split->gains[k];
        }
        copy.pulls = factors;
        copy.gains = factors + points;
    }
    return copy;
}

HBK_INLINE void divide_reach(const split_terms *terms, const lean_rule *rule, size_t vectors,
                             size_t points, const hbk_vf64 *reach, hbk_vf64 *left,
                             hbk_vf64 *right) {
    double factors[2 * MOST_CONSTANT_POINTS];
    const split_terms split = held(terms, points, factors);
    for (size_t v = 0, at = 0; v < vectors; v++) {
        const hbk_vf64 lean = split.leans[v] = lean_at(rule, v);
#pragma GCC unroll 8
        for (size_t k = 0; k < points; k++, at++) {
            const hbk_vf64 here = reach[at], to_left = here * chance_of_left(&split, lean, k);
            left[at] = to_left;
            right[at] = here - to_left;
        }
    }
}

/* Credits the split, and turns `expected` from the left child's expected leaf into its own. */
HBK_INLINE void join(const split_terms *terms, size_t vectors, size_t points, const hbk_vf64 *reach,
                     const hbk_vf64 *right, hbk_vf64 *expected) {
    double factors[2 * MOST_CONSTANT_POINTS];
    const split_terms split = held(terms, points, factors);
    for (size_t v = 0, at = 0; v < vectors; v++) {
        const hbk_vf64 lean = split.leans[v];
        hbk_vf64 credit = {0};
#pragma GCC unroll 8
        for (size_t k = 0; k < points; k++, at++) {
            const hbk_vf64 on_right = right[at], gap = expected[at] - on_right;
            credit = hbk_multiply_add(gap * reach[at], hbk_splat_f64(split.gains[k]), credit);
            expected[at] = hbk_multiply_add(chance_of_left(&split, lean, k), gap, on_right);
        }
        split.credits[v] = hbk_multiply_add(credit, lean, split.credits[v]);
    }
}

/* The same where both children are narrow leaves, whose gap is one number. */
HBK_INLINE void join_leaves(const split_terms *terms, const lean_rule *rule, size_t vectors,
                            size_t points, const hbk_node *leaves, const hbk_vf64 *reach,
                            hbk_vf64 *expected) {
    double factors[2 * MOST_CONSTANT_POINTS];
    const split_terms split = held(terms, points, factors);
    const double gap = leaves[0].value - leaves[1].value;
    const hbk_vf64 mean = hbk_splat_f64(leaves[1].value + split.shares[0] * gap);
    for (size_t v = 0, at = 0; v < vectors; v++) {
        const hbk_vf64 swing = lean_at(rule, v) * gap;
        hbk_vf64 credit = {0};
#pragma GCC unroll 8
        for (size_t k = 0; k < points; k++, at++) {
            credit = hbk_multiply_add(reach[at], hbk_splat_f64(split.gains[k]), credit);
            expected[at] = hbk_multiply_add(swing, hbk_splat_f64(split.pulls[k]), mean);
        }
        split.credits[v] = hbk_multiply_add(credit, swing, split.credits[v]);
    }
}

typedef void visitor(const tree_walk *walk, const hbk_node *node, double *level,
                     const hbk_vf64 *reach, hbk_vf64 *expected);

/* From the chance of reaching a split, credits it and all below, and sets its expected leaf. */
HBK_INLINE void visit(const tree_walk *walk, const hbk_node *node, double *level,
                      const hbk_vf64 *reach, hbk_vf64 *expected, size_t vectors, size_t points,
                      visitor *again) {
    const size_t player = walk->features[node->feature].input;
    const hbk_node *children = walk->nodes + node->left;
    hbk_last_split *latest = &walk->block->last_splits[player];
    const hbk_last_split last = *latest;
    split_terms split = {.shares = {walk->shares[node->left], walk->shares[node->left + 1]},
                         .leans = (hbk_vf64 *)level,
                         .credits = (hbk_vf64 *)walk->block->credits + player * vectors};
    const lean_rule rule = lean_rule_of(walk, vectors, node, last, &split);
    hbk_vf64 *reaches =
        (hbk_vf64 *)find_factors(walk->rule, last.share, level + vectors * LANES, &split);
    if (children[0].flags & children[1].flags & HBK_NODE_LEAF && walk->trees->leaf_width == 1) {
        join_leaves(&split, &rule, vectors, points, children, reach, expected);
        return;
    }
    const size_t size = vectors * points;
    hbk_vf64 *on_right = reaches + 2 * size;
    divide_reach(&split, &rule, vectors, points, reach, reaches, reaches + size);
    for (size_t side = 0; side < 2; side++) {
        *latest = (hbk_last_split){level, side ? -1 : 1, last.share * split.shares[side]};
        if (children[side].flags & HBK_NODE_LEAF)
            fill_leaf(walk, vectors, points, &children[side], side ? on_right : expected);
        else
            again(walk, &children[side], level + walk->level_size, reaches + side * size,
                  side ? on_right : expected);
    }
    *latest = last;
    join(&split, vectors, points, reach, on_right, expected);
}

/* With a constant number of points, a split's factors stay in registers; and the smallest block,
 * which is what one decision takes, has no loops left. */
#define DEFINE_VISITOR(name, vectors, points)                                                      \
    static void name(const tree_walk *walk, const hbk_node *node, double *level,                   \
                     const hbk_vf64 *reach, hbk_vf64 *expected) {                                  \
        visit(walk, node, level, reach, expected, (vectors), (points), name);                      \
    }
DEFINE_VISITOR(visit_at_2, walk->vectors, 2)
DEFINE_VISITOR(visit_at_3, walk->vectors, 3)
DEFINE_VISITOR(visit_at_4, walk->vectors, 4)
DEFINE_VISITOR(visit_at_any, walk->vectors, walk->rule->count)
DEFINE_VISITOR(visit_few_at_2, FEWEST_VECTORS, 2)
DEFINE_VISITOR(visit_few_at_3, FEWEST_VECTORS, 3)
DEFINE_VISITOR(visit_few_at_4, FEWEST_VECTORS, 4)

static visitor *visitor_for(size_t vectors, size_t points) {
    static visitor *const visitors[][2] = {
        {visit_at_2, visit_few_at_2}, {visit_at_3, visit_few_at_3}, {visit_at_4, visit_few_at_4}};
    return points < 2 || points > MOST_CONSTANT_POINTS
               ? visit_at_any
               : visitors[points - 2][vectors == FEWEST_VECTORS];
}

/* A tree of narrow leaves starts from each row's mix of its output. False if that is all 0. */
static bool start_reach(const tree_walk *walk, hbk_vf64 *reach) {
    const bool wide = walk->trees->leaf_width > 1;
    bool matters = wide;
    for (size_t row = 0; !matters && row < walk->block->rows; row++)
        matters = walk->mix[row] != 0;
    for (size_t v = 0; v < walk->vectors; v++)
        for (size_t k = 0; k < walk->rule->count; k++)
            *reach++ = wide ? hbk_splat_f64(1) : ((const hbk_vf64 *)walk->mix)[v];
    return matters;
}

void HBK_KERNEL(hbk_shap_add)(const hbk_shap_plan *plan, const hbk_shap_block *block) {
    const hbk_trees *trees = &plan->model->predictor.trees;
    for (size_t i = 0; i < trees->count; i++) {
        const size_t points = plan->rules[i]->count;
        const tree_walk walk = {.block = block,
                                .trees = trees,
                                .features = plan->model->featurizer.features,
                                .nodes = trees->nodes + trees->trees[i].root,
                                .shares = plan->shares + trees->trees[i].root,
                                .rule = plan->rules[i],
                                .mix = block->mix + trees->trees[i].output * block->rows,
                                .vectors = block->rows / LANES,
                                .level_size = hbk_shap_level_size(points, block->rows)};
        hbk_vf64 *reach = (hbk_vf64 *)block->levels;
        visitor *visit_root = visitor_for(walk.vectors, points);
        if (points && start_reach(&walk, reach))
            visit_root(&walk, walk.nodes, block->levels + walk.level_size, reach,
                       reach + walk.vectors * points);
    }
}
