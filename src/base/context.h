/* Sharing work among a context's threads, and reporting progress. */
#ifndef HBK_BASE_CONTEXT_H
#define HBK_BASE_CONTEXT_H

#include "base/isa.h"

#include <holdback/context.h>

#include <stddef.h>

enum {
    HBK_MOST_THREADS = 1024
};

/* Does task `index`. No two running tasks share a `worker`, which is below `hbk_threads`, so it
 * can index scratch space; results must not depend on it. */
typedef hbk_status hbk_task(void *shared, size_t index, size_t worker, hbk_error *error);

/* Runs tasks 0 to `count` - 1, started in order, and fails as the lowest failing one did. Called
 * from inside a task, it runs them in turn as worker 0. Progress is reported under `stage`; if
 * that is NULL, the call can still be cancelled. */
HBK_MUST_USE hbk_status hbk_parallel(hbk_context *context, const char *stage, size_t count,
                                     hbk_task *task, void *shared, hbk_error *error);

/* Fails with HBK_CANCELLED if the caller asks to stop. Tasks may call it; of theirs, only the
 * request to stop has an effect. */
HBK_MUST_USE hbk_status hbk_progress(hbk_context *context, const char *stage, double fraction,
                                     hbk_error *error);

/* Puts a name such as "fold 2 of 5" before the stages that follow, since each of many fits starts
 * again from 0. Naming a part ends its step, and "" ends either. From a task it has no effect. */
typedef enum hbk_progress_level {
    HBK_PART,
    HBK_STEP_OF_PART
} hbk_progress_level;
__attribute__((format(printf, 3, 4))) void
hbk_progress_within(hbk_context *context, hbk_progress_level level, const char *format, ...);

size_t hbk_threads(const hbk_context *context);
hbk_isa hbk_context_isa(const hbk_context *context);

/* Starts a call that may use `threads` threads; 0 means as many as the context was made with. */
void hbk_context_begin(hbk_context *context, size_t threads);

/* For tests that compare kernels. `isa` is at most `hbk_isa_best()`. */
void hbk_context_force_isa(hbk_context *context, hbk_isa isa);

#endif
