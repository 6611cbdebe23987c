/* Scanning one flat JSON object: a line of JSON Lines, a request or a logged row. A value comes as
 * the text of a cell, so that it means what it would in a CSV file. Nothing here allocates. */
#ifndef HBK_IO_JSON_ROW_H
#define HBK_IO_JSON_ROW_H

#include "base/error.h"
#include "base/text.h"

#include <stdbool.h>

/* Set `at` and `end` around the object, and leave the rest zeroed. */
typedef struct hbk_json_row {
    char *at, *end;
    bool started;
    bool more_follows; /* set it if other text may come before `end`; `at` is left on that */
} hbk_json_row;

/* Reads the next member; `key->bytes` is NULL after the last. Strings are unescaped in place. null
 * is an empty cell, and any other value, an array or an object too, is its text as it stands. */
HBK_MUST_USE hbk_status hbk_json_row_next(hbk_json_row *row, hbk_text *key, hbk_text *value,
                                          hbk_error *error);

#endif
