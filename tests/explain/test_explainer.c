/* Explanations against their definitions. */
#include "explain/explainer.h"
#include "support/check.h"
#include "support/job.h"
#include "support/random_model.h"

typedef struct coalition {
    const hbk_model *model;
    const double *values;
    size_t output;
    uint32_t known; /* a bit for each input */
} coalition;

static double expected_leaf(const coalition *of, const hbk_tree *tree, size_t at) {
    const hbk_trees *trees = &of->model->predictor.trees;
    const hbk_node *node = &trees->nodes[tree->root + at];
    if (node->flags & HBK_NODE_LEAF)
        return trees->leaf_width > 1        ? trees->leaf_values[node->values + of->output]
               : tree->output == of->output ? node->value
                                            : 0;
    if (of->known >> node->feature & 1)
        return expected_leaf(of, tree,
                             node->left + !hbk_goes_left(trees, node, of->values[node->feature]));
    const double left = trees->covers[tree->root + node->left];
    const double right = trees->covers[tree->root + node->left + 1];
    const double share = left + right > 0 ? left / (left + right) : 0.5;
    return share * expected_leaf(of, tree, node->left) +
           (1 - share) * expected_leaf(of, tree, node->left + 1);
}

static double worth(coalition of, uint32_t known) {
    const hbk_predictor *predictor = &of.model->predictor;
    double sum = predictor->base[of.output];
    of.known = known;
    for (size_t tree = 0; tree < predictor->trees.count; tree++)
        sum += expected_leaf(&of, &predictor->trees.trees[tree], 0);
    return sum;
}

static double shapley_value(const double *worths, size_t players, size_t player) {
    double sum = 0;
    for (uint32_t known = 0; known < 1U << players; known++) {
        const double size = __builtin_popcount(known), count = (double)players;
        if (!(known >> player & 1))
            sum += tgamma(size + 1) * tgamma(count - size) / tgamma(count + 1) *
                   (worths[known | 1U << player] - worths[known]);
    }
    return sum;
}

static hbk_explanation explain(const hbk_job *job, const hbk_model *model, const hbk_table *rows,
                               hbk_question question) {
    hbk_error error;
    hbk_explainer *explainer;
    hbk_explanation explanation;
    assert_ok(hbk_explainer_new(model, question, job->arena, &explainer, &error));
    assert_ok(hbk_explain(job->context, explainer, rows, job->arena, &explanation, &error));
    return explanation;
}

static void check_against_definitions(model_shape shape) {
    enum {
        ROWS = 21,
        MOST_PLAYERS = 10
    };
    hbk_job job = start_job(2);
    hbk_model *model = random_model(shape);
    const hbk_table rows = random_rows(shape, ROWS, false, job.arena);
    const size_t players = rows.column_count, everyone = (1U << players) - 1;
    hbk_question question = {HBK_EXPLAIN_MISSING, HBK_SCALE_MARGIN,
                             shape.classes ? HBK_LIKELIEST_CLASS : 0};
    const hbk_explanation missing = explain(&job, model, &rows, question);
    hbk_explanation shap[HBK_ISA_AVX512 + 1] = {0};
    question.method = HBK_EXPLAIN_SHAP;
    const hbk_isa best = hbk_isa_best();
    for (hbk_isa isa = HBK_ISA_BASELINE; isa <= best; isa++) {
        hbk_context_force_isa(job.context, isa);
        shap[isa] = explain(&job, model, &rows, question);
    }
    for (size_t row = 0; row < ROWS; row++) {
        double values[MOST_PLAYERS], worths[1 << MOST_PLAYERS] = {0};
        hbk_features_row(&rows, row, values);
        for (uint32_t known = 0; known <= everyone; known++)
            worths[known] = worth((coalition){model, values, (size_t)missing.outputs[row]}, known);
        assert_near(missing.bases[row], worths[0], 1e-12);
        for (size_t i = 0; i < players; i++) {
            assert_near(missing.effects[i * ROWS + row],
                        worths[everyone] - worths[everyone ^ 1U << i], 1e-12);
            for (hbk_isa isa = HBK_ISA_BASELINE; isa <= best; isa++)
                assert_near(shap[isa].effects[i * ROWS + row], shapley_value(worths, players, i),
                            1e-12);
        }
    }
    hbk_model_free(model);
    finish_job(&job);
}

TEST(small_trees_equal_brute_force) {
    for (size_t depth = 0; depth <= 8; depth++)
        check_against_definitions((model_shape){4, depth, 0.1, 5, 12, 2, 70, .seed = depth});
}

TEST(deep_chains_equal_brute_force) {
    check_against_definitions((model_shape){2, 100, 1, 9, 12, 1, 7});
}

TEST(long_sets_equal_brute_force) {
    check_against_definitions((model_shape){4, 4, 0, 1, 12, 3, 1500});
}

TEST(many_classes_equal_brute_force) {
    for (int wide = 0; wide < 2; wide++)
        check_against_definitions((model_shape){6, 5, 0.1, 4, 12, 1, 9, 3, .wide_leaves = wide});
}

static void check_sums(const hbk_model *model, model_shape shape, int32_t output,
                       double tolerance) {
    hbk_job job = start_job(2);
    const hbk_table rows = random_rows(shape, 150, true, job.arena);
    for (hbk_scale scale = HBK_SCALE_SCORE; scale <= HBK_SCALE_MARGIN; scale++) {
        const hbk_explanation found =
            explain(&job, model, &rows, (hbk_question){HBK_EXPLAIN_SHAP, scale, output});
        for (size_t row = 0; row < rows.rows; row++) {
            double sum = found.bases[row];
            for (size_t i = 0; i < rows.column_count; i++)
                sum += found.effects[i * rows.rows + row];
            assert_near(sum, found.scores[row], tolerance);
        }
    }
    finish_job(&job);
}

/* Sends every row all the way down a chain, as sparse data do. */
static void make_rows_descend(hbk_model *model) {
    const hbk_trees *trees = &model->predictor.trees;
    for (const hbk_tree *tree = trees->trees; tree < trees->trees + trees->count; tree++) {
        hbk_node *nodes = (hbk_node *)trees->nodes + tree->root;
        for (hbk_node *node = nodes; node < nodes + tree->node_count; node++) {
            if (node->flags & HBK_NODE_LEAF)
                continue;
            const bool left_goes_on = !(nodes[node->left].flags & HBK_NODE_LEAF);
            node->threshold = left_goes_on ? 1e3 : -1e3;
            node->flags = left_goes_on ? HBK_NODE_MISSING_LEFT : 0;
        }
    }
}

TEST(effects_add_up_at_any_depth) {
    for (size_t depth = 100; depth <= HBK_MOST_DEPTH; depth *= 10) {
        const model_shape shape = {2, depth, 1, 400, 12};
        hbk_model *model = random_model(shape);
        check_sums(model, shape, 0, 1e-12);
        hbk_model_clear_cache(model);
        make_rows_descend(model);
        check_sums(model, shape, 0, 1e-11);
        hbk_model_free(model);
    }
}

TEST(effects_add_up_through_links_and_calibration) {
    const double shifts[] = {0.3, -0.2, 0.1, 0};
    const hbk_link links[] = {HBK_LINK_LOGISTIC, HBK_LINK_SOFTMAX, HBK_LINK_IDENTITY};
    for (size_t i = 0; i < HBK_COUNT(links); i++) {
        const model_shape shape = {8, 4, 0.1, 6, 12, 1, 9, i ? 4 : 0, .wide_leaves = i == 2};
        hbk_model *model = random_model(shape);
        model->predictor.link = links[i];
        model->calibration = (hbk_calibration){0.7, shifts};
        check_sums(model, shape, i ? HBK_LIKELIEST_CLASS : 0, 1e-12);
        if (links[i] == HBK_LINK_SOFTMAX) {
            model->calibration = (hbk_calibration){0};
            check_sums(model, shape, 2, 1e-12);
        }
        hbk_model_free(model);
    }
}

TEST(threads_change_no_bit) {
    const model_shape shape = {9, 6, 0.1, 6, 12, 1, 9, 3};
    hbk_model *model = random_model(shape);
    hbk_job one = start_job(1), many = start_job(5);
    const hbk_table rows = random_rows(shape, 300, false, one.arena);
    const hbk_question question = {HBK_EXPLAIN_SHAP, HBK_SCALE_MARGIN, HBK_LIKELIEST_CLASS};
    assert_memory_equal(explain(&one, model, &rows, question).effects,
                        explain(&many, model, &rows, question).effects,
                        rows.rows * rows.column_count * sizeof(double));
    finish_job(&one);
    finish_job(&many);
    hbk_model_free(model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_trees_equal_brute_force),
        cmocka_unit_test(deep_chains_equal_brute_force),
        cmocka_unit_test(long_sets_equal_brute_force),
        cmocka_unit_test(many_classes_equal_brute_force),
        cmocka_unit_test(effects_add_up_at_any_depth),
        cmocka_unit_test(effects_add_up_through_links_and_calibration),
        cmocka_unit_test(threads_change_no_bit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
