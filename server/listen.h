/* The listening socket. */
#ifndef HOLDBACK_SERVER_LISTEN_H
#define HOLDBACK_SERVER_LISTEN_H

#include <holdback/status.h>

#include <stdbool.h>

typedef struct listener {
    int socket;
    char address[96]; /* as bound, such as 127.0.0.1:8080 */
} listener;

/* `address` is HOST:PORT or [HOST]:PORT. Port 0 takes any that is free. */
hbk_status listen_on(const char *address, bool loopback_only, listener *made, hbk_error *error);

#endif
