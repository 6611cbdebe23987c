/* Closes connections that take too long over a request. libmicrohttpd's own timeout starts again
 * with every byte, so a client that sends one now and then could keep its place for ever. */
#ifndef HOLDBACK_SERVER_WATCH_H
#define HOLDBACK_SERVER_WATCH_H

#include "clock.h"

#include <microhttpd.h>

typedef struct watch {
    struct watched *newest;
    double patience, next_sweep; /* seconds */
} watch;

/* libmicrohttpd's callback; `user` is the watch. */
void on_connection(void *user, struct MHD_Connection *connection, void **state,
                   enum MHD_ConnectionNotificationCode event);

/* Times the client from `since` on: INFINITY while it is the one that is kept waiting. */
void watch_from(struct MHD_Connection *connection, double since);

void watch_sweep(watch *all);

#endif
