#include "io/turns.h"

#include <sched.h>
#include <time.h>

/* A turn is mostly shorter than a sleep and a waking. */
enum {
    TRIES = 400,
    NAP_NANOSECONDS = 50000000
};

static void nap(hbk_turns *turns, size_t index) {
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    until.tv_nsec += NAP_NANOSECONDS;
    until.tv_sec += until.tv_nsec / 1000000000;
    until.tv_nsec %= 1000000000;
    pthread_mutex_lock(&turns->lock);
    turns->sleepers++;
    if (turns->current != index)
        pthread_cond_clockwait(&turns->passed, &turns->lock, CLOCK_MONOTONIC, &until);
    turns->sleepers--;
    pthread_mutex_unlock(&turns->lock);
}

hbk_status hbk_await_turn(hbk_turns *turns, size_t index, hbk_context *context, hbk_error *error) {
    for (int tries = 0; tries < TRIES && turns->current != index; tries++)
        sched_yield();
    while (turns->current != index) {
        HBK_TRY(hbk_progress(context, NULL, 0, error));
        nap(turns, index);
    }
    return HBK_OK;
}

void hbk_pass_turn(hbk_turns *turns) {
    turns->current++;
    if (turns->sleepers) {
        pthread_mutex_lock(&turns->lock);
        pthread_cond_broadcast(&turns->passed);
        pthread_mutex_unlock(&turns->lock);
    }
}
