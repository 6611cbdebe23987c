/* A sink that writes CSV which reads back as it was, and which a spreadsheet will not run. */
#ifndef HBK_IO_CSV_SINK_H
#define HBK_IO_CSV_SINK_H

#include "base/context.h"
#include "base/file.h"
#include "table/sink.h"

/* `file` stays the caller's to close. Keys cannot be written. Cells are separated by tabs if its
 * name ends in .tsv. */
HBK_MUST_USE hbk_status hbk_csv_sink_open(hbk_context *context, hbk_file *file, hbk_sink **sink,
                                          hbk_error *error);

#endif
