#include "base/context.h"

#include "base/pool.h"

#include <pthread.h>
#include <sched.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

struct hbk_context {
    hbk_isa isa;
    size_t usual_threads, threads;
    hbk_pool *pool;
    hbk_progress_callback *callback;
    void *user;
    atomic_bool cancelled;

    /* Only the calling thread writes these, and only it reads the last three. */
    bool sharing;
    pthread_t caller;
    const char *stage;
    double fraction;
    char within[HBK_STEP_OF_PART + 1][40];
};

typedef struct shared_loop {
    hbk_context *context;
    const char *stage;
    size_t count;
    hbk_task *task;
    void *shared;
    atomic_size_t next;

    pthread_mutex_t failure_lock;
    size_t failed_index;
    hbk_status status;
    hbk_error *error;
} shared_loop;

static size_t available_cores(void) {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (size_t)CPU_COUNT(&cores) : 1;
}

hbk_status hbk_context_new(int threads, hbk_context **context, hbk_error *error) {
    *context = NULL;
    if (threads < 0 || threads > HBK_MOST_THREADS)
        return HBK_FAIL(error, HBK_BAD_USAGE, "threads: %d is not from 0 to %d", threads,
                        HBK_MOST_THREADS);
    hbk_isa isa;
    HBK_TRY(hbk_isa_choose(&isa, error));
    *context = calloc(1, sizeof **context);
    if (!*context)
        return HBK_OUT_OF_MEMORY(error);
    (*context)->isa = isa;
    (*context)->usual_threads = threads ? (size_t)threads : available_cores();
    hbk_context_begin(*context, 0);
    return HBK_OK;
}

void hbk_context_free(hbk_context *context) {
    if (context)
        hbk_pool_free(context->pool);
    free(context);
}

void hbk_context_on_progress(hbk_context *context, hbk_progress_callback *callback, void *user) {
    context->callback = callback;
    context->user = user;
}

void hbk_context_begin(hbk_context *context, size_t threads) {
    context->threads = threads ? threads : context->usual_threads;
    context->cancelled = false;
    context->stage = "working";
    context->fraction = -1;
    context->within[HBK_PART][0] = context->within[HBK_STEP_OF_PART][0] = '\0';
}

void hbk_context_force_isa(hbk_context *context, hbk_isa isa) {
    context->isa = isa;
}

size_t hbk_threads(const hbk_context *context) {
    return context->threads;
}

hbk_isa hbk_context_isa(const hbk_context *context) {
    return context->isa;
}

void hbk_progress_within(hbk_context *context, hbk_progress_level level, const char *format, ...) {
    if (context->sharing)
        return;
    context->within[HBK_STEP_OF_PART][0] = '\0';
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(context->within[level], sizeof context->within[level], format, arguments);
    va_end(arguments);
}

static bool may_go_on(const hbk_context *context) {
    const char *part = context->within[HBK_PART], *step = context->within[HBK_STEP_OF_PART];
    if (!*part && !*step)
        return context->callback(context->user, context->stage, context->fraction);
    char stage[160];
    snprintf(stage, sizeof stage, "%s%s%s: %s", part, *part && *step ? ", " : "", step,
             context->stage);
    return context->callback(context->user, stage, context->fraction);
}

hbk_status hbk_progress(hbk_context *context, const char *stage, double fraction,
                        hbk_error *error) {
    if (stage && !context->sharing) {
        context->stage = stage;
        context->fraction = fraction;
    }
    const bool on_caller = !context->sharing || pthread_equal(pthread_self(), context->caller);
    if (on_caller && context->callback && !context->cancelled && !may_go_on(context))
        context->cancelled = true;
    return context->cancelled ? HBK_FAIL(error, HBK_CANCELLED, "interrupted") : HBK_OK;
}

static void record_failure(shared_loop *loop, size_t index, hbk_status status,
                           const hbk_error *error) {
    loop->next = loop->count;
    pthread_mutex_lock(&loop->failure_lock);
    if (loop->status == HBK_OK || index < loop->failed_index) {
        loop->failed_index = index;
        loop->status = status;
        *loop->error = *error;
    }
    pthread_mutex_unlock(&loop->failure_lock);
}

static void take_tasks(void *argument, size_t worker) {
    shared_loop *loop = argument;
    hbk_error error;
    for (size_t index; (index = loop->next++) < loop->count;) {
        if (worker == 0 && loop->stage) {
            loop->context->stage = loop->stage;
            loop->context->fraction = (double)index / (double)loop->count;
        }
        hbk_status status = hbk_progress(loop->context, NULL, 0, &error);
        if (status == HBK_OK)
            status = loop->task(loop->shared, index, worker, &error);
        if (status != HBK_OK)
            record_failure(loop, index, status, &error);
    }
}

hbk_status hbk_parallel(hbk_context *context, const char *stage, size_t count, hbk_task *task,
                        void *shared, hbk_error *error) {
    if (context->sharing || count <= 1) {
        for (size_t index = 0; index < count; index++) {
            HBK_TRY(hbk_progress(context, stage, 0, error));
            HBK_TRY(task(shared, index, 0, error));
        }
        return HBK_OK;
    }
    shared_loop loop = {.context = context,
                        .stage = stage,
                        .count = count,
                        .task = task,
                        .shared = shared,
                        .failure_lock = PTHREAD_MUTEX_INITIALIZER,
                        .error = error};
    context->caller = pthread_self();
    context->sharing = true;
    if (context->threads > 1)
        hbk_pool_run(&context->pool, context->threads, take_tasks, &loop);
    else
        take_tasks(&loop, 0);
    context->sharing = false;
    return loop.status;
}
