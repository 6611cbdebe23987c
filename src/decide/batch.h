/* Deciding every row of a table. */
#ifndef HBK_DECIDE_BATCH_H
#define HBK_DECIDE_BATCH_H

#include "base/job.h"
#include "decide/decider.h"
#include "io/cell.h"
#include "table/sink.h"

/* A row reaches `sink`, which may be NULL, only once it is on the disk. After a failure the rows
 * before it stay logged, and deciding the table again gives them the same answers. */
HBK_MUST_USE hbk_status hbk_decide_source(const hbk_job *job, hbk_decider *decider,
                                          hbk_source *source, const hbk_spelling *spelling,
                                          hbk_sink *sink, hbk_error *error);

#endif
