#include "lane.h"

#include <sys/eventfd.h>
#include <time.h>

static void move_all(exchange_list *to, exchange_list *from) {
    if (!from->first)
        return;
    *(to->first ? &to->last->next : &to->first) = from->first;
    to->last = from->last;
    *from = (exchange_list){0};
}

static void await_work(lane *own) {
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    until.tv_nsec += 20000000;
    until.tv_sec += until.tv_nsec / 1000000000;
    until.tv_nsec %= 1000000000;
    if (!own->waiting.first)
        pthread_cond_clockwait(&own->posted, &own->lock, CLOCK_MONOTONIC, &until);
}

static void *run(void *argument) {
    lane *own = argument;
    pthread_mutex_lock(&own->lock);
    while (!own->stopping) {
        exchange_list taken = {0};
        await_work(own);
        move_all(&taken, &own->waiting);
        pthread_mutex_unlock(&own->lock);
        own->work(own->decider, taken.first);
        pthread_mutex_lock(&own->lock);
        if (taken.first)
            eventfd_write(own->bell, 1);
        move_all(&own->finished, &taken);
    }
    pthread_mutex_unlock(&own->lock);
    return NULL;
}

bool lane_start(lane *made, hbk_decider *decider, lane_work *work, int bell) {
    *made = (lane){.decider = decider,
                   .work = work,
                   .bell = bell,
                   .lock = PTHREAD_MUTEX_INITIALIZER,
                   .posted = PTHREAD_COND_INITIALIZER};
    return pthread_create(&made->thread, NULL, run, made) == 0;
}

void lane_stop(lane *running) {
    pthread_mutex_lock(&running->lock);
    running->stopping = true;
    pthread_mutex_unlock(&running->lock);
    pthread_cond_signal(&running->posted);
    pthread_join(running->thread, NULL);
}

void lane_add(lane *to, exchange *added) {
    move_all(&to->gathered, &(exchange_list){added, added});
}

void lane_flush(lane *to) {
    if (!to->gathered.first)
        return;
    pthread_mutex_lock(&to->lock);
    move_all(&to->waiting, &to->gathered);
    pthread_mutex_unlock(&to->lock);
    pthread_cond_signal(&to->posted);
}

exchange *lane_take_finished(lane *from) {
    exchange_list taken = {0};
    pthread_mutex_lock(&from->lock);
    move_all(&taken, &from->finished);
    pthread_mutex_unlock(&from->lock);
    return taken.first;
}
