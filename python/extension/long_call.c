#include "native.h"

#include <time.h>

/* Taking the GIL can mean waiting for another thread, so it is done seldom. */
#define SECONDS_BETWEEN_LOOKS 0.1

enum {
    MOST_IDLE = 8
};

/* Contexts between calls, so that their threads are started once. The GIL guards them. */
static struct {
    hbk_context *context;
    int threads;
} idle[MOST_IDLE];
static size_t idle_count;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static bool look_for_signals(void *user, const char *stage, double fraction) {
    (void)stage;
    (void)fraction;
    long_call *call = user;
    if (!call->raised && now() >= call->next_look) {
        PyEval_RestoreThread(call->thread);
        call->raised = PyErr_CheckSignals() < 0;
        call->thread = PyEval_SaveThread();
        call->next_look = now() + SECONDS_BETWEEN_LOOKS;
    }
    return !call->raised;
}

static hbk_context *take_idle(size_t index) {
    hbk_context *context = idle[index].context;
    memmove(&idle[index], &idle[index + 1], (--idle_count - index) * sizeof idle[0]);
    return context;
}

bool begin_long_call(long_call *call, int threads) {
    call->context = NULL;
    for (size_t i = idle_count; i-- > 0 && !call->context;)
        if (idle[i].threads == threads)
            call->context = take_idle(i);
    const hbk_status status =
        call->context ? HBK_OK : hbk_context_new(threads, &call->context, &call->error);
    if (status != HBK_OK)
        return raise_failure(status, &call->error);
    hbk_context_on_progress(call->context, look_for_signals, call);
    call->threads = threads;
    call->raised = false;
    call->next_look = now() + SECONDS_BETWEEN_LOOKS;
    call->thread = PyEval_SaveThread();
    return true;
}

bool end_long_call(long_call *call, hbk_status status) {
    PyEval_RestoreThread(call->thread);
    if (idle_count == MOST_IDLE)
        hbk_context_free(take_idle(0));
    idle[idle_count].context = call->context;
    idle[idle_count++].threads = call->threads;
    if (status != HBK_OK && !PyErr_Occurred()) /* by a signal's handler, or a black box */
        raise_failure(status, &call->error);
    return status == HBK_OK && !call->raised;
}
