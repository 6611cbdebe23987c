/* holdback-serve. One thread runs HTTP, parses and scores; what must wait goes to a lane's thread,
 * so a slow disk or a slow explanation holds up no one else. */
#ifndef HOLDBACK_SERVER_SERVER_H
#define HOLDBACK_SERVER_SERVER_H

#include "lane.h"
#include "metrics.h"
#include "watch.h"

#include <holdback/holdback.h>

#include <microhttpd.h>

enum {
    MOST_BODY_BYTES = 4 << 20,
    MOST_CONNECTIONS = 1000
};

typedef struct server {
    hbk_decider *decider;
    const char *token; /* NULL only on loopback */
    lane writes, chores;
    size_t open_requests, waiting; /* the second are those in a lane */
    bool closing;
    watch connections;
    metrics counts;
} server;

/* libmicrohttpd's callbacks; `user` is the server. */
enum MHD_Result on_request(void *user, struct MHD_Connection *connection, const char *path,
                           const char *method, const char *version, const char *upload,
                           size_t *upload_size, void **state);
void on_request_end(void *user, struct MHD_Connection *connection, void **state,
                    enum MHD_RequestTerminationCode why);

/* The lanes' work. */
void commit_exchanges(hbk_decider *decider, exchange *first);
void do_chores(hbk_decider *decider, exchange *first);

/* Starts a reload that no connection waits for. */
void start_reload(server *serving);

/* Lets the connections of a lane's finished exchanges be answered. */
void resume_finished(server *serving, lane *from);

/* Prints what the decider runs on, and its findings. */
void announce(hbk_decider *decider);

#endif
