/* Other libraries' model files: XGBoost's JSON and UBJSON, and LightGBM's text. */
#ifndef HBK_IMPORT_IMPORT_H
#define HBK_IMPORT_IMPORT_H

#include "base/options.h"
#include "base/text.h"

#include <holdback/model.h>

/* How much of a file's start `hbk_import_recognises` needs. */
enum {
    HBK_IMPORT_PROBE = 256
};

/* True if a file that starts so is another library's model: one that `hbk_import` reads, or
 * refuses by name. */
bool hbk_import_recognises(hbk_text start);

/* Names that the user gives in place of the file's. Either list may be empty. */
typedef struct hbk_import_names {
    hbk_list features, classes;
} hbk_import_names;

/* Converts a whole file's bytes, which the model does not keep. `names` may be NULL. The message
 * of a failure does not name the file. */
HBK_MUST_USE hbk_status hbk_import(hbk_text bytes, const hbk_import_names *names, hbk_model **model,
                                   hbk_error *error);

#endif
