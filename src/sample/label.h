/* A yes-or-no label from the dates of an event: did it come within a horizon of a snapshot? */
#ifndef HBK_SAMPLE_LABEL_H
#define HBK_SAMPLE_LABEL_H

#include "base/job.h"
#include "sample/copy.h"

typedef struct hbk_label_request {
    const char *event;    /* a time column, empty where the event has not come */
    const char *snapshot; /* a time column, or a time */
    const char *start;    /* a time column, or NULL */
    double horizon, as_of;
    const char *into;
} hbk_label_request;

/* Writes, in one pass, the rows that were at risk at the snapshot and were watched for the whole
 * horizon. The event's column is left out, because it gives the label away. */
HBK_MUST_USE hbk_status hbk_label_rows(const hbk_job *job, const hbk_label_request *request,
                                       hbk_source *source, hbk_sink *sink, hbk_error *error);

#endif
