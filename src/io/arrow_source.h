/* A source over an Arrow C stream. */
#ifndef HBK_IO_ARROW_SOURCE_H
#define HBK_IO_ARROW_SOURCE_H

#include "base/job.h"
#include "table/source.h"

#include <holdback/data.h>

/* The stream, `job` and `origin` must outlast the source. An `owned` stream is released with the
 * source, or at once if this fails. A column of a type that cannot be read is an error only if it
 * is wanted. */
HBK_MUST_USE hbk_status hbk_arrow_source_open(const hbk_job *job, struct ArrowArrayStream *stream,
                                              const char *origin, bool owned, hbk_source **source,
                                              hbk_error *error);

#endif
