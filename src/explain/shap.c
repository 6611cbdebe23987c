#include "explain/shap.h"

#include "explain/unknown.h"

#include <math.h>

enum {
    MOST_POINTS = (HBK_MOST_DEPTH + 1) / 2,
    MOST_BLOCK_ROWS = 128,
    LEVEL_BYTES = 256 << 10, /* a block's aim for all depths together */
    ROW_BYTES = 4 << 20,     /* and for its values and credits */
    NEWTON_STEPS = 8,
};

/* A lean's sign says where the row went, so no share may be 0. */
static const double LEAST_SHARE = 1e-100;

/* The Legendre polynomial of `degree` at x, and its slope there. */
static double legendre(size_t degree, double x, double *slope) {
    double value = x, before = 1;
    for (size_t n = 2; n <= degree; n++) {
        const double next =
            ((double)(2 * n - 1) * x * value - (double)(n - 1) * before) / (double)n;
        before = value;
        value = next;
    }
    *slope = (double)degree * (x * value - before) / (x * x - 1);
    return value;
}

hbk_status hbk_quadrature_new(size_t count, hbk_arena *arena, hbk_quadrature *rule,
                              hbk_error *error) {
    const size_t padded = count + HBK_SHAP_ROW_STEP;
    double *points, *weights;
    HBK_TRY(HBK_NEW(arena, points, padded, error));
    HBK_TRY(HBK_NEW(arena, weights, padded, error));
    for (size_t i = 0; i < count; i++) {
        double x = cos(M_PI * ((double)i + 0.75) / ((double)count + 0.5)), slope;
        for (int step = 0; step < NEWTON_STEPS; step++) {
            const double value = legendre(count, x, &slope);
            x -= value / slope;
        }
        points[i] = (1 - x) / 2;
        weights[i] = 1 / ((1 - x * x) * slope * slope);
    }
    *rule = (hbk_quadrature){count, points, weights};
    return HBK_OK;
}

/* The most players on a path below `node` that are not among `uses`, which counts those above. */
static size_t most_players(const hbk_feature *features, const hbk_node *nodes, const hbk_node *node,
                           uint32_t *uses) {
    if (node->flags & HBK_NODE_LEAF)
        return 0;
    uint32_t *own = &uses[features[node->feature].input];
    ++*own;
    const size_t left = most_players(features, nodes, nodes + node->left, uses);
    const size_t right = most_players(features, nodes, nodes + node->left + 1, uses);
    return HBK_MAX(left, right) + (--*own == 0);
}

static void find_shares(const hbk_trees *trees, const hbk_tree *tree, double *shares) {
    const hbk_node *nodes = trees->nodes + tree->root;
    for (const hbk_node *node = nodes; node < nodes + tree->node_count; node++) {
        const size_t left = tree->root + (size_t)node->left;
        for (size_t side = 0; side < 2 && !(node->flags & HBK_NODE_LEAF); side++)
            shares[left + side] = fmax(hbk_child_share(trees->covers + left, side), LEAST_SHARE);
    }
}

hbk_status hbk_shap_plan_new(const hbk_model *model, hbk_arena *arena, hbk_shap_plan *plan,
                             hbk_error *error) {
    const hbk_trees *trees = &model->predictor.trees;
    hbk_quadrature *by_count;
    uint32_t *uses;
    *plan = (hbk_shap_plan){.model = model};
    HBK_TRY(HBK_NEW(arena, by_count, MOST_POINTS + 1, error));
    HBK_TRY(HBK_NEW(arena, uses, model->featurizer.input_count, error));
    HBK_TRY(HBK_NEW(arena, plan->rules, trees->count, error));
    HBK_TRY(HBK_NEW(arena, plan->shares, trees->node_count, error));
    for (size_t tree = 0; tree < trees->count; tree++) {
        find_shares(trees, &trees->trees[tree], plan->shares);
        const hbk_node *root = trees->nodes + trees->trees[tree].root;
        const size_t count = (most_players(model->featurizer.features, root, root, uses) + 1) / 2;
        if (!by_count[count].points)
            HBK_TRY(hbk_quadrature_new(count, arena, &by_count[count], error));
        plan->rules[tree] = &by_count[count];
        plan->most_points = HBK_MAX(plan->most_points, count);
        plan->most_depth = HBK_MAX(plan->most_depth, trees->trees[tree].depth);
    }
    return HBK_OK;
}

static size_t level_numbers(const hbk_shap_plan *plan, size_t rows) {
    return (plan->most_depth + 1) * hbk_shap_level_size(plan->most_points, rows);
}

size_t hbk_shap_block_rows(const hbk_shap_plan *plan, size_t wanted) {
    const hbk_featurizer *featurizer = &plan->model->featurizer;
    const size_t in_row = featurizer->feature_count + featurizer->input_count;
    size_t rows = HBK_SHAP_ROW_STEP;
    while (rows < HBK_MIN(wanted, MOST_BLOCK_ROWS) && rows * in_row * sizeof(double) < ROW_BYTES &&
           level_numbers(plan, rows) * sizeof(double) < LEVEL_BYTES)
        rows += HBK_SHAP_ROW_STEP;
    return rows;
}

hbk_status hbk_shap_block_new(const hbk_shap_plan *plan, size_t rows, hbk_arena *arena,
                              hbk_shap_block *block, hbk_error *error) {
    const hbk_featurizer *featurizer = &plan->model->featurizer;
    double *ones;
    block->rows = rows;
    HBK_TRY(HBK_NEW(arena, block->values, featurizer->feature_count * rows, error));
    HBK_TRY(HBK_NEW(arena, block->mix, plan->model->predictor.outputs * rows, error));
    HBK_TRY(HBK_NEW(arena, block->credits, featurizer->input_count * rows, error));
    HBK_TRY(HBK_NEW(arena, block->last_splits, featurizer->input_count, error));
    HBK_TRY(HBK_NEW_UNSET(arena, block->levels, level_numbers(plan, rows), error));
    HBK_TRY(HBK_NEW_UNSET(arena, ones, rows, error));
    for (size_t row = 0; row < rows; row++)
        ones[row] = 1;
    for (size_t input = 0; input < featurizer->input_count; input++)
        block->last_splits[input] = (hbk_last_split){ones, .side = 1, .share = 1};
    return HBK_OK;
}
