/* What every step of one operation is handed. */
#ifndef HBK_BASE_JOB_H
#define HBK_BASE_JOB_H

#include "base/arena.h"
#include "base/context.h"
#include "base/result.h"

#include <stdint.h>

/* Its arena and its result are for the calling thread alone. */
typedef struct hbk_job {
    hbk_context *context;
    hbk_arena *arena; /* freed when the operation ends */
    hbk_result *result;
    uint64_t seed;
} hbk_job;

#endif
