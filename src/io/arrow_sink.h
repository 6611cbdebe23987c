/* A sink that hands its rows to the caller as an Arrow stream. */
#ifndef HBK_IO_ARROW_SINK_H
#define HBK_IO_ARROW_SINK_H

#include "table/sink.h"

#include <holdback/data.h>

/* The commit fills `*stream`, which owns its memory; close the sink before that is released.
 * Numbers become float64 or float32, times microseconds in UTC, and text and categories large
 * strings; what is missing becomes null. Keys cannot be written. */
HBK_MUST_USE hbk_status hbk_arrow_sink_open(struct ArrowArrayStream *stream, hbk_sink **sink,
                                            hbk_error *error);

#endif
