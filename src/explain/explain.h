/* Explaining every row of a table: the rows, and a guide to reading them. */
#ifndef HBK_EXPLAIN_EXPLAIN_H
#define HBK_EXPLAIN_EXPLAIN_H

#include "score/rows.h"

typedef struct hbk_explain_options {
    int method; /* an hbk_explain_method */
    int64_t top;
    bool all, raw;
    const char *class_name;
} hbk_explain_options;

extern const hbk_option hbk_explain_options_declared[];

/* Writes the rows to the task's sink, and fills the job's result. */
HBK_MUST_USE hbk_status hbk_explain_rows(const hbk_job *job, const hbk_row_task *task,
                                         const hbk_explain_options *options, hbk_error *error);

#endif
