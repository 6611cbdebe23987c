/* A source over CSV or JSON Lines: a file, plain, gzip or zstd, or standard input. */
#ifndef HBK_IO_TEXT_SOURCE_H
#define HBK_IO_TEXT_SOURCE_H

#include "base/job.h"
#include "io/options.h"

/* `path` is "-" for standard input. `job`, `path` and the options' text must outlast the source,
 * which adds findings to the job's result. It does not apply `--where`. */
HBK_MUST_USE hbk_status hbk_text_source_open(const hbk_job *job, const char *path,
                                             const hbk_read_options *options, hbk_source **source,
                                             hbk_error *error);

#endif
