#include "watch.h"

#include <stdlib.h>
#include <sys/socket.h>

struct watched {
    struct watched *older, *newer;
    int socket;
    double since;
};

void on_connection(void *user, struct MHD_Connection *connection, void **state,
                   enum MHD_ConnectionNotificationCode event) {
    watch *all = user;
    struct watched *one = *state;
    if (event == MHD_CONNECTION_NOTIFY_STARTED) {
        const int socket =
            MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
        if (!(*state = one = malloc(sizeof *one))) {
            shutdown(socket, SHUT_RDWR);
            return;
        }
        *one = (struct watched){.older = all->newest, .socket = socket, .since = steady_now()};
        if (all->newest)
            all->newest->newer = one;
        all->newest = one;
    } else if (one) {
        if (one->older)
            one->older->newer = one->newer;
        *(one->newer ? &one->newer->older : &all->newest) = one->older;
        free(one);
    }
}

void watch_from(struct MHD_Connection *connection, double since) {
    struct watched *one =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    if (one)
        one->since = since;
}

void watch_sweep(watch *all) {
    const double now = steady_now();
    if (now < all->next_sweep)
        return;
    all->next_sweep = now + 0.25;
    for (const struct watched *one = all->newest; one; one = one->older)
        if (now - one->since > all->patience)
            shutdown(one->socket, SHUT_RDWR);
}
