/* A thread that takes all the exchanges that wait for it at once, and hands them back when done. */
#ifndef HOLDBACK_SERVER_LANE_H
#define HOLDBACK_SERVER_LANE_H

#include <holdback/decider.h>

#include <pthread.h>

/* One request and its answer. */
typedef struct exchange {
    struct exchange *next;
    struct MHD_Connection *connection; /* NULL for work that the server gave itself */
    const struct route *route;
    char *body;
    size_t length, capacity;
    double started;
    bool returned; /* from a lane */

    hbk_request *request;
    hbk_status status;
    hbk_error error;
} exchange;

typedef struct exchange_list {
    exchange *first, *last;
} exchange_list;

typedef void lane_work(hbk_decider *decider, exchange *first);

typedef struct lane {
    hbk_decider *decider;
    lane_work *work;
    int bell;               /* an eventfd, written when exchanges are finished */
    exchange_list gathered; /* the HTTP thread's alone */
    exchange_list waiting, finished;
    bool stopping;
    pthread_mutex_t lock;
    pthread_cond_t posted;
    pthread_t thread;
} lane;

/* With nothing to do for 20 ms, the thread calls `work` with NULL. */
bool lane_start(lane *made, hbk_decider *decider, lane_work *work, int bell);
void lane_stop(lane *running);

/* The thread sees nothing until the flush, so that one commit takes all that came together. */
void lane_add(lane *to, exchange *added);
void lane_flush(lane *to);

exchange *lane_take_finished(lane *from);

#endif
