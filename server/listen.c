#include "listen.h"

#include "fail.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool is_loopback(const struct sockaddr *address) {
    if (address->sa_family == AF_INET6)
        return IN6_IS_ADDR_LOOPBACK(&((const struct sockaddr_in6 *)address)->sin6_addr);
    return ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr) >> 24 == IN_LOOPBACKNET;
}

static bool bind_to(const struct addrinfo *where, listener *made) {
    const int on = 1;
    struct sockaddr_storage bound;
    socklen_t size = sizeof bound;
    char host[64], port[8];
    made->socket = socket(where->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (made->socket < 0 ||
        setsockopt(made->socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
        bind(made->socket, where->ai_addr, where->ai_addrlen) != 0 ||
        listen(made->socket, SOMAXCONN) != 0 ||
        getsockname(made->socket, (struct sockaddr *)&bound, &size) != 0 ||
        getnameinfo((struct sockaddr *)&bound, size, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV) != 0)
        return false;
    const bool bracketed = where->ai_family == AF_INET6;
    snprintf(made->address, sizeof made->address, "%s%s%s:%s", bracketed ? "[" : "", host,
             bracketed ? "]" : "", port);
    return true;
}

hbk_status listen_on(const char *address, bool loopback_only, listener *made, hbk_error *error) {
    const char *colon = strrchr(address, ':');
    if (!colon || !colon[1] || strtoul(colon + 1, NULL, 10) > UINT16_MAX)
        return FAIL(HBK_BAD_USAGE, "listen: '%s' is not HOST:PORT", address);
    const int bracketed = address[0] == '[' && colon[-1] == ']';
    char host[256];
    snprintf(host, sizeof host, "%.*s", (int)(colon - address) - 2 * bracketed,
             address + bracketed);

    const struct addrinfo hints = {.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    struct addrinfo *where;
    const int fault = getaddrinfo(host, colon + 1, &hints, &where);
    if (fault)
        return FAIL(HBK_BAD_USAGE, "listen: '%s': %s", address, gai_strerror(fault));
    hbk_status status = HBK_OK;
    if (loopback_only && !is_loopback(where->ai_addr))
        status = FAIL(HBK_BAD_USAGE, "listen: others can reach %s, so it needs --token-file", host);
    else if (!bind_to(where, made))
        status = FAIL(HBK_IO_FAILED, "cannot listen on %s: %s", address, strerror(errno));
    freeaddrinfo(where);
    return status;
}
