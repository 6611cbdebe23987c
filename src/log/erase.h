/* Removing decisions for good. */
#ifndef HBK_LOG_ERASE_H
#define HBK_LOG_ERASE_H

#include "base/job.h"
#include "base/options.h"
#include "log/database.h"

typedef struct hbk_erasure {
    double before;    /* NaN for no time */
    hbk_list matches; /* each COL=VALUE; a decision that has any of them goes */
    const char *secret;
    bool rewrite; /* SQLite zeroes a deleted row, but not a copy left where it once stood */
} hbk_erasure;

/* Their bytes are overwritten in the log's files. Until the rewrite it works in short transactions,
 * so a server can go on deciding. If it is interrupted, run it again. */
HBK_MUST_USE hbk_status hbk_log_erase(const hbk_job *job, hbk_log *log, const hbk_erasure *erasure,
                                      size_t *erased, hbk_error *error);

#endif
