/* An operation's models: those that it is given, and the one that it makes. */
#ifndef HBK_API_MODELS_H
#define HBK_API_MODELS_H

#include "api/operation.h"
#include "base/file.h"
#include "model/model.h"

/* Opens MODEL: a file of ours or of another library's, or a model in memory. It lasts until the
 * run ends. */
HBK_MUST_USE hbk_status hbk_open_model(hbk_call *call, const hbk_argument *argument,
                                       const hbk_model **model, hbk_error *error);

/* The same; or, for a black box, the outline that stands for it. */
HBK_MUST_USE hbk_status hbk_open_model_or_box(hbk_call *call, const hbk_argument *argument,
                                              const hbk_model **model, hbk_error *error);

/* True if the argument is a model in memory, or a regular file that starts as a model does. */
bool hbk_is_model(const hbk_argument *argument);

/* The same as `hbk_model_load`, but for another library's file, `names` replaces its names. */
struct hbk_import_names;
HBK_MUST_USE hbk_status hbk_model_load_named(const char *path, const struct hbk_import_names *names,
                                             hbk_model **model, hbk_error *error);

/* Checks and copies a draft into `call->outputs->model`, and writes it to `file`, which is NULL or
 * what `hbk_open_output` opened before the long work began. */
HBK_MUST_USE hbk_status hbk_deliver_model(hbk_call *call, const hbk_model *draft, hbk_file *file,
                                          hbk_error *error);

#endif
