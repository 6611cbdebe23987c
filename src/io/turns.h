/* Lets the tasks of one `hbk_parallel` each do one step in the order of their indices, such as
 * reading their part of a file, while they do the rest at once. */
#ifndef HBK_IO_TURNS_H
#define HBK_IO_TURNS_H

#include "base/context.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct hbk_turns {
    atomic_size_t current, sleepers;
    pthread_mutex_t lock;
    pthread_cond_t passed;
} hbk_turns;

#define HBK_TURNS_START                                                                            \
    { .lock = PTHREAD_MUTEX_INITIALIZER, .passed = PTHREAD_COND_INITIALIZER }

/* Fails only if the call is cancelled. Otherwise the task must pass, even if its step fails. */
HBK_MUST_USE hbk_status hbk_await_turn(hbk_turns *turns, size_t index, hbk_context *context,
                                       hbk_error *error);
void hbk_pass_turn(hbk_turns *turns);

#endif
