/* From an HTTP request to its answer. */
#include "server.h"

#include <json.h>
#include <sodium.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef enum handling {
    AT_ONCE,
    WRITE,
    CHORE,
    RELOAD,
    HEALTH,
    METRICS,
} handling;

typedef struct route {
    const char *path, *method;
    handling how;
    hbk_request_kind kind;
} route;

static const route ROUTES[] = {
    {"/v1/decide", "POST", WRITE, HBK_REQUEST_DECIDE},
    {"/v1/score", "POST", AT_ONCE, HBK_REQUEST_SCORE},
    {"/v1/explain", "POST", CHORE, HBK_REQUEST_EXPLAIN},
    {"/v1/outcomes", "POST", WRITE, HBK_REQUEST_OUTCOMES},
    {"/v1/overrides", "POST", WRITE, HBK_REQUEST_OVERRIDES},
    {"/v1/exploration", "POST", WRITE, HBK_REQUEST_EXPLORATION},
    {"/v1/reload", "POST", RELOAD},
    {"/healthz", "GET", HEALTH},
    {"/metrics", "GET", METRICS},
    {"other"},
};

static const route *find_route(const char *path) {
    const route *found = ROUTES;
    while (found->method && strcmp(found->path, path) != 0)
        found++;
    return found;
}

static enum MHD_Result respond(server *serving, const exchange *asked, unsigned status,
                               const char *type, const char *body) {
    struct MHD_Response *response =
        MHD_create_response_from_buffer(strlen(body), (void *)body, MHD_RESPMEM_MUST_COPY);
    if (!response)
        return MHD_NO;
    MHD_add_response_header(response, "Content-Type", type);
    if (status == MHD_HTTP_METHOD_NOT_ALLOWED)
        MHD_add_response_header(response, "Allow", asked->route->method);
    if (status == MHD_HTTP_UNAUTHORIZED)
        MHD_add_response_header(response, "WWW-Authenticate", "Bearer");
    if (serving->closing)
        MHD_add_response_header(response, "Connection", "close");
    const enum MHD_Result queued = MHD_queue_response(asked->connection, status, response);
    MHD_destroy_response(response);
    const double now = steady_now();
    watch_from(asked->connection, now);
    count_response(&serving->counts, asked->route->path, status, now - asked->started);
    return queued;
}

static enum MHD_Result refuse(server *serving, const exchange *asked, unsigned status,
                              const char *message) {
    json_object *text = json_object_new_string(message);
    char body[8 * sizeof(hbk_error)];
    snprintf(body, sizeof body, "{\"error\":%s}\n",
             json_object_to_json_string_ext(text, JSON_C_TO_STRING_NOSLASHESCAPE));
    json_object_put(text);
    return respond(serving, asked, status, "application/json", body);
}

static enum MHD_Result answer(server *serving, exchange *asked) {
    const char *json = "{\"status\":\"ok\"}\n";
    if (asked->status == HBK_OK && asked->request)
        asked->status = hbk_request_answer(asked->request, &json, &asked->error);
    if (asked->status == HBK_OK) {
        if (asked->request)
            count_decisions(&serving->counts, asked->request);
        return respond(serving, asked, MHD_HTTP_OK, "application/json", json);
    }
    const unsigned status = asked->route->how == RELOAD      ? MHD_HTTP_INTERNAL_SERVER_ERROR
                            : asked->status == HBK_BAD_DATA  ? MHD_HTTP_BAD_REQUEST
                            : asked->status == HBK_BAD_USAGE ? MHD_HTTP_NOT_FOUND
                            : asked->status == HBK_CONFLICT  ? MHD_HTTP_CONFLICT
                                                             : MHD_HTTP_SERVICE_UNAVAILABLE;
    return refuse(serving, asked, status, asked->error.message);
}

static enum MHD_Result answer_metrics(server *serving, const exchange *asked) {
    char *text = NULL;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    if (!out)
        return MHD_NO;
    print_metrics(&serving->counts, out);
    const enum MHD_Result queued =
        fclose(out) == 0 && text
            ? respond(serving, asked, MHD_HTTP_OK, "text/plain; version=0.0.4", text)
            : MHD_NO;
    free(text);
    return queued;
}

static const char *header(const exchange *asked, const char *name) {
    return MHD_lookup_connection_value(asked->connection, MHD_HEADER_KIND, name);
}

static bool bears(const char *authorization, const char *token) {
    static const char scheme[] = "Bearer ";
    return authorization && strncasecmp(authorization, scheme, strlen(scheme)) == 0 &&
           strlen(authorization + strlen(scheme)) == strlen(token) &&
           sodium_memcmp(authorization + strlen(scheme), token, strlen(token)) == 0;
}

/* Refuses what the headers alone rule out, before any of the body is read. */
static enum MHD_Result admit(server *serving, const exchange *asked, const char *method) {
    if (serving->token && asked->route->how != HEALTH &&
        !bears(header(asked, "Authorization"), serving->token))
        return refuse(serving, asked, MHD_HTTP_UNAUTHORIZED, "send Authorization: Bearer TOKEN");
    /* Any web page can have a browser post to loopback. */
    if (!serving->token && header(asked, "Origin"))
        return refuse(serving, asked, MHD_HTTP_FORBIDDEN,
                      "without a token, requests from web pages are refused");
    if (!asked->route->method)
        return refuse(serving, asked, MHD_HTTP_NOT_FOUND, "there is no such path");
    if (strcmp(method, asked->route->method) != 0)
        return refuse(serving, asked, MHD_HTTP_METHOD_NOT_ALLOWED,
                      "this path takes another method");
    const char *length = header(asked, "Content-Length");
    if (length && strtoull(length, NULL, 10) > MOST_BODY_BYTES)
        return refuse(serving, asked, MHD_HTTP_CONTENT_TOO_LARGE, "a body may have 4 MiB");
    return MHD_YES;
}

/* In mid-body no answer can be sent, so a chunked body that passes the limit is cut off. */
static enum MHD_Result receive(exchange *asked, const char *bytes, size_t *count) {
    const size_t length = asked->length + *count;
    if (length > MOST_BODY_BYTES)
        return MHD_NO;
    if (length > asked->capacity) {
        char *grown = realloc(asked->body, length + asked->length);
        if (!grown)
            return MHD_NO;
        asked->body = grown;
        asked->capacity = length + asked->length;
    }
    memcpy(asked->body + asked->length, bytes, *count);
    asked->length = length;
    *count = 0;
    return MHD_YES;
}

static void prepare(hbk_decider *decider, exchange *asked) {
    asked->status = hbk_request_prepare(decider, asked->route->kind, asked->body, asked->length,
                                        &asked->request, &asked->error);
}

static enum MHD_Result dispatch(server *serving, exchange *asked) {
    const handling how = asked->route->how;
    if (how == METRICS)
        return answer_metrics(serving, asked);
    if (how == AT_ONCE || how == WRITE)
        prepare(serving->decider, asked);
    if (how == AT_ONCE || how == HEALTH || asked->status != HBK_OK)
        return answer(serving, asked);
    MHD_suspend_connection(asked->connection);
    watch_from(asked->connection, INFINITY);
    lane_add(how == WRITE ? &serving->writes : &serving->chores, asked);
    serving->waiting++;
    return MHD_YES;
}

enum MHD_Result on_request(void *user, struct MHD_Connection *connection, const char *path,
                           const char *method, const char *version, const char *upload,
                           size_t *upload_size, void **state) {
    (void)version;
    server *serving = user;
    exchange *asked = *state;
    if (!asked) {
        if (!(*state = asked = calloc(1, sizeof *asked)))
            return MHD_NO;
        asked->connection = connection;
        asked->route = find_route(path);
        asked->started = steady_now();
        serving->open_requests++;
        return admit(serving, asked, method);
    }
    if (*upload_size)
        return receive(asked, upload, upload_size);
    return asked->returned ? answer(serving, asked) : dispatch(serving, asked);
}

void on_request_end(void *user, struct MHD_Connection *connection, void **state,
                    enum MHD_RequestTerminationCode why) {
    (void)connection, (void)why;
    exchange *asked = *state;
    if (!asked)
        return;
    ((server *)user)->open_requests--;
    hbk_request_free(asked->request);
    free(asked->body);
    free(asked);
}

void commit_exchanges(hbk_decider *decider, exchange *first) {
    hbk_request *requests[MOST_CONNECTIONS];
    while (first) {
        size_t count = 0;
        for (; first && count < MOST_CONNECTIONS; first = first->next)
            requests[count++] = first->request;
        hbk_requests_commit(decider, requests, count);
    }
}

void announce(hbk_decider *decider) {
    hbk_result *result;
    hbk_error error;
    if (hbk_decider_describe(decider, &result, &error) != HBK_OK)
        return;
    for (hbk_format format = HBK_FORMAT_TEXT; format <= HBK_FORMAT_FINDINGS; format++) {
        char *text;
        if (hbk_result_render(result, format, &text, &error) == HBK_OK)
            fputs(text, stderr);
        free(text);
    }
    hbk_result_free(result);
}

void do_chores(hbk_decider *decider, exchange *first) {
    hbk_error error;
    /* If this fails, so will a commit, whose client is told. */
    if (hbk_decider_tidy(decider, &error) != HBK_OK && !first)
        return;
    for (exchange *asked = first; asked; asked = asked->next) {
        if (asked->route->how != RELOAD)
            prepare(decider, asked);
        else if ((asked->status = hbk_decider_reload(decider, &asked->error)) == HBK_OK)
            announce(decider);
        else
            fprintf(stderr, "holdback: nothing was reloaded: %s\n", asked->error.message);
    }
}

void start_reload(server *serving) {
    exchange *own = calloc(1, sizeof *own);
    if (!own)
        return;
    own->route = find_route("/v1/reload");
    lane_add(&serving->chores, own);
    serving->waiting++;
}

void resume_finished(server *serving, lane *from) {
    for (exchange *asked = lane_take_finished(from), *next; asked; asked = next) {
        next = asked->next;
        asked->returned = true;
        serving->waiting--;
        if (asked->connection)
            MHD_resume_connection(asked->connection);
        else
            free(asked);
    }
}
