/* What /metrics shows, in Prometheus's text format. Only the HTTP thread touches it. */
#ifndef HOLDBACK_SERVER_METRICS_H
#define HOLDBACK_SERVER_METRICS_H

#include <holdback/decider.h>

#include <stdio.h>

enum {
    MOST_ROUTES = 12,
    LATENCY_BUCKETS = 12
};

typedef struct route_metrics {
    const char *path;
    unsigned long by_status[600], by_latency[LATENCY_BUCKETS];
    double seconds;
} route_metrics;

typedef struct metrics {
    route_metrics routes[MOST_ROUTES];
    unsigned long by_reason[HBK_REASON_COUNT], repeats;
} metrics;

/* `path` is one of a few string literals, never what a client sent. */
void count_response(metrics *counts, const char *path, unsigned status, double seconds);
void count_decisions(metrics *counts, const hbk_request *request);
void print_metrics(const metrics *counts, FILE *out);

#endif
