/* Sources over what is in memory already. A column is converted if it is wanted as another type,
 * and otherwise not copied. What is given must outlast the source; so must `job`. */
#ifndef HBK_IO_MEMORY_SOURCE_H
#define HBK_IO_MEMORY_SOURCE_H

#include "base/job.h"
#include "table/source.h"

#include <holdback/data.h>

/* Close it with `hbk_source_close`. The struct `*table` is copied, but not its columns. */
HBK_MUST_USE hbk_status hbk_memory_source_open(const hbk_job *job, const hbk_table *table,
                                               hbk_source **source, hbk_error *error);

HBK_MUST_USE hbk_status hbk_matrix_source_open(const hbk_job *job, const hbk_matrix *matrix,
                                               hbk_source **source, hbk_error *error);

#endif
