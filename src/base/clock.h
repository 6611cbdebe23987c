/* A steady clock, for deadlines. */
#ifndef HBK_BASE_CLOCK_H
#define HBK_BASE_CLOCK_H

#include <time.h>

static inline double hbk_steady_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

#endif
