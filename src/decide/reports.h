/* Recording a table of outcomes or overrides. */
#ifndef HBK_DECIDE_REPORTS_H
#define HBK_DECIDE_REPORTS_H

#include "base/job.h"
#include "log/records.h"
#include "table/source.h"

typedef struct hbk_report_columns {
    hbk_report_kind kind;
    const char *id, *value;
    const char *time, *note; /* may be NULL */
    hbk_list missing;        /* values that say nothing, beside the usual */
} hbk_report_columns;

/* Checks every row before it records any. The result counts the rows by what became of them. */
HBK_MUST_USE hbk_status hbk_record_reports(const hbk_job *job, hbk_log *log, hbk_source *source,
                                           const hbk_report_columns *columns, hbk_error *error);

#endif
