/* Threads that wait for a function to run. Unlike OpenMP's they survive `fork`, by being started
 * again in the child, and they sleep when idle. */
#ifndef HBK_BASE_POOL_H
#define HBK_BASE_POOL_H

#include <stddef.h>

typedef struct hbk_pool hbk_pool;
typedef void hbk_pool_work(void *shared, size_t worker);

/* Calls `work` as worker 0, and on up to `threads` - 1 others that are free to join before that
 * call returns; then waits for those. `*pool` starts as NULL. If threads cannot be started, fewer
 * do the work. */
void hbk_pool_run(hbk_pool **pool, size_t threads, hbk_pool_work *work, void *shared);

void hbk_pool_free(hbk_pool *pool);

#endif
