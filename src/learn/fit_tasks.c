#include "learn/fit_tasks.h"

/* Below this many cells for each thread, a fit gains little from sharing out its work. */
enum {
    CELLS_FOR_EACH_THREAD = 1 << 19
};

typedef struct running {
    const hbk_job *job;
    const hbk_fit_tasks *tasks;
    hbk_arena *arenas;
} running;

static hbk_status run_one(void *shared, size_t index, size_t worker, hbk_error *error) {
    (void)worker;
    const running *run = shared;
    const hbk_job job = {run->job->context, &run->arenas[index], .seed = run->job->seed};
    const hbk_status status = run->tasks->task(&job, run->tasks->shared, index, error);
    if (!run->tasks->keep_memory)
        hbk_arena_free(job.arena);
    return status;
}

hbk_status hbk_run_fits(const hbk_job *job, const hbk_fit_tasks *tasks, hbk_error *error) {
    running run = {job, tasks};
    HBK_TRY(HBK_NEW(job->arena, run.arenas, tasks->count, error));
    const size_t cells = tasks->table->rows * tasks->table->column_count;
    hbk_status status = HBK_OK;
    if (cells < CELLS_FOR_EACH_THREAD * HBK_MIN(tasks->count, hbk_threads(job->context)))
        status = hbk_parallel(job->context, tasks->stage, tasks->count, run_one, &run, error);
    else
        for (size_t index = 0; status == HBK_OK && index < tasks->count; index++)
            status = run_one(&run, index, 0, error);
    for (size_t index = 0; index < tasks->count; index++)
        hbk_arena_adopt(job->arena, &run.arenas[index]);
    hbk_arena_release(job->arena, run.arenas);
    return status;
}
