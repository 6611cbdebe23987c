/* The public ways to score, as a service would use them. */
#include "score/score.h"
#include "support/check.h"
#include "support/job.h"
#include "support/random_model.h"

#include <pthread.h>

static const model_shape shape = {40, 6, 0.05, 2, 20, 1, 9};

static double margin_of(const hbk_model *model, double x0, double x1, double x2) {
    double margin;
    hbk_predictor_margins(&model->predictor, (double[]){x0, x1, x2}, &margin);
    return margin;
}

TEST(cells_are_read_as_a_file_is) {
    hbk_error error;
    hbk_model *model = random_model(shape);
    hbk_scorer *scorer;
    double score;
    assert_ok(hbk_scorer_new(model, &scorer, &error));
    assert_ok(hbk_score_cells(scorer, (const char *[]){" 0.3", "1e0", "4.0"}, HBK_SCALE_SCORE,
                              &score, &error));
    assert_near(score, 1 / (1 + exp(-margin_of(model, 0.3, 1, 4))), 1e-15);
    assert_ok(hbk_score_cells(scorer, (const char *[]){NULL, "N/A", "new"}, HBK_SCALE_MARGIN,
                              &score, &error));
    assert_near(score, margin_of(model, NAN, NAN, NAN), 0);
    assert_ok(
        hbk_score_numbers(scorer, (double[]){INFINITY, 0.2, 77}, HBK_SCALE_MARGIN, &score, &error));
    assert_near(score, margin_of(model, NAN, 0.2, NAN), 0);
    assert_fails(hbk_score_cells(scorer, (const char *[]){"1", "many", "4"}, HBK_SCALE_SCORE,
                                 &score, &error),
                 HBK_BAD_DATA, "x1: 'many'");
    hbk_scorer_free(scorer);
    hbk_model_free(model);
}

TEST(imported_trees_compare_infinity) {
    hbk_error error;
    hbk_model *model = random_model(shape);
    hbk_job job = start_job(1);
    hbk_scorer *scorer;
    model->source = "LightGBM";
    const double row[] = {INFINITY, -INFINITY, 4}, expected = margin_of(model, 1e300, -1e300, 4);
    const hbk_matrix matrix = {row, false, 1, 3, 3, 1};
    double margins[3];
    assert_true(expected != margin_of(model, NAN, NAN, 4));
    assert_ok(hbk_scorer_new(model, &scorer, &error));
    assert_ok(hbk_score_numbers(scorer, row, HBK_SCALE_MARGIN, &margins[0], &error));
    assert_ok(hbk_score_cells(scorer, (const char *[]){"inf", " -inf", "4"}, HBK_SCALE_MARGIN,
                              &margins[1], &error));
    assert_ok(hbk_score_matrix(job.context, model, &matrix, HBK_SCALE_MARGIN, &margins[2], &error));
    for (size_t i = 0; i < HBK_COUNT(margins); i++)
        assert_near(margins[i], expected, 0);
    hbk_scorer_free(scorer);
    finish_job(&job);
    hbk_model_free(model);
}

TEST(a_matrix_binds_by_name_or_else_by_position) {
    hbk_error error;
    hbk_model *model = random_model(shape);
    hbk_job job = start_job(2);
    const float values[] = {1, 0.5F, 3, 2, NAN, 0};
    double margins[2];
    hbk_matrix matrix = {values, true, 2, 3, 3, 1};
    assert_ok(hbk_score_matrix(job.context, model, &matrix, HBK_SCALE_MARGIN, margins, &error));
    assert_near(margins[0], margin_of(model, 1, 0.5, 3), 0);
    assert_near(margins[1], margin_of(model, 2, NAN, 0), 0);
    matrix.names = (const char *[]){"x2", "x1", "x0"};
    assert_ok(hbk_score_matrix(job.context, model, &matrix, HBK_SCALE_MARGIN, margins, &error));
    assert_near(margins[0], margin_of(model, 3, 0.5, 1), 0);
    matrix = (hbk_matrix){values, true, 3, 2, 2, 1};
    assert_fails(hbk_score_matrix(job.context, model, &matrix, HBK_SCALE_MARGIN, margins, &error),
                 HBK_BAD_DATA, "needs exactly 3");
    finish_job(&job);
    hbk_model_free(model);
}

typedef struct service_thread {
    const hbk_model *model;
    pthread_barrier_t *start;
    double margin;
    pthread_t thread;
} service_thread;

static void *serve(void *argument) {
    service_thread *own = argument;
    hbk_error error;
    hbk_scorer *scorer;
    pthread_barrier_wait(own->start);
    if (hbk_scorer_new(own->model, &scorer, &error) != HBK_OK ||
        hbk_score_numbers(scorer, (double[]){0.1, 0.7, 2}, HBK_SCALE_MARGIN, &own->margin,
                          &error) != HBK_OK)
        own->margin = NAN;
    hbk_scorer_free(scorer);
    return NULL;
}

TEST(threads_may_race_to_build_the_engine) {
    hbk_model *model = random_model((model_shape){30, 12, 0.02, 2, 20, 1, 9});
    service_thread threads[6];
    pthread_barrier_t start;
    pthread_barrier_init(&start, NULL, HBK_COUNT(threads));
    for (size_t i = 0; i < HBK_COUNT(threads); i++) {
        threads[i] = (service_thread){model, &start};
        assert_int_equal(pthread_create(&threads[i].thread, NULL, serve, &threads[i]), 0);
    }
    for (size_t i = 0; i < HBK_COUNT(threads); i++) {
        pthread_join(threads[i].thread, NULL);
        assert_near(threads[i].margin, margin_of(model, 0.1, 0.7, 2), 0);
    }
    pthread_barrier_destroy(&start);
    hbk_model_free(model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cells_are_read_as_a_file_is),
        cmocka_unit_test(imported_trees_compare_infinity),
        cmocka_unit_test(a_matrix_binds_by_name_or_else_by_position),
        cmocka_unit_test(threads_may_race_to_build_the_engine),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
