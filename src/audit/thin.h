/* A sample that stands for a large table, so that an audit costs the same at any size. */
#ifndef HBK_AUDIT_THIN_H
#define HBK_AUDIT_THIN_H

#include "base/job.h"

typedef struct hbk_thinned {
    size_t count;
    uint32_t *rows;  /* rising */
    double *weights; /* for each of `rows`: its own, over its chance of being kept */
} hbk_thinned;

/* Keeps every row whose weight is above 0 if there are at most `most`; else about that many, or
 * fewer, each with a chance in proportion to its weight. `weights` may be NULL, for all 1.
 * `purpose` names the random stream. O(rows). */
HBK_MUST_USE hbk_status hbk_thin(const hbk_job *job, const char *purpose, const double *weights,
                                 size_t rows, size_t most, hbk_thinned *thinned, hbk_error *error);

/* How many rows have a weight above 0. */
size_t hbk_count_weighted(const double *weights, size_t rows);

/* How many rows of equal weight would tell as much (Kish 1965); 0 if none has weight. */
double hbk_effective_size(const double *weights, size_t rows);

#endif
