#include "support/job.h"

#include "support/check.h"

hbk_job start_job(int threads) {
    hbk_error error;
    hbk_job job = {.arena = calloc(1, sizeof *job.arena)};
    assert_ok(hbk_context_new(threads, &job.context, &error));
    assert_ok(hbk_result_new(&job.result, &error));
    return job;
}

void finish_job(hbk_job *job) {
    hbk_result_free(job->result);
    hbk_context_free(job->context);
    hbk_arena_free(job->arena);
    free(job->arena);
}
