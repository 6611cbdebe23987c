/* What an operation writes. Nothing appears until the whole operation has succeeded: `hbk_run`
 * commits and closes, and on failure also frees `call->outputs->model`. Open outputs before the
 * long work starts, so that a path that cannot be written fails early. */
#ifndef HBK_API_OUTPUTS_H
#define HBK_API_OUTPUTS_H

#include "api/operation.h"
#include "base/file.h"
#include "table/sink.h"

/* The entry for `-o`, in the table of a struct with the member `const char *output`. */
#define HBK_OUTPUT(options_type, placeholder, help)                                                \
    { "output", HBK_OPTION_TEXT, offsetof(options_type, output), (placeholder), (help) }

/* A sink for rows: a CSV file at `path`, of which a call may open several; or, if `path` is NULL,
 * the caller's descriptor or Arrow stream. `*sink` is NULL if the caller gave none of the three. */
HBK_MUST_USE hbk_status hbk_open_rows(hbk_call *call, const char *path, hbk_sink **sink,
                                      hbk_error *error);

/* A file for other bytes, such as a model's. */
HBK_MUST_USE hbk_status hbk_open_output(hbk_call *call, const char *path, hbk_file **file,
                                        hbk_error *error);

/* For `hbk_run`. */
HBK_MUST_USE hbk_status hbk_commit_outputs(hbk_call *call, hbk_error *error);
void hbk_close_outputs(hbk_call *call);

#endif
