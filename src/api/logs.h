/* Decision logs as an operation's input. */
#ifndef HBK_API_LOGS_H
#define HBK_API_LOGS_H

#include "api/operation.h"
#include "io/options.h"
#include "log/database.h"

/* The entry for the positional LOG, in the table of a struct with the member `const char *log`. */
#define HBK_LOG(options_type)                                                                      \
    {                                                                                              \
        "log", HBK_OPTION_TEXT, offsetof(options_type, log), "LOG", "a decision log",              \
            .positional = true, .required = true                                                   \
    }

/* Opens a log that exists, until the call ends. */
HBK_MUST_USE hbk_status hbk_open_log(hbk_call *call, const char *path, hbk_log **log,
                                     hbk_error *error);

/* Makes `options` read the logs that `pattern` names. */
HBK_MUST_USE hbk_status hbk_read_as_log(hbk_call *call, const char *pattern, bool with_features,
                                        hbk_read_options *options, hbk_error *error);

/* If DATA, or else REFERENCE, is a log, puts before `*arguments` those of its roles that `declared`
 * offers; so every operation knows a log's columns, and what the caller gives still has the last
 * word. */
HBK_MUST_USE hbk_status hbk_add_log_roles(hbk_call *call, const hbk_option *declared,
                                          const hbk_argument **arguments, hbk_error *error);

#endif
