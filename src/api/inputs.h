/* Opening an operation's tables. */
#ifndef HBK_API_INPUTS_H
#define HBK_API_INPUTS_H

#include "api/operation.h"
#include "io/options.h"
#include "table/source.h"

/* Entries for an operation's table of options. Its struct has the members `hbk_argument data` and
 * `hbk_read_options read`. */
#define HBK_DATA(options_type, help)                                                               \
    {                                                                                              \
        "data", HBK_OPTION_INPUT, offsetof(options_type, data), "DATA", (help),                    \
            .positional = true, .required = true                                                   \
    }
#define HBK_READING(options_type)                                                                  \
    { "Reading", .offset = offsetof(options_type, read), .members = hbk_read_options_declared }

/* Opens a path, `-` for standard input, an Arrow stream or a matrix, and applies `--where`. The
 * source, and so every table read from it, lasts until the call ends. */
HBK_MUST_USE hbk_status hbk_open_data(hbk_call *call, const hbk_argument *data,
                                      const hbk_read_options *options, hbk_source **source,
                                      hbk_error *error);

/* Has `release(thing)` called when the call ends, newest first; or at once, if this fails. */
HBK_MUST_USE hbk_status hbk_close_later(hbk_call *call, void (*release)(void *thing), void *thing,
                                        hbk_error *error);

/* For `hbk_run`. */
void hbk_close_inputs(hbk_call *call);

#endif
