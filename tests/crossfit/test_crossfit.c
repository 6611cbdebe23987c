#include "base/random.h"
#include "crossfit/crossfit.h"
#include "support/check.h"
#include "support/job.h"

enum {
    ROWS = 3000
};

static double values[ROWS], chances[ROWS], targets[ROWS], weights[ROWS];

/* Every third row has no weight. */
static void crossfit(int threads, size_t flipped_row, double *answers) {
    hbk_error error;
    hbk_random random = hbk_random_stream(0, "test", 0);
    for (size_t row = 0; row < ROWS; row++) {
        values[row] = hbk_random_normal(&random);
        chances[row] = values[row] > 0 ? 0.8 : 0.1;
        targets[row] = (hbk_random_uniform(&random) < chances[row]) != (row == flipped_row);
        weights[row] = row % 3 > 0;
    }
    const hbk_table table = {ROWS, 1, &(hbk_column){"x", HBK_NUMBER, values}, "test"};
    const hbk_dataset data = {&table, targets, weights, HBK_BINARY, 2};
    hbk_job job = start_job(threads);
    assert_ok(hbk_crossfit(&job, &data, &(hbk_split_rules){0}, 5, answers, &error));
    finish_job(&job);
}

TEST(every_row_is_predicted_near_its_truth_at_any_thread_count) {
    static double answers[ROWS], again[ROWS];
    crossfit(1, ROWS, answers);
    crossfit(3, ROWS, again);
    assert_memory_equal(answers, again, sizeof answers);
    double distance = 0;
    for (size_t row = 0; row < ROWS; row++)
        distance += fabs(answers[row] - chances[row]) / ROWS;
    assert_near(distance, 0, 0.04);
}

TEST(a_label_changes_the_answers_of_others_but_not_its_own) {
    static double answers[ROWS], flipped[ROWS];
    crossfit(2, ROWS, answers);
    crossfit(2, 1, flipped);
    assert_near(flipped[1], answers[1], 0);
    assert_memory_not_equal(answers, flipped, sizeof answers);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_row_is_predicted_near_its_truth_at_any_thread_count),
        cmocka_unit_test(a_label_changes_the_answers_of_others_but_not_its_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
