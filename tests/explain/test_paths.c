/* Values against a background, interactions and sampled values, against their definitions. */
#include "explain/draws.h"
#include "explain/paths.h"
#include "support/check.h"
#include "support/job.h"
#include "support/random_model.h"

enum {
    ROWS = 9,
    BACKGROUND_ROWS = 5,
    MOST_PLAYERS = 12
};

static const double weights[BACKGROUND_ROWS] = {1, 3, 0.5, 1, 2};

typedef struct game {
    const hbk_model *model;
    const hbk_case_table *background; /* NULL for the trees' covers */
    size_t players, output;
    double row[MOST_PLAYERS], worths[1 << MOST_PLAYERS];
} game;

static double expected_leaf(const game *on, uint32_t known, const hbk_tree *tree, size_t at) {
    const hbk_trees *trees = &on->model->predictor.trees;
    const hbk_node *node = &trees->nodes[tree->root + at];
    if (node->flags & HBK_NODE_LEAF)
        return trees->leaf_width > 1 ? trees->leaf_values[node->values + on->output]
                                     : node->value * (tree->output == on->output);
    const float *covers = trees->covers + tree->root + node->left;
    const double both = (double)covers[0] + covers[1];
    const double left = known >> node->feature & 1
                            ? hbk_goes_left(trees, node, on->row[node->feature])
                        : both > 0 ? covers[0] / both
                                   : 0.5;
    return (left > 0 ? left * expected_leaf(on, known, tree, node->left) : 0) +
           (left < 1 ? (1 - left) * expected_leaf(on, known, tree, node->left + 1) : 0);
}

static double worth(const game *on, uint32_t known) {
    const hbk_predictor *predictor = &on->model->predictor;
    double sum = 0, total = 0;
    if (!on->background) {
        for (size_t tree = 0; tree < predictor->trees.count; tree++)
            sum += expected_leaf(on, known, &predictor->trees.trees[tree], 0);
        return predictor->base[on->output] + sum;
    }
    for (size_t other = 0; other < BACKGROUND_ROWS; other++) {
        double mixed[MOST_PLAYERS], margins[3];
        hbk_features_row(&on->background->inputs, other, mixed);
        for (size_t i = 0; i < on->players; i++)
            mixed[i] = known >> i & 1 ? on->row[i] : mixed[i];
        hbk_predictor_margins(predictor, mixed, margins);
        sum += weights[other] * margins[on->output];
        total += weights[other];
    }
    return sum / total;
}

/* A Shapley value where `one` is `other`, and otherwise the pair's interaction index. */
static double definition(const game *on, size_t one, size_t other) {
    const uint32_t first = 1U << one, second = 1U << other;
    const double rest = (double)on->players - 1 - (one != other), *worths = on->worths;
    double sum = 0;
    for (uint32_t known = 0; known < 1U << on->players; known++) {
        const double size = __builtin_popcount(known);
        if (known & (first | second))
            continue;
        const double gain =
            worths[known | first | second] - worths[known | second * (one != other)];
        sum += tgamma(size + 1) * tgamma(rest - size + 1) / tgamma(rest + 2) *
               (gain - (one != other) * (worths[known | first] - worths[known]));
    }
    return sum;
}

static hbk_explanation explain(const hbk_job *job, const hbk_model *model, const hbk_table *rows,
                               hbk_question question, size_t orders) {
    hbk_error error;
    hbk_explanation explanation;
    hbk_explainer *explainer;
    hbk_subject subject;
    hbk_drawer drawer;
    if (orders) {
        assert_ok(hbk_subject_new(job, model, NULL, question.scale, &subject, &error));
        assert_ok(hbk_drawer_new(&subject, question, orders, &drawer, &error));
        assert_ok(hbk_explain_by_draws(&drawer, rows, job->arena, &explanation, &error));
    } else {
        assert_ok(hbk_explainer_new(model, question, job->arena, &explainer, &error));
        assert_ok(hbk_explain(job->context, explainer, rows, job->arena, &explanation, &error));
    }
    return explanation;
}

static void check_row(game *on, const hbk_explanation *single, const hbk_explanation *paired,
                      size_t row) {
    for (uint32_t known = 0; known < 1U << on->players; known++)
        on->worths[known] = worth(on, known);
    assert_near(paired->bases[row], on->worths[0], 1e-11);
    for (size_t i = 0; i < on->players; i++) {
        double own = definition(on, i, i);
        assert_near(single->effects[i * ROWS + row], own, 1e-11);
        for (size_t j = 0; j < on->players; j++) {
            const double both = j == i ? 0 : definition(on, i, j);
            own -= both / 2;
            if (j > i)
                assert_near(paired->effects[hbk_pair_index(i, j) * ROWS + row], both, 1e-11);
        }
        assert_near(paired->effects[hbk_pair_index(i, i) * ROWS + row], own, 1e-11);
    }
}

static void check_draws(const hbk_job *job, const hbk_model *model, const hbk_table *rows,
                        hbk_question question, const hbk_explanation *exact, game *on) {
    const hbk_explanation sampled = explain(job, model, rows, question, 400);
    question.method = HBK_EXPLAIN_MISSING;
    const hbk_explanation missing = explain(job, model, rows, question, 1);
    const uint32_t everyone = (1U << on->players) - 1;
    for (size_t row = 0; row < ROWS; row++) {
        double sum = sampled.bases[row];
        hbk_features_row(rows, row, on->row);
        on->output = (size_t)missing.outputs[row];
        for (size_t i = 0; i < on->players; i++) {
            sum += sampled.effects[i * ROWS + row];
            assert_near(sampled.effects[i * ROWS + row], exact->effects[i * ROWS + row], 0.08);
            assert_near(missing.effects[i * ROWS + row],
                        worth(on, everyone) - worth(on, everyone ^ 1U << i), 1e-11);
        }
        assert_near(sum, sampled.scores[row], 1e-11);
    }
}

static void check(model_shape shape) {
    hbk_job job = start_job(2);
    hbk_model *model = random_model(shape);
    const hbk_table rows = random_rows(shape, ROWS, false, job.arena);
    shape.seed++;
    const hbk_case_table background = {random_rows(shape, BACKGROUND_ROWS, false, job.arena),
                                       .weights = weights};
    for (int compared = 0; compared < 2; compared++) {
        hbk_question question = {HBK_EXPLAIN_SHAP, HBK_SCALE_MARGIN,
                                 shape.classes ? HBK_LIKELIEST_CLASS : 0,
                                 compared ? &background : NULL};
        game on = {model, question.background, rows.column_count};
        const hbk_explanation single = explain(&job, model, &rows, question, 0);
        if (compared)
            check_draws(&job, model, &rows, question, &single, &on);
        question.pairs = true;
        const hbk_explanation paired = explain(&job, model, &rows, question, 0);
        for (size_t row = 0; row < (on.players > 8 ? 2 : ROWS); row++) {
            hbk_features_row(&rows, row, on.row);
            on.output = (size_t)paired.outputs[row];
            check_row(&on, &single, &paired, row);
        }
    }
    hbk_model_free(model);
    finish_job(&job);
}

TEST(small_trees_equal_brute_force) {
    for (size_t depth = 0; depth <= 6; depth += 2)
        check((model_shape){4, depth, 0.1, 4, 12, 2, 70, .seed = depth});
}

TEST(paths_of_many_columns_equal_brute_force) {
    check((model_shape){2, 60, 1, 11, 12, 1, 7});
}

TEST(many_classes_equal_brute_force) {
    for (int wide = 0; wide < 2; wide++)
        check((model_shape){6, 4, 0.1, 4, 12, 1, 5, 3, wide});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_trees_equal_brute_force),
        cmocka_unit_test(paths_of_many_columns_equal_brute_force),
        cmocka_unit_test(many_classes_equal_brute_force),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
