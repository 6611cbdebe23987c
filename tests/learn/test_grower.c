/* What holds for forests and boosting alike. */
#include "support/check.h"
#include "support/grown.h"
#include "support/job.h"

typedef struct recipe {
    bool boosted;
    hbk_model_task task;
    const char *settings;
} recipe;

static const recipe sampled[] = {
    {false, HBK_BINARY, "trees=3"},
    {false, HBK_MULTICLASS, "trees=2 min_leaf=4"},
    {false, HBK_REGRESSION, "trees=2 min_leaf=2"},
    {true, HBK_BINARY, "trees=4 row_share=0.7 column_share=0.8"},
    {true, HBK_MULTICLASS, "trees=2 split_share=0.2"},
    {true, HBK_REGRESSION, "trees=3 l1=2 increasing=smooth max_depth=9 noise=0 split_share=0.2"},
    {true, HBK_REGRESSION, "trees=3 loss=quantile quantile=0.8"},
};

static const recipe unsampled[] = {
    {false, HBK_BINARY, "trees=3 sampling=none"},
    {false, HBK_MULTICLASS, "trees=3 sampling=none min_leaf=4"},
    {false, HBK_REGRESSION, "trees=3 sampling=none min_leaf=2"},
    {true, HBK_BINARY, "trees=20"},
    {true, HBK_MULTICLASS, "trees=10"},
    {true, HBK_REGRESSION, "trees=20 l1=1"},
    {true, HBK_REGRESSION, "trees=20 loss=absolute"},
};

static hbk_trees cook(hbk_job *job, const recipe *how, const hbk_dataset *data) {
    return how->boosted ? boost(job, data, how->settings, NULL).trees
                        : grow_forest(job, data, how->settings).trees;
}

static void assert_same_bytes(hbk_trees a, hbk_trees b) {
    assert_int_equal(a.node_count, b.node_count);
    assert_int_equal(a.set_words, b.set_words);
    assert_int_equal(a.leaf_value_count, b.leaf_value_count);
    assert_memory_equal(a.nodes, b.nodes, a.node_count * sizeof *a.nodes);
    assert_memory_equal(a.covers, b.covers, a.node_count * sizeof *a.covers);
    assert_memory_equal(a.sets, b.sets, a.set_words * sizeof *a.sets);
    assert_memory_equal(a.leaf_values, b.leaf_values, a.leaf_value_count * sizeof *a.leaf_values);
}

static void assert_same_scores(hbk_trees a, hbk_trees b, const hbk_table *table) {
    assert_int_equal(a.node_count, b.node_count);
    assert_true(a.node_count > 5 * a.count);
    for (size_t row = 0; row < table->rows; row++)
        assert_near(walk_trees(&a, table, row, 0), walk_trees(&b, table, row, 0), 1e-9);
}

static double *make_weights(hbk_job *job, size_t rows, double least, double step) {
    hbk_error error;
    double *weights;
    assert_ok(HBK_NEW(job->arena, weights, rows, &error));
    for (size_t row = 0; row < rows; row++)
        weights[row] = least + step * (double)(row * 7 % 11 % 4);
    return weights;
}

/* Lists each row as many times as its weight says, the copies last. */
static hbk_dataset copy_rows(hbk_job *job, const hbk_dataset *data) {
    hbk_error error;
    uint32_t *rows;
    size_t count = 0;
    assert_ok(HBK_NEW(job->arena, rows, 3 * data->features->rows, &error));
    for (int copy = 0; copy < 3; copy++)
        for (uint32_t row = 0; row < data->features->rows; row++)
            if (data->weights[row] > copy)
                rows[count++] = row;
    return take_rows(job, data, rows, count);
}

TEST(threads_and_instruction_sets_give_the_same_bytes) {
    hbk_job job = start_job(4);
    for (size_t i = 0; i < HBK_COUNT(sampled); i++) {
        hbk_dataset data = make_training_set(&job, sampled[i].task, 33001, i);
        data.weights = i % 2 ? make_weights(&job, 33001, 0.3, 0.7) : NULL;
        hbk_context_begin(job.context, 1);
        const hbk_trees alone = cook(&job, &sampled[i], &data);
        for (hbk_isa isa = HBK_ISA_BASELINE; isa <= hbk_isa_best(); isa++) {
            hbk_context_force_isa(job.context, isa);
            hbk_context_begin(job.context, 4 - isa);
            assert_same_bytes(cook(&job, &sampled[i], &data), alone);
        }
    }
    finish_job(&job);
}

TEST(a_row_of_weight_0_is_absent) {
    hbk_job job = start_job(2);
    for (size_t i = 0; i < HBK_COUNT(sampled); i++) {
        hbk_dataset data = make_training_set(&job, sampled[i].task, 1500, i);
        double *weights = make_weights(&job, 1500, 0, 1);
        for (size_t row = 0; row < 1500; row++)
            weights[row] = weights[row] > 0;
        data.weights = weights;
        const hbk_dataset kept = copy_rows(&job, &data);
        assert_same_bytes(cook(&job, &sampled[i], &data), cook(&job, &sampled[i], &kept));
    }
    finish_job(&job);
}

TEST(a_row_of_weight_k_is_k_copies) {
    hbk_job job = start_job(2);
    for (size_t i = 0; i < HBK_COUNT(unsampled); i++) {
        hbk_dataset data = make_training_set(&job, unsampled[i].task, 1500, i);
        data.weights = make_weights(&job, 1500, 0, 1);
        const hbk_dataset copied = copy_rows(&job, &data);
        assert_same_scores(cook(&job, &unsampled[i], &data), cook(&job, &unsampled[i], &copied),
                           data.features);
    }
    finish_job(&job);
}

TEST(the_scale_of_relative_weights_does_not_matter) {
    hbk_job job = start_job(2);
    for (size_t i = 0; i < HBK_COUNT(sampled); i++) {
        hbk_dataset small = make_training_set(&job, sampled[i].task, 1000, i), large = small;
        small.weights = make_weights(&job, 1000, 0x1p-40, 0x1p-40);
        large.weights = make_weights(&job, 1000, 1024, 1024);
        assert_same_scores(cook(&job, &sampled[i], &small), cook(&job, &sampled[i], &large),
                           small.features);
    }
    finish_job(&job);
}

TEST(covers_count_the_rows_that_the_saved_splits_send_there) {
    hbk_job job = start_job(2);
    for (size_t i = 0; i < HBK_COUNT(unsampled); i++) {
        hbk_dataset data = make_training_set(&job, unsampled[i].task, 2000, i);
        data.weights = make_weights(&job, 2000, 0, 1);
        const hbk_trees trees = cook(&job, &unsampled[i], &data);
        double *reached = hbk_arena_zeroed(job.arena, trees.trees[0].node_count, sizeof *reached);
        for (size_t row = 0; row < 2000; row++)
            for (const hbk_node *node = trees.nodes;;) {
                reached[node - trees.nodes] += data.weights[row];
                if (node->flags & HBK_NODE_LEAF)
                    break;
                node = trees.nodes + node->left +
                       !hbk_goes_left(&trees, node, cell_value(data.features, row, node->feature));
            }
        for (size_t node = 0; node < trees.trees[0].node_count; node++)
            assert_near(trees.covers[node], reached[node], 0);
    }
    finish_job(&job);
}

/* The squared error about each side's mean, of the target or of each class's indicator. */
static double error_of(const hbk_dataset *data, const bool *left) {
    double counts[2] = {0}, sums[2][MADE_CLASSES] = {0}, error = 0;
    for (size_t row = 0; row < data->features->rows; row++) {
        const double target = data->targets[row];
        const bool classes = data->task == HBK_MULTICLASS;
        counts[left[row]]++;
        sums[left[row]][classes ? (size_t)target : 0] += classes ? 1 : target;
        error += classes ? 1 : target * target;
    }
    for (int side = 0; side < 2; side++)
        for (size_t label = 0; counts[side] > 0 && label < MADE_CLASSES; label++)
            error -= sums[side][label] * sums[side][label] / counts[side];
    return error;
}

/* Tries every threshold with missing values on either side, or every set of levels. */
static double least_error(const hbk_dataset *data, bool *left) {
    const hbk_table *table = data->features;
    const bool category = table->columns[0].type == HBK_CATEGORY;
    double least = INFINITY;
    for (size_t choice = 0; choice < (category ? 256 : 2 * table->rows); choice++) {
        for (size_t row = 0; row < table->rows; row++) {
            const double value = cell_value(table, row, 0);
            left[row] = isnan(value) ? choice & 1
                        : category   ? choice >> ((int)value + 1) & 1
                                     : value <= cell_value(table, choice / 2, 0);
        }
        least = fmin(least, error_of(data, left));
    }
    return least;
}

TEST(a_split_is_the_best_that_brute_force_finds) {
    hbk_job job = start_job(1);
    for (size_t trial = 0; trial < 90; trial++) {
        const size_t feature = trial / 3 % 3, rows = trial / 9 % 2 ? 40 : 200;
        hbk_dataset data = make_training_set(&job, trial % 3, rows, trial);
        if (feature == CODED && data.task == HBK_MULTICLASS)
            continue; /* there the order of levels is a heuristic */
        data.features = &(hbk_table){rows, 1, &data.features->columns[feature]};
        const hbk_trees trees =
            grow_forest(&job, &data, "trees=1 max_depth=1 sampling=none level_cost=0").trees;
        bool left[200];
        for (size_t row = 0; row < rows; row++)
            left[row] = hbk_goes_left(&trees, trees.nodes, cell_value(data.features, row, 0));
        const double found = error_of(&data, left);
        assert_near(found, least_error(&data, left), 1e-4);
    }
    finish_job(&job);
}

TEST(one_row_or_no_feature_gives_a_constant) {
    hbk_job job = start_job(2);
    for (size_t i = 0; i < HBK_COUNT(unsampled); i++) {
        const hbk_dataset single = make_training_set(&job, sampled[i].task, 1, i);
        const hbk_trees lone = cook(&job, &sampled[i], &single);
        assert_int_equal(lone.node_count, lone.count);
        assert_true(isfinite(walk_trees(&lone, single.features, 0, 0)));
        hbk_dataset blind = make_training_set(&job, unsampled[i].task, 100, i);
        blind.features = &(hbk_table){.rows = 100};
        const hbk_trees constant = cook(&job, &unsampled[i], &blind);
        assert_int_equal(constant.node_count, constant.count);
    }
    finish_job(&job);
}

static bool allow_a_few(void *calls, const char *stage, double fraction) {
    (void)stage, (void)fraction;
    return ++*(int *)calls < 40;
}

TEST(growing_can_be_cancelled_and_needs_some_weight) {
    hbk_error error;
    hbk_job job = start_job(2);
    hbk_dataset data = make_training_set(&job, HBK_BINARY, 500, 0);
    hbk_forest_options forest_options = {0};
    hbk_boost_options boost_options;
    parse_settings(&job, hbk_forest_options_declared, &forest_options, "trees=100000");
    parse_settings(&job, hbk_boost_options_declared, &boost_options, "trees=100000");
    hbk_forest forest;
    hbk_boosted boosted;
    int calls = 0;
    hbk_context_on_progress(job.context, allow_a_few, &calls);
    assert_int_equal(hbk_grow_forest(&job, &data, &forest_options, &forest, &error), HBK_CANCELLED);
    calls = 0;
    hbk_context_begin(job.context, 0);
    assert_int_equal(hbk_boost(&job, &data, &boost_options, NULL, &boosted, &error), HBK_CANCELLED);
    data.weights = make_weights(&job, 500, 0, 0);
    assert_fails(hbk_grow_forest(&job, &data, &forest_options, &forest, &error), HBK_BAD_DATA,
                 "weight above 0");
    finish_job(&job);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_and_instruction_sets_give_the_same_bytes),
        cmocka_unit_test(a_row_of_weight_0_is_absent),
        cmocka_unit_test(a_row_of_weight_k_is_k_copies),
        cmocka_unit_test(the_scale_of_relative_weights_does_not_matter),
        cmocka_unit_test(covers_count_the_rows_that_the_saved_splits_send_there),
        cmocka_unit_test(a_split_is_the_best_that_brute_force_finds),
        cmocka_unit_test(one_row_or_no_feature_gives_a_constant),
        cmocka_unit_test(growing_can_be_cancelled_and_needs_some_weight),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
