/* What `inspect` shows of a table. */
#ifndef HBK_IO_SUMMARY_H
#define HBK_IO_SUMMARY_H

#include "base/job.h"
#include "table/table.h"

/* Adds `rows`, and `columns` with each one's type, missing cells, and range or commonest levels. */
HBK_MUST_USE hbk_status hbk_summarise_table(const hbk_job *job, const hbk_table *table,
                                            hbk_error *error);

#endif
