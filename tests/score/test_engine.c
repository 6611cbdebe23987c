/* Every way of scoring gives the bits of the plain definition. */
#include "score/engine.h"
#include "score/score.h"
#include "score/stretch.h"
#include "support/check.h"
#include "support/job.h"
#include "support/random_model.h"

static double *plain_margins(const hbk_model *model, const hbk_table *rows, hbk_arena *arena) {
    hbk_error error;
    const size_t outputs = model->predictor.outputs;
    double *margins, *values;
    assert_ok(HBK_NEW(arena, margins, rows->rows * outputs, &error));
    assert_ok(HBK_NEW(arena, values, rows->column_count, &error));
    for (size_t row = 0; row < rows->rows; row++) {
        hbk_features_row(rows, row, values);
        hbk_predictor_margins(&model->predictor, values, margins + row * outputs);
    }
    return margins;
}

static void check_single_rows(const hbk_model *model, const hbk_table *rows, const double *expected,
                              hbk_arena *arena) {
    hbk_error error;
    const size_t outputs = hbk_score_width(model);
    hbk_scorer *scorer;
    double *margins, *values;
    assert_ok(HBK_NEW(arena, margins, outputs, &error));
    assert_ok(HBK_NEW(arena, values, rows->column_count, &error));
    assert_ok(hbk_scorer_new(model, &scorer, &error));
    for (size_t row = 0; row < HBK_MIN(rows->rows, 300); row++) {
        hbk_features_row(rows, row, values);
        assert_ok(hbk_score_numbers(scorer, values, HBK_SCALE_MARGIN, margins, &error));
        assert_memory_equal(margins, expected + row * outputs, outputs * sizeof *margins);
    }
    hbk_scorer_free(scorer);
}

/* Returns the model, with its engine, for the caller to see that the case is the one it meant. */
static hbk_model *check_shape(model_shape shape, size_t row_count) {
    hbk_error error;
    hbk_model *model = random_model(shape);
    const size_t size = row_count * model->predictor.outputs;
    for (int floats = 0; floats < 2; floats++) {
        hbk_job job = start_job(floats ? 3 : 1);
        const hbk_table rows = random_rows(shape, row_count, floats, job.arena);
        const double *expected = plain_margins(model, &rows, job.arena);
        check_single_rows(model, &rows, expected, job.arena);
        for (hbk_isa isa = HBK_ISA_BASELINE; isa <= hbk_isa_best(); isa++) {
            double *margins;
            assert_ok(HBK_NEW(job.arena, margins, size, &error));
            hbk_context_force_isa(job.context, isa);
            assert_ok(
                hbk_score_features(job.context, model, &rows, HBK_SCALE_MARGIN, margins, &error));
            assert_memory_equal(margins, expected, size * sizeof *margins);

            /* So few rows go one at a time. */
            hbk_table few = rows;
            few.rows = HBK_MIN(row_count, 31);
            memset(margins, 0, size * sizeof *margins);
            assert_ok(
                hbk_score_features(job.context, model, &few, HBK_SCALE_MARGIN, margins, &error));
            assert_memory_equal(margins, expected,
                                few.rows * hbk_score_width(model) * sizeof *margins);
        }
        finish_job(&job);
    }
    return model;
}

static const hbk_engine *engine_of(const hbk_model *model) {
    hbk_error error;
    const hbk_engine *engine;
    assert_ok(hbk_engine_of(model, &engine, &error));
    return engine;
}

TEST(trees_of_every_crown_size) {
    for (size_t depth = 0; depth <= 9; depth++)
        for (int ragged = 0; ragged < 2; ragged++)
            hbk_model_free(check_shape(
                (model_shape){12, depth, ragged * 0.15, 5, 300, 2, 70, .seed = depth}, 600));
}

TEST(nearly_full_trees_are_padded) {
    for (size_t classes = 0; classes <= 3; classes += 3) {
        hbk_model *model = check_shape((model_shape){27, 6, 0.08, 4, 300, 2, 200, classes}, 600);
        assert_int_equal(engine_of(model)->full_depth, 6);
        assert_true(engine_of(model)->split_count < 27 * 63UL);
        hbk_model_free(model);
    }
}

TEST(any_number_of_rows) {
    const size_t counts[] = {0, 1, 31, 32, 33, 127, 129, 511, 512, 513, 1024, 1500};
    for (size_t i = 0; i < HBK_COUNT(counts); i++)
        hbk_model_free(check_shape((model_shape){20, 5, 0.1, 4, 9, 1, 5}, counts[i]));
}

TEST(large_trees_go_in_stretches) {
    for (size_t categories = 0; categories <= 2; categories += 2) {
        hbk_model *model = check_shape((model_shape){12, 14, 0.03, 8, 250, categories, 40}, 5000);
        assert_true(hbk_stretch_blocks(engine_of(model)) > 1);
        hbk_model_free(model);
    }
}

TEST(chains_of_depth_1000) {
    hbk_model_free(check_shape((model_shape){3, HBK_MOST_DEPTH, 1, 30, 50, 1, 9}, 700));
}

TEST(more_trees_than_one_row_walks_at_once) {
    hbk_model_free(check_shape((model_shape){1100, 2, 0.1, 3, 20}, 100));
}

TEST(many_classes) {
    for (size_t depth = 4; depth <= 10; depth += 6)
        for (int wide = 0; wide < 2; wide++)
            hbk_model_free(check_shape(
                (model_shape){10, depth, 0.05, 4, 30, 1, 20, 5, .wide_leaves = wide}, 700));
}

TEST(more_thresholds_than_one_code_holds) {
    hbk_model *model = check_shape((model_shape){300, 8, 0, 1, 1000000}, 600);
    assert_true(engine_of(model)->coder_count > 1);
    hbk_model_free(model);
}

TEST(categories_of_many_levels) {
    hbk_model *model = check_shape((model_shape){30, 5, 0, 1, 10, 2, 5000}, 600);
    assert_non_null(engine_of(model));
    hbk_model_free(model);
    model = check_shape((model_shape){4, 5, 0, 1, 10, 1, 100000}, 600);
    assert_null(engine_of(model));
    hbk_model_free(model);
}

TEST(a_few_rows_build_no_engine) {
    hbk_error error;
    const model_shape shape = {10, 12, 0, 5, 100};
    hbk_model *model = random_model(shape);
    hbk_job job = start_job(1);
    double margins[300];
    hbk_table rows = random_rows(shape, 20, false, job.arena);
    assert_ok(hbk_score_features(job.context, model, &rows, HBK_SCALE_MARGIN, margins, &error));
    assert_false(hbk_has_engine(model));
    rows = random_rows(shape, 300, false, job.arena);
    assert_ok(hbk_score_features(job.context, model, &rows, HBK_SCALE_MARGIN, margins, &error));
    assert_true(hbk_has_engine(model));
    finish_job(&job);
    hbk_model_free(model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(trees_of_every_crown_size),
        cmocka_unit_test(nearly_full_trees_are_padded),
        cmocka_unit_test(any_number_of_rows),
        cmocka_unit_test(large_trees_go_in_stretches),
        cmocka_unit_test(chains_of_depth_1000),
        cmocka_unit_test(more_trees_than_one_row_walks_at_once),
        cmocka_unit_test(many_classes),
        cmocka_unit_test(more_thresholds_than_one_code_holds),
        cmocka_unit_test(categories_of_many_levels),
        cmocka_unit_test(a_few_rows_build_no_engine),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
