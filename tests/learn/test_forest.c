#include "support/check.h"
#include "support/grown.h"
#include "support/job.h"

/* The mean squared error of a row's outputs, from `scores` or else from the trees. */
static double squared_error(const hbk_dataset *data, const hbk_trees *trees, const double *scores) {
    const size_t rows = data->features->rows, outputs = hbk_dataset_outputs(data);
    double sum = 0;
    for (size_t row = 0; row < rows; row++)
        for (size_t output = 0; output < outputs; output++) {
            const double target = data->targets[row];
            const double score = scores ? scores[row * outputs + output]
                                        : walk_trees(trees, data->features, row, output);
            sum += pow(score - (outputs > 1 ? target == (double)output : target), 2);
        }
    return sum / (double)rows;
}

TEST(a_full_tree_remembers_every_row) {
    hbk_job job = start_job(1);
    for (hbk_model_task task = HBK_BINARY; task <= HBK_REGRESSION; task++) {
        const hbk_dataset data = make_training_set(&job, task, 1000, 1);
        const hbk_forest forest = grow_forest(&job, &data, "trees=1 sampling=none shrinkage=0");
        assert_near(squared_error(&data, &forest.trees, NULL), 0, 1e-12);
        assert_true(isnan(forest.out_of_bag[0]));
    }
    finish_job(&job);
}

TEST(out_of_bag_error_is_that_of_new_rows) {
    hbk_job job = start_job(2);
    for (hbk_model_task task = HBK_BINARY; task <= HBK_REGRESSION; task++) {
        const hbk_dataset data = make_training_set(&job, task, 4000, 1);
        const hbk_dataset fresh = make_training_set(&job, task, 4000, 2);
        const hbk_forest forest = grow_forest(&job, &data, "trees=60 min_leaf=3");
        const double expected = squared_error(&fresh, &forest.trees, NULL);
        assert_near(squared_error(&data, NULL, forest.out_of_bag), expected, 0.1 * expected);
        assert_true(squared_error(&data, &forest.trees, NULL) < 0.6 * expected);
        assert_true(task != HBK_REGRESSION || expected < 1.2); /* the noise alone gives 1 */
        assert_true(forest.importance[SMOOTH] > forest.importance[CODED]);
        assert_true(forest.importance[CODED] > forest.importance[MADE_FEATURES - 1]);
        hbk_context_begin(job.context, 1);
        assert_memory_equal(grow_forest(&job, &data, "trees=60 min_leaf=3").out_of_bag,
                            forest.out_of_bag, 4000 * sizeof(double));
        hbk_context_begin(job.context, 2);
    }
    finish_job(&job);
}

TEST(probabilities_sum_to_1_and_two_classes_are_never_certain) {
    hbk_job job = start_job(2);
    const hbk_dataset classes = make_training_set(&job, HBK_MULTICLASS, 500, 1);
    const hbk_dataset binary = make_training_set(&job, HBK_BINARY, 500, 1);
    const hbk_trees several = grow_forest(&job, &classes, "trees=7 min_leaf=3").trees;
    const hbk_trees two = grow_forest(&job, &binary, "trees=7").trees;
    for (size_t row = 0; row < 500; row++) {
        double sum = 0;
        for (size_t label = 0; label < MADE_CLASSES; label++)
            sum += walk_trees(&several, classes.features, row, label);
        assert_near(sum, 1, 1e-6);
        assert_near(walk_trees(&two, binary.features, row, 0), 0.5, 0.4999);
    }
    finish_job(&job);
}

TEST(limits_on_depth_and_leaves_hold) {
    hbk_job job = start_job(2);
    const hbk_dataset data = make_training_set(&job, HBK_REGRESSION, 3000, 1);
    const hbk_trees trees = grow_forest(&job, &data, "trees=5 max_depth=7 min_leaf=12").trees;
    float least = INFINITY;
    for (size_t node = 0; node < trees.node_count; node++)
        least = fminf(least, trees.covers[node]);
    assert_near(least, 12, 0);
    assert_int_equal(trees.trees[0].depth, 7);
    finish_job(&job);
}

TEST(extreme_values_and_neighbouring_doubles_are_told_apart) {
    hbk_job job = start_job(1);
    double values[] = {-1.7e308, -1e-310, 0, 1, nextafter(1, 2), 1.8e15, 1.8e15 + 1, 1.7e308, NAN};
    for (int power = -200; power <= 200; power += 200) {
        double targets[HBK_COUNT(values)];
        for (size_t row = 0; row < HBK_COUNT(values); row++)
            targets[row] = (1e9 + (double)(row * 4 % 9)) * pow(10, power);
        const hbk_table table = {HBK_COUNT(values), 1, &(hbk_column){.numbers = values}};
        const hbk_dataset data = {&table, targets, NULL, HBK_REGRESSION};
        const hbk_trees trees = grow_forest(&job, &data, "trees=1 sampling=none").trees;
        for (size_t row = 0; row < table.rows; row++)
            assert_near(walk_trees(&trees, &table, row, 0), targets[row], 0);
    }
    finish_job(&job);
}

TEST(a_far_outlier_does_not_blind_the_other_rows) {
    hbk_job job = start_job(1);
    const hbk_dataset data = make_training_set(&job, HBK_REGRESSION, 1000, 1);
    ((double *)data.targets)[0] = 1e15;
    const hbk_forest forest = grow_forest(&job, &data, "trees=1 sampling=none");
    assert_near(squared_error(&data, &forest.trees, NULL), 0, 1e-12);
    finish_job(&job);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_far_outlier_does_not_blind_the_other_rows),
        cmocka_unit_test(a_full_tree_remembers_every_row),
        cmocka_unit_test(out_of_bag_error_is_that_of_new_rows),
        cmocka_unit_test(probabilities_sum_to_1_and_two_classes_are_never_certain),
        cmocka_unit_test(limits_on_depth_and_leaves_hold),
        cmocka_unit_test(extreme_values_and_neighbouring_doubles_are_told_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
