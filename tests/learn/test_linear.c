#include "learn/linear.h"
#include "support/check.h"
#include "support/job.h"
#include "support/mixed.h"

enum {
    ROWS = 4300,
    MOST_FEATURES = 64
};

typedef struct fitted {
    hbk_featurizer featurizer;
    hbk_table features;
    hbk_dataset data;
    hbk_predictor predictor;
} fitted;

static void fit_mixed(const hbk_job *job, hbk_model_task task, hbk_linear_options options,
                      fitted *made) {
    hbk_error error;
    hbk_feature_options feature_options = default_feature_options();
    feature_options.most_levels = 20;
    hbk_linear_fit fit;
    made->data = mixed_dataset(job->arena, ROWS, task);
    assert_ok(hbk_learn_features(job, &made->data, &feature_options, &made->featurizer,
                                 &made->features, &error));
    made->data.features = &made->features;
    assert_ok(hbk_fit_linear(job, &made->data, &made->featurizer, &options, &fit, &error));
    assert_true(fit.converged);
    made->predictor = fit.predictor;
}

TEST(the_bits_depend_on_neither_threads_nor_instruction_set) {
    for (hbk_model_task task = HBK_BINARY; task <= HBK_REGRESSION; task++) {
        hbk_job first = start_job(1), second = start_job(3);
        hbk_context_force_isa(first.context, task == HBK_BINARY
                                                 ? HBK_MIN(HBK_ISA_AVX2, hbk_isa_best())
                                                 : HBK_ISA_BASELINE);
        fitted a, b;
        fit_mixed(&first, task, (hbk_linear_options){0, NAN, 2}, &a);
        fit_mixed(&second, task, (hbk_linear_options){0, NAN, 2}, &b);
        assert_memory_equal(a.predictor.linear.weights, b.predictor.linear.weights,
                            a.predictor.linear.slot_count * a.predictor.outputs * sizeof(double));
        finish_job(&first);
        finish_job(&second);
    }
}

/* At the optimum the residuals sum to 0, which also shows that scoring uses the basis that was
 * fitted. */
TEST(predictions_add_up_to_the_labels) {
    for (hbk_model_task task = HBK_BINARY; task <= HBK_REGRESSION; task++) {
        hbk_job job = start_job(2);
        fitted made;
        fit_mixed(&job, task, (hbk_linear_options){task == HBK_BINARY ? 3 : 0, 1, 3}, &made);
        double residual = 0;
        for (size_t row = 0; row < ROWS; row++) {
            double features[MOST_FEATURES], answers[3];
            hbk_features_row(&made.features, row, features);
            hbk_predictor_margins(&made.predictor, features, answers);
            hbk_link_apply(made.predictor.link, made.predictor.outputs, 1, answers);
            const double target = made.data.targets[row];
            residual += answers[0] - (task == HBK_MULTICLASS ? target == 0 : target);
        }
        assert_near(residual / ROWS, 0, 1e-5);
        finish_job(&job);
    }
}

TEST(credits_sum_to_the_margin_and_average_0) {
    hbk_job job = start_job(2);
    fitted made;
    fit_mixed(&job, HBK_REGRESSION, (hbk_linear_options){0, 1, 3}, &made);
    double sums[MOST_FEATURES] = {0}, batch[ROWS] = {0};
    hbk_linear_add(&made.predictor.linear, &made.features, 0, ROWS, batch);
    for (size_t row = 0; row < ROWS; row++) {
        double features[MOST_FEATURES], credits[MOST_FEATURES] = {0}, margin = 0, total = 0;
        hbk_features_row(&made.features, row, features);
        hbk_linear_add_row(&made.predictor.linear, features, &margin);
        hbk_linear_credit(&made.predictor.linear, features, credits);
        hbk_linear_add_means(&made.predictor.linear, &total);
        for (size_t f = 0; f < MOST_FEATURES; f++) {
            total += credits[f];
            sums[f] += credits[f];
        }
        assert_near(batch[row], margin, 0);
        assert_near(total, margin, 1e-12);
    }
    for (size_t f = 0; f < MOST_FEATURES; f++)
        assert_near(sums[f] / ROWS, 0, 1e-9);
    finish_job(&job);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_bits_depend_on_neither_threads_nor_instruction_set),
        cmocka_unit_test(predictions_add_up_to_the_labels),
        cmocka_unit_test(credits_sum_to_the_margin_and_average_0),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
