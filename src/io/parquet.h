/* Parquet, read by DuckDB's C library, which is loaded only when it is needed. */
#ifndef HBK_IO_PARQUET_H
#define HBK_IO_PARQUET_H

#include "base/job.h"
#include "table/source.h"

/* True for a folder, and for a regular file that starts as Parquet does. */
bool hbk_is_parquet(const char *path);

/* Opens a file, or every *.parquet below a folder in order of path, with a column for each
 * `name=value` in their paths. The library is the one that HOLDBACK_DUCKDB names, or else
 * libduckdb.so. `job` and `path` must outlast the source. */
HBK_MUST_USE hbk_status hbk_parquet_source_open(const hbk_job *job, const char *path,
                                                hbk_source **source, hbk_error *error);

#endif
