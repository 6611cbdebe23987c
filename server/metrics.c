#include "metrics.h"

#include <math.h>

static const double BUCKET_ENDS[LATENCY_BUCKETS] = {
    0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.5, 2.5, INFINITY};

void count_response(metrics *counts, const char *path, unsigned status, double seconds) {
    route_metrics *route = counts->routes;
    while (route->path && route->path != path)
        route++;
    route->path = path;
    route->by_status[status]++;
    route->seconds += seconds;
    for (size_t i = 0; i < LATENCY_BUCKETS; i++)
        route->by_latency[i] += seconds <= BUCKET_ENDS[i];
}

void count_decisions(metrics *counts, const hbk_request *request) {
    const hbk_decision *decision;
    for (size_t row = 0; (decision = hbk_request_decision(request, row)); row++)
        ++*(decision->repeated ? &counts->repeats : &counts->by_reason[decision->reason]);
}

static void declare(const char *name, const char *type, const char *help, FILE *out) {
    fprintf(out, "# HELP holdback_%s %s\n# TYPE holdback_%s %s\n", name, help, name, type);
}

static void print_latency(const route_metrics *route, FILE *out) {
    for (size_t i = 0; i < LATENCY_BUCKETS; i++) {
        fprintf(out, "holdback_request_seconds_bucket{path=\"%s\",le=\"", route->path);
        if (isinf(BUCKET_ENDS[i]))
            fputs("+Inf", out);
        else
            fprintf(out, "%g", BUCKET_ENDS[i]);
        fprintf(out, "\"} %lu\n", route->by_latency[i]);
    }
    fprintf(out, "holdback_request_seconds_sum{path=\"%s\"} %f\n", route->path, route->seconds);
    fprintf(out, "holdback_request_seconds_count{path=\"%s\"} %lu\n", route->path,
            route->by_latency[LATENCY_BUCKETS - 1]);
}

void print_metrics(const metrics *counts, FILE *out) {
    declare("requests_total", "counter", "Requests answered.", out);
    for (const route_metrics *route = counts->routes; route->path; route++)
        for (size_t status = 0; status < sizeof route->by_status / sizeof(long); status++)
            if (route->by_status[status])
                fprintf(out, "holdback_requests_total{path=\"%s\",status=\"%zu\"} %lu\n",
                        route->path, status, route->by_status[status]);
    declare("request_seconds", "histogram", "From a request's headers to its answer.", out);
    for (const route_metrics *route = counts->routes; route->path; route++)
        print_latency(route, out);
    declare("decisions_total", "counter", "New decisions.", out);
    for (hbk_reason reason = 0; reason < HBK_REASON_COUNT; reason++)
        fprintf(out, "holdback_decisions_total{action=\"%s\",reason=\"%s\"} %lu\n",
                reason <= HBK_REASON_EXPLORED ? "allow" : "block", hbk_reason_name(reason),
                counts->by_reason[reason]);
    declare("repeats_total", "counter", "Ids that were answered from the log.", out);
    fprintf(out, "holdback_repeats_total %lu\n", counts->repeats);
}
