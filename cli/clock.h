/* A steady clock for the programs, which see only the public API. */
#ifndef HOLDBACK_CLI_CLOCK_H
#define HOLDBACK_CLI_CLOCK_H

#include <time.h>

static inline double steady_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

#endif
