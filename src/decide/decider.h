/* A decider's parts. A row becomes a case (case.h) under the `judging` lock, which needs no disk;
 * cases are then settled and logged (settle.h) under the `writing` lock, many to a commit. */
#ifndef HBK_DECIDE_DECIDER_H
#define HBK_DECIDE_DECIDER_H

#include "base/buffer.h"
#include "decide/setup.h"
#include "log/database.h"

#include <holdback/decider.h>

#include <pthread.h>

struct hbk_decider {
    hbk_decider_settings settings;
    hbk_secret secret;

    /* Replacing the setup takes both of these locks, `explaining` first. */
    hbk_setup *setup;
    pthread_mutex_t judging, explaining;
    hbk_buffer scratch;   /* under `judging` */
    hbk_context *context; /* under `explaining` */

    /* Two connections, or NULL for a decider that only scores. */
    hbk_log *log, *tidier;
    pthread_mutex_t writing, tidying;

    hbk_arena arena;
};

#endif
