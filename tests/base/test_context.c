#include "support/check.h"
#include "support/job.h"

#include <stdatomic.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static hbk_status add_index(void *sum, size_t index, size_t worker, hbk_error *error) {
    *(atomic_size_t *)sum += index;
    return worker < 4 ? HBK_OK : HBK_FAIL(error, HBK_BAD_DATA, "worker %zu", worker);
}

static bool sums_right(hbk_context *context) {
    hbk_error error;
    atomic_size_t sum = 0;
    return hbk_parallel(context, "adding", 100, add_index, &sum, &error) == HBK_OK && sum == 4950;
}

TEST(every_task_runs_once) {
    hbk_job job = start_job(4);
    for (int round = 0; round < 500; round++)
        assert_true(sums_right(job.context));
    finish_job(&job);
}

static hbk_status run_nested(void *context, size_t index, size_t worker, hbk_error *error) {
    return sums_right(context) ? HBK_OK : HBK_FAIL(error, HBK_BAD_DATA, "%zu %zu", index, worker);
}

TEST(loops_nest) {
    hbk_error error;
    hbk_job job = start_job(4);
    assert_ok(hbk_parallel(job.context, NULL, 20, run_nested, job.context, &error));
    finish_job(&job);
}

static hbk_status fail_from_seven(void *shared, size_t index, size_t worker, hbk_error *error) {
    (void)shared, (void)worker;
    return index < 7 ? HBK_OK : HBK_FAIL(error, HBK_BAD_DATA, "task %zu.", index);
}

TEST(the_first_failure_is_reported) {
    hbk_error error;
    hbk_job job = start_job(4);
    for (int round = 0; round < 100; round++)
        assert_fails(hbk_parallel(job.context, NULL, 50, fail_from_seven, NULL, &error),
                     HBK_BAD_DATA, "task 7.");
    finish_job(&job);
}

static bool keep_stage(void *kept, const char *stage, double fraction) {
    (void)fraction;
    snprintf(kept, 100, "%s", stage);
    return true;
}

static void a_stage_is_shown_within_its_part(void **state) {
    (void)state;
    char shown[100];
    hbk_error error;
    hbk_context *context;
    assert_int_equal(hbk_context_new(1, &context, &error), HBK_OK);
    hbk_context_on_progress(context, keep_stage, shown);
    hbk_progress_within(context, HBK_PART, "fold %d", 1);
    hbk_progress_within(context, HBK_STEP_OF_PART, "tuning");
    assert_int_equal(hbk_progress(context, "boosting", 0, &error), HBK_OK);
    assert_string_equal(shown, "fold 1, tuning: boosting");
    hbk_progress_within(context, HBK_PART, "fold %d", 2);
    assert_int_equal(hbk_progress(context, NULL, 0, &error), HBK_OK);
    assert_string_equal(shown, "fold 2: boosting");
    hbk_context_free(context);
}

static bool stop_at_half(void *user, const char *stage, double fraction) {
    (void)user, (void)stage;
    return fraction < 0.5;
}

TEST(progress_can_cancel) {
    hbk_error error;
    hbk_job job = start_job(1);
    atomic_size_t sum = 0;
    hbk_context_on_progress(job.context, stop_at_half, NULL);
    assert_fails(hbk_parallel(job.context, "adding", 10, add_index, &sum, &error), HBK_CANCELLED,
                 "interrupted");
    assert_int_equal(sum, 0 + 1 + 2 + 3 + 4);
    finish_job(&job);
}

TEST(threads_survive_fork) {
    hbk_job job = start_job(4);
    assert_true(sums_right(job.context));
    const pid_t child = fork();
    if (child == 0)
        _exit(sums_right(job.context) ? 0 : 1);
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    finish_job(&job);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stage_is_shown_within_its_part),
        cmocka_unit_test(every_task_runs_once),
        cmocka_unit_test(loops_nest),
        cmocka_unit_test(the_first_failure_is_reported),
        cmocka_unit_test(progress_can_cancel),
        cmocka_unit_test(threads_survive_fork),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
