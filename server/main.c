/* The program that `holdback serve` runs. It stands apart so that nothing else links
 * libmicrohttpd. */
#include "arguments.h"
#include "fail.h"
#include "help.h"
#include "listen.h"
#include "server.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <unistd.h>

enum {
    LISTEN,
    TOKEN_FILE,
    CERTIFICATE,
    KEY,
    TIMEOUT,
};

static const hbk_option_info OWN_OPTIONS[] = {
    [LISTEN] = {"listen", HBK_OPTION_TEXT, "HOST:PORT", "where to listen", "127.0.0.1:8080"},
    [TOKEN_FILE] = {"token-file", HBK_OPTION_TEXT, "FILE",
                    "holds the bearer token that clients must send; needed beyond loopback"},
    [CERTIFICATE] = {"certificate", HBK_OPTION_TEXT, "FILE", "serve TLS with this PEM certificate"},
    [KEY] = {"key", HBK_OPTION_TEXT, "FILE", "its PEM private key, if in a file of its own"},
    [TIMEOUT] = {"timeout", HBK_OPTION_TEXT, "SECONDS",
                 "close a connection that takes longer to send its next whole request", "30"},
    {0},
};

enum {
    SHORTEST_TOKEN = 16,
    LONGEST_FILE = 64 << 10,
    GRACE_SECONDS = 5
};

typedef struct credentials {
    char token[LONGEST_FILE], certificate[LONGEST_FILE], key[LONGEST_FILE];
} credentials;

static hbk_status read_text(const char *path, char text[LONGEST_FILE], hbk_error *error) {
    FILE *file = fopen(path, "re");
    if (!file)
        return FAIL(HBK_IO_FAILED, "%s: cannot read: %s", path, strerror(errno));
    text[fread(text, 1, LONGEST_FILE - 1, file)] = '\0';
    fclose(file);
    return HBK_OK;
}

static hbk_status read_credentials(const char *const *own, credentials *read, hbk_error *error) {
    hbk_status status = HBK_OK;
    if (own[KEY] && !own[CERTIFICATE])
        return FAIL(HBK_BAD_USAGE, "--key needs --certificate");
    if (own[CERTIFICATE])
        status = read_text(own[CERTIFICATE], read->certificate, error);
    if (own[CERTIFICATE] && status == HBK_OK)
        status = read_text(own[KEY] ? own[KEY] : own[CERTIFICATE], read->key, error);
    if (own[TOKEN_FILE] && status == HBK_OK)
        status = read_text(own[TOKEN_FILE], read->token, error);
    read->token[strcspn(read->token, "\r\n")] = '\0';
    if (own[TOKEN_FILE] && status == HBK_OK && strlen(read->token) < SHORTEST_TOKEN)
        return FAIL(HBK_BAD_DATA, "%s: a token needs at least %d characters", own[TOKEN_FILE],
                    SHORTEST_TOKEN);
    return status;
}

static struct MHD_Daemon *start_daemon(server *serving, int socket, credentials *tls) {
    const struct MHD_OptionItem tls_options[] = {{MHD_OPTION_HTTPS_MEM_CERT, 0, tls->certificate},
                                                 {MHD_OPTION_HTTPS_MEM_KEY, 0, tls->key},
                                                 {MHD_OPTION_END}};
    const bool secure = *tls->certificate;
    /* Polled from our own loop: in its own, version 0.9.75 stalls at 128 connections. */
    return MHD_start_daemon(MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME | (secure ? MHD_USE_TLS : 0),
                            0, NULL, NULL, on_request, serving, MHD_OPTION_LISTEN_SOCKET, socket,
                            MHD_OPTION_CONNECTION_LIMIT, (unsigned)MOST_CONNECTIONS,
                            MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)(16 << 10),
                            MHD_OPTION_NOTIFY_COMPLETED, on_request_end, serving,
                            MHD_OPTION_NOTIFY_CONNECTION, on_connection, &serving->connections,
                            MHD_OPTION_ARRAY, tls_options + (secure ? 0 : 2), MHD_OPTION_END);
}

static void take_signal(server *serving, struct MHD_Daemon *daemon, int signals, double *deadline) {
    struct signalfd_siginfo signal;
    if (read(signals, &signal, sizeof signal) != sizeof signal || serving->closing)
        return;
    if (signal.ssi_signo == SIGHUP) {
        start_reload(serving);
        return;
    }
    serving->closing = true;
    *deadline = steady_now() + GRACE_SECONDS;
    close(MHD_quiesce_daemon(daemon));
}

/* Until a signal to stop has come, and the requests that were under way are answered. */
static void run_loop(server *serving, struct MHD_Daemon *daemon, int bell, int signals) {
    struct pollfd events[] = {
        {MHD_get_daemon_info(daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd, POLLIN},
        {bell, POLLIN},
        {signals, POLLIN}};
    double deadline = 0;
    while (!serving->closing || serving->waiting ||
           (serving->open_requests && steady_now() < deadline)) {
        MHD_UNSIGNED_LONG_LONG wait;
        const bool has_work = MHD_get_timeout(daemon, &wait) == MHD_YES && wait == 0;
        poll(events, sizeof events / sizeof *events, has_work ? 0 : 250);
        eventfd_t rings;
        if (events[1].revents && eventfd_read(bell, &rings) == 0) {
            resume_finished(serving, &serving->writes);
            resume_finished(serving, &serving->chores);
        }
        if (events[2].revents)
            take_signal(serving, daemon, signals, &deadline);
        MHD_run(daemon);
        lane_flush(&serving->writes);
        lane_flush(&serving->chores);
        watch_sweep(&serving->connections);
    }
}

static hbk_status run_server(server *serving, const listener *place, credentials *secrets,
                             hbk_error *error) {
    sigset_t handled;
    sigemptyset(&handled);
    sigaddset(&handled, SIGINT);
    sigaddset(&handled, SIGTERM);
    sigaddset(&handled, SIGHUP);
    sigprocmask(SIG_BLOCK, &handled, NULL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    const int signals = signalfd(-1, &handled, SFD_CLOEXEC), bell = eventfd(0, EFD_CLOEXEC);
    struct MHD_Daemon *daemon = start_daemon(serving, place->socket, secrets);
    if (!daemon && *secrets->certificate)
        return FAIL(HBK_BAD_DATA, "the certificate and its key cannot be used for TLS");
    if (!daemon || signals < 0 || bell < 0 ||
        !lane_start(&serving->writes, serving->decider, commit_exchanges, bell) ||
        !lane_start(&serving->chores, serving->decider, do_chores, bell))
        exit(exit_status(FAIL(HBK_IO_FAILED, "cannot start: %s", strerror(errno)), error));

    announce(serving->decider);
    fprintf(stderr, "listening on %s://%s\n", *secrets->certificate ? "https" : "http",
            place->address);
    run_loop(serving, daemon, bell, signals);
    lane_stop(&serving->writes);
    lane_stop(&serving->chores);
    MHD_stop_daemon(daemon);
    return HBK_OK;
}

static hbk_status serve(const command_line *line, hbk_error *error) {
    static credentials secrets;
    static server serving;
    char *end;
    serving.connections.patience = strtod(line->own[TIMEOUT], &end);
    if (*end || !(serving.connections.patience > 0))
        return FAIL(HBK_BAD_USAGE, "timeout: '%s' is not a number of seconds", line->own[TIMEOUT]);
    serving.token = line->own[TOKEN_FILE] ? secrets.token : NULL;
    listener place;
    hbk_status status = read_credentials(line->own, &secrets, error);
    if (status == HBK_OK)
        status = listen_on(line->own[LISTEN], !serving.token, &place, error);
    if (status == HBK_OK)
        status = hbk_decider_open(line->arguments, &serving.decider, error);
    if (status == HBK_OK)
        status = run_server(&serving, &place, &secrets, error);
    hbk_decider_free(serving.decider);
    return status;
}

int main(int count, char **words) {
    hbk_error error;
    command_line line;
    hbk_status status =
        parse_command_line(hbk_decider_options(), OWN_OPTIONS, count, words, &line, &error);
    if (line.asks_help)
        print_help(hbk_decider_options(), OWN_OPTIONS);
    else if (status == HBK_OK)
        status = serve(&line, &error);
    free(line.arguments);
    return exit_status(status, &error);
}
