/* Downsampling in one pass, with weights by which the sample stands for the whole.
 *
 * Each row or group draws a ticket in (0, 1), and is kept if that is below a bar: the share, or the
 * highest bar that keeps no more than the wanted number of rows. */
#ifndef HBK_SAMPLE_SAMPLE_H
#define HBK_SAMPLE_SAMPLE_H

#include "base/job.h"
#include "sample/copy.h"
#include "table/roles.h"

typedef struct hbk_sample_request {
    double share;           /* or NaN */
    int64_t rows;           /* or HBK_UNSET */
    const char *always;     /* a condition for rows to keep besides, or NULL */
    const hbk_roles *roles; /* label, positive, weight, propensity and group */
    const char *into;
} hbk_sample_request;

/* Rows keep their order. With `rows`, memory is O(rows written); else it is bounded. */
HBK_MUST_USE hbk_status hbk_sample_rows(const hbk_job *job, const hbk_sample_request *request,
                                        hbk_source *source, hbk_sink *sink, hbk_error *error);

#endif
