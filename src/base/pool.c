#include "base/pool.h"

#include "base/text.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

struct hbk_pool {
    pid_t process;
    pthread_mutex_t lock;
    pthread_cond_t posted, finished;
    hbk_pool_work *work; /* NULL once the round is closed to latecomers */
    void *shared;
    size_t joined;
    bool stopping;
    atomic_size_t round, working;
    size_t capacity, started;
    pthread_t threads[];
};

/* Waking a sleeping thread takes longer than many rounds do, so look for some 100 µs first. */
enum {
    SPINS = 4000
};

static void relax(void) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb");
#endif
}

static void acquire(pthread_mutex_t *lock) {
    for (int spin = 0; spin < SPINS; spin++) {
        if (pthread_mutex_trylock(lock) == 0)
            return;
        relax();
    }
    pthread_mutex_lock(lock);
}

static void *serve(void *argument) {
    hbk_pool *pool = argument;
    const locale_t locale = hbk_locale_enter();
    for (size_t seen = 0;;) {
        for (int spin = 0; spin < SPINS && pool->round == seen; spin++)
            relax();
        acquire(&pool->lock);
        while (pool->round == seen)
            pthread_cond_wait(&pool->posted, &pool->lock);
        seen = pool->round;
        if (pool->stopping)
            break;
        hbk_pool_work *work = pool->work;
        if (work) {
            const size_t worker = ++pool->joined;
            pool->working++;
            pthread_mutex_unlock(&pool->lock);
            work(pool->shared, worker);
            acquire(&pool->lock);
            if (--pool->working == 0)
                pthread_cond_signal(&pool->finished);
        }
        pthread_mutex_unlock(&pool->lock);
    }
    pthread_mutex_unlock(&pool->lock);
    hbk_locale_leave(locale);
    return NULL;
}

static hbk_pool *start(size_t capacity) {
    hbk_pool *pool = calloc(1, sizeof *pool + capacity * sizeof(pthread_t));
    if (!pool)
        return NULL;
    pool->process = getpid();
    pool->capacity = capacity;
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->posted, NULL);
    pthread_cond_init(&pool->finished, NULL);
    /* Signals belong to the program's own threads. */
    sigset_t all, previous;
    sigfillset(&all);
    sigdelset(&all, SIGSEGV);
    sigdelset(&all, SIGBUS);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    while (pool->started < capacity &&
           pthread_create(&pool->threads[pool->started], NULL, serve, pool) == 0)
        pool->started++;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return pool;
}

static void post(hbk_pool *pool, hbk_pool_work *work, void *shared) {
    acquire(&pool->lock);
    pool->work = work;
    pool->shared = shared;
    pool->stopping = !work;
    pool->joined = 0;
    pool->round++;
    pthread_cond_broadcast(&pool->posted);
    pthread_mutex_unlock(&pool->lock);
}

static void close_round(hbk_pool *pool) {
    for (int spin = 0; spin < SPINS && pool->working; spin++)
        relax();
    acquire(&pool->lock);
    pool->work = NULL;
    while (pool->working)
        pthread_cond_wait(&pool->finished, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
}

void hbk_pool_run(hbk_pool **pool, size_t threads, hbk_pool_work *work, void *shared) {
    if (!*pool || (*pool)->process != getpid() || (*pool)->capacity != threads - 1) {
        hbk_pool_free(*pool);
        *pool = start(threads - 1);
    }
    if (*pool)
        post(*pool, work, shared);
    work(shared, 0);
    if (*pool)
        close_round(*pool);
}

void hbk_pool_free(hbk_pool *pool) {
    /* After `fork` the threads are gone, and the lock may be held for good. */
    if (pool && pool->process == getpid()) {
        post(pool, NULL, NULL);
        for (size_t i = 0; i < pool->started; i++)
            pthread_join(pool->threads[i], NULL);
        pthread_cond_destroy(&pool->posted);
        pthread_cond_destroy(&pool->finished);
        pthread_mutex_destroy(&pool->lock);
    }
    free(pool);
}
