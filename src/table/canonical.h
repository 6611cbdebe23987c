/* The one spelling of a category's level, so that a file, a data frame and a request agree on it.
 * Nothing here allocates. */
#ifndef HBK_TABLE_CANONICAL_H
#define HBK_TABLE_CANONICAL_H

#include "base/text.h"

#include <stdbool.h>
#include <stdint.h>

/* Room for a level that has to be respelled. Accents are composed in levels of up to this many
 * characters; longer ones are left as they are. */
typedef struct hbk_level_buffer {
    int32_t characters[256];
} hbk_level_buffer;

static inline bool hbk_same_text(hbk_text a, hbk_text b) {
    return a.length == b.length && memcmp(a.bytes, b.bytes, a.length) == 0;
}

/* Without the spaces, tabs, line ends and no-break spaces around it. */
hbk_text hbk_trim(hbk_text text);

/* Trimmed and composed (NFC), with no-break spaces as spaces, `12.0` as `12`, and `True` and `TRUE`
 * as `true`, and so for `false`. The result points into `text` or `buffer`. */
hbk_text hbk_canonical(hbk_text text, hbk_level_buffer *buffer);

/* The same for texts that differ only in letter case, width, or `_` for a space. */
hbk_text hbk_folded(hbk_text text, hbk_level_buffer *buffer);

/* The level that a finite number stands for. */
hbk_text hbk_canonical_number(double number, hbk_level_buffer *buffer);

/* The value in a key column of a canonical level: never 0, which means missing. */
uint64_t hbk_level_key(hbk_text level);

/* The key of a number's level, or 0 for NaN. */
uint64_t hbk_number_key(double number);

#endif
