#include "base/random.h"
#include "support/check.h"
#include "support/grown.h"
#include "support/job.h"

static double margin_of(const hbk_boosted *model, const hbk_table *table, size_t row,
                        size_t output) {
    return model->base[output] + walk_trees(&model->trees, table, row, output);
}

TEST(a_leaf_takes_the_penalised_newton_step) {
    hbk_job job = start_job(1);
    double values[] = {0, 0, 0, 0, 1, 1, 1, 1, 1, 1};
    const double targets[] = {0, 0, 0, 0, 1, 1, 1, 1, 0, 0};
    const hbk_table table = {10, 1, &(hbk_column){.numbers = values}};
    const hbk_dataset data = {&table, targets, NULL, HBK_BINARY};
    const hbk_boosted model =
        boost(&job, &data, "trees=1 learning_rate=0.5 l1=0.1 l2=2 shrinkage=0", NULL);
    assert_near(model.base[0], log(0.4 / 0.6), 1e-12);
    assert_near(walk_trees(&model.trees, &table, 0, 0), 0.5 * (-1.6 + 0.1) / (4 * 0.24 + 2), 1e-5);
    assert_near(walk_trees(&model.trees, &table, 9, 0), 0.5 * (1.6 - 0.1) / (6 * 0.24 + 2), 1e-5);
    finish_job(&job);
}

TEST(defaults_come_close_to_the_truth_and_pass_over_noisy_levels) {
    hbk_job job = start_job(2);
    const hbk_dataset data = make_training_set(&job, HBK_REGRESSION, 5000, 1);
    const hbk_dataset fresh = make_training_set(&job, HBK_REGRESSION, 2000, 2);
    const hbk_boosted model = boost(&job, &data, "", &(hbk_boost_extras){&fresh});
    double error = 0;
    for (size_t row = 0; row < 2000; row++)
        error +=
            pow(margin_of(&model, fresh.features, row, 0) - true_signal(fresh.features, row), 2);
    assert_near(error / 2000, 0, 0.06);
    assert_near(model.importance[MANY], 0, 0.01);
    assert_true(boost(&job, &data, "trees=150 level_cost=0", NULL).importance[MANY] > 0.05);
    finish_job(&job);
}

static double log_loss_of(const hbk_dataset *data, const double *margins) {
    const size_t outputs = hbk_dataset_outputs(data);
    double loss = 0;
    for (size_t row = 0; row < data->features->rows; row++, margins += outputs) {
        const size_t label = (size_t)data->targets[row];
        double total = outputs == 1;
        for (size_t output = 0; output < outputs; output++)
            total += exp(margins[output]);
        loss -= log(exp(outputs > 1 ? margins[label] : margins[0] * (double)label) / total);
    }
    return loss / (double)data->features->rows;
}

/* That of the true probabilities: each class is an interval of the signal plus a standard normal.
 */
static double least_log_loss(const hbk_dataset *data) {
    static const double two[] = {-99, 1, 99}, four[] = {-99, -1, 0.5, 2, 99};
    double loss = 0;
    for (size_t row = 0; row < data->features->rows; row++) {
        const double *ends = (data->task == HBK_BINARY ? two : four) + (size_t)data->targets[row];
        const double signal = true_signal(data->features, row);
        loss -= log((erf((ends[1] - signal) / M_SQRT2) - erf((ends[0] - signal) / M_SQRT2)) / 2);
    }
    return loss / (double)data->features->rows;
}

TEST(early_stopping_keeps_the_best_round_and_its_margins) {
    hbk_job job = start_job(2);
    for (hbk_model_task task = HBK_BINARY; task <= HBK_MULTICLASS; task++) {
        const hbk_dataset data = make_training_set(&job, task, 3000, 1);
        const hbk_dataset held = make_training_set(&job, task, 2500, 2);
        const size_t outputs = hbk_dataset_outputs(&data);
        const hbk_boosted model = boost(&job, &data, "learning_rate=0.2 patience=10 row_share=0.8",
                                        &(hbk_boost_extras){&held});
        assert_int_equal(model.rounds_tried, model.rounds + 10);
        assert_int_equal(model.trees.count, model.rounds * outputs);
        const double best = model.validation_losses[model.rounds - 1];
        for (size_t round = 0; round < model.rounds_tried; round++)
            assert_true(model.validation_losses[round] >= best);
        for (size_t cell = 0; cell < 2500 * outputs; cell++)
            assert_near(model.validation_margins[cell],
                        margin_of(&model, held.features, cell / outputs, cell % outputs), 1e-12);
        assert_near(log_loss_of(&held, model.validation_margins), best, 1e-12);
        assert_near(best / least_log_loss(&held), 1, 0.2);
    }
    finish_job(&job);
}

TEST(boosting_goes_on_from_initial_margins) {
    hbk_job job = start_job(1);
    for (hbk_model_task task = HBK_BINARY; task <= HBK_REGRESSION; task++) {
        const hbk_dataset data = make_training_set(&job, task, 1000, 1);
        const hbk_boost_extras watched = {&data};
        const hbk_boosted whole =
            boost(&job, &data, "trees=6 noise=0 split_share=1 max_depth=2", &watched);
        const double *start =
            boost(&job, &data, "trees=3 noise=0 split_share=1 max_depth=2", &watched)
                .validation_margins;
        const hbk_boosted rest = boost(&job, &data, "trees=3 noise=0 split_share=1 max_depth=2",
                                       &(hbk_boost_extras){&data, start, start});
        assert_near(rest.base[0], 0, 0);
        for (size_t cell = 0; cell < 1000 * hbk_dataset_outputs(&data); cell++)
            assert_near(rest.validation_margins[cell], whole.validation_margins[cell], 1e-5);
    }
    finish_job(&job);
}

TEST(a_quantile_has_its_share_of_new_rows_below_it_despite_an_outlier) {
    hbk_job job = start_job(2);
    const hbk_dataset data = make_training_set(&job, HBK_REGRESSION, 6000, 1);
    const hbk_dataset fresh = make_training_set(&job, HBK_REGRESSION, 4000, 2);
    ((double *)data.targets)[0] = 1e15;
    const char *settings[] = {"loss=absolute max_depth=3 learning_rate=0.2 trees=60",
                              "loss=quantile quantile=0.9 max_depth=3 learning_rate=0.2 trees=60"};
    for (size_t i = 0; i < 2; i++) {
        const hbk_boosted model = boost(&job, &data, settings[i], NULL);
        double below = 0, error = 0;
        for (size_t row = 0; row < 4000; row++) {
            const double margin = margin_of(&model, fresh.features, row, 0);
            below += fresh.targets[row] < margin;
            error += pow(margin - true_signal(fresh.features, row) - (i ? 1.2816 : 0), 2);
        }
        assert_near(below / 4000, i ? 0.9 : 0.5, 0.03);
        assert_near(error / 4000, 0, 0.15);
    }
    finish_job(&job);
}

TEST(the_poisson_loss_finds_the_logarithm_of_the_rate) {
    hbk_job job = start_job(2);
    hbk_dataset data = make_training_set(&job, HBK_REGRESSION, 5000, 1);
    hbk_random random = hbk_random_stream(0, "counts", 0);
    static double counts[5000];
    for (size_t row = 0; row < 5000; row++) {
        double left = exp(1 + true_signal(data.features, row) / 2);
        while ((left -= hbk_random_exponential(&random)) > 0)
            counts[row]++;
    }
    data.targets = counts;
    const hbk_boosted model = boost(&job, &data, "loss=poisson trees=150 max_depth=4", NULL);
    double error = 0;
    for (size_t row = 0; row < 5000; row++)
        error += pow(
            margin_of(&model, data.features, row, 0) - 1 - true_signal(data.features, row) / 2, 2);
    assert_int_equal(model.link, HBK_LINK_EXP);
    assert_near(error / 5000, 0, 0.03);
    finish_job(&job);
}

/* The worst fall in the margin as "smooth" rises, over some rows. */
static double worst_fall(const hbk_boosted *model, const hbk_table *table, double direction) {
    double worst = 0;
    for (size_t row = 0; row < 30; row++) {
        double *cell = &table->columns[SMOOTH].numbers[row], last = -INFINITY;
        const double kept = *cell;
        for (int step = -60; step <= 60; step++) {
            *cell = direction * step / 20;
            const double margin = margin_of(model, table, row, 0);
            worst = fmax(worst, last - margin);
            last = margin;
        }
        *cell = kept;
    }
    return worst;
}

TEST(monotone_constraints_hold_where_the_truth_is_not) {
    hbk_job job = start_job(2);
    const hbk_dataset data = make_training_set(&job, HBK_REGRESSION, 3000, 1);
    const char *settings[] = {"trees=60", "trees=60 increasing=smooth",
                              "trees=60 increasing=smooth loss=absolute",
                              "trees=60 decreasing=smooth"};
    for (size_t i = 0; i < HBK_COUNT(settings); i++) {
        const hbk_boosted model = boost(&job, &data, settings[i], NULL);
        const double fall = worst_fall(&model, data.features, i == 3 ? -1 : 1);
        assert_true(i == 0 ? fall > 0.05 : fall == 0);
        assert_true(i == 3 || model.importance[SMOOTH] > 0.3);
    }
    finish_job(&job);
}

TEST(settings_that_cannot_apply_are_refused) {
    static const struct {
        hbk_model_task task;
        const char *settings, *message;
    } cases[] = {
        {HBK_BINARY, "loss=poisson", "only a regression"},
        {HBK_REGRESSION, "loss=poisson", "labels of 0 or more"},
        {HBK_BINARY, "increasing=coded", "'coded' is a category"},
        {HBK_BINARY, "decreasing=z", "no feature is named 'z'"},
        {HBK_BINARY, "increasing=a decreasing=a", "both"},
        {HBK_MULTICLASS, "increasing=a", "4 classes"},
    };
    hbk_job job = start_job(1);
    for (size_t i = 0; i < HBK_COUNT(cases); i++) {
        hbk_error error;
        hbk_boost_options options;
        hbk_boosted model;
        const hbk_dataset data = make_training_set(&job, cases[i].task, 50, 1);
        parse_settings(&job, hbk_boost_options_declared, &options, cases[i].settings);
        assert_int_not_equal(hbk_boost(&job, &data, &options, NULL, &model, &error), HBK_OK);
        assert_contains(error.message, cases[i].message);
    }
    finish_job(&job);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_leaf_takes_the_penalised_newton_step),
        cmocka_unit_test(defaults_come_close_to_the_truth_and_pass_over_noisy_levels),
        cmocka_unit_test(early_stopping_keeps_the_best_round_and_its_margins),
        cmocka_unit_test(boosting_goes_on_from_initial_margins),
        cmocka_unit_test(a_quantile_has_its_share_of_new_rows_below_it_despite_an_outlier),
        cmocka_unit_test(the_poisson_loss_finds_the_logarithm_of_the_rate),
        cmocka_unit_test(monotone_constraints_hold_where_the_truth_is_not),
        cmocka_unit_test(settings_that_cannot_apply_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
