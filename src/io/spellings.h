/* The distinct cells of a column, byte for byte. Numbering them first means that each is trimmed,
 * composed and looked up only once. */
#ifndef HBK_IO_SPELLINGS_H
#define HBK_IO_SPELLINGS_H

#include "io/cells.h"
#include "table/dictionary.h"

/* Zeroed, it is empty. */
typedef struct hbk_spellings {
    hbk_dictionary all;
    struct hbk_recent_spelling *recent; /* a cache of short ones */
    size_t recent_size;
    struct hbk_recent_value *values; /* and one of numbers */
} hbk_spellings;

/* Sets each cell's number, counted from 0 in the order in which spellings first came. */
HBK_MUST_USE hbk_status hbk_spellings_number(hbk_spellings *spellings, hbk_arena *arena,
                                             const hbk_cells *cells, int32_t *numbers,
                                             hbk_error *error);

/* The same for values that are finite or NaN, as they would be printed. */
HBK_MUST_USE hbk_status hbk_spellings_number_values(hbk_spellings *spellings, hbk_arena *arena,
                                                    const double *values, size_t count,
                                                    int32_t *numbers, hbk_error *error);

#endif
