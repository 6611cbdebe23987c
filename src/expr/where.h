/* `--where`: a source that passes on some rows of another. */
#ifndef HBK_EXPR_WHERE_H
#define HBK_EXPR_WHERE_H

#include "base/job.h"
#include "table/source.h"

/* Keeps the rows where `condition` holds. Messages still name the original lines, and categories
 * have only the levels of the rows kept. Reading fails if there were rows and none was kept.
 *
 * Close it with `hbk_source_close`; that does not close `inner`, which must outlast it, as must
 * `job` and `condition`. */
HBK_MUST_USE hbk_status hbk_where_open(const hbk_job *job, hbk_source *inner, const char *condition,
                                       hbk_source **source, hbk_error *error);

#endif
