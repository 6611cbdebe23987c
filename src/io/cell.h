/* What the text of one cell means. Files, data frames, single rows and options all come through
 * here, so they agree. Nothing here allocates, or depends on the locale. */
#ifndef HBK_IO_CELL_H
#define HBK_IO_CELL_H

#include "base/options.h"
#include "io/time_unit.h"
#include "table/dictionary.h"

/* How a table spells its values. Zeroed, it holds the defaults; so does a NULL pointer to it. */
typedef struct hbk_spelling {
    char decimal; /* '.' or ','; 0 is a point, and refuses what could be a decimal comma */
    const char *date_format;
    hbk_list missing;
    const hbk_time_unit *time_unit; /* of a time that is a plain number; NULL if none was given */
} hbk_spelling;

/* Empty, blank, NA, N/A, NaN, null, \N, ?, #N/A, or one of `spelling->missing`. */
bool hbk_cell_is_missing(const hbk_spelling *spelling, hbk_text cell);

/* One of `spelling->missing`. */
bool hbk_cell_is_declared_missing(const hbk_spelling *spelling, hbk_text cell);

/* True or false, in any letter case; as numbers they are 1 and 0. */
bool hbk_cell_is_truth(hbk_text cell);

/* Whether the cell would be a number if the decimal mark were declared. */
bool hbk_cell_needs_decimal(hbk_text cell);

/* These set `*value`, to NaN if the cell is missing or infinite, and return false if the cell is
 * not of the type. A time is in seconds since 1970 in UTC; a plain number is a time in the
 * spelling's unit. */
bool hbk_cell_number(const hbk_spelling *spelling, hbk_text cell, double *value);
bool hbk_cell_time(const hbk_spelling *spelling, hbk_text cell, double *value);

/* Infinity, with its sign, if that is what the cell spells; otherwise NaN. */
double hbk_cell_infinity(hbk_text cell);

/* The cell's code among known levels: else HBK_MISSING_CODE if it is missing, or HBK_UNSEEN_CODE.
 */
int32_t hbk_cell_code(const hbk_spelling *spelling, hbk_text cell, const hbk_dictionary *levels);

/* Fail with why one of the above returned false, and the option that would settle it. The caller
 * adds the place. */
hbk_status hbk_fail_not_number(const hbk_spelling *spelling, hbk_text cell, hbk_error *error);
hbk_status hbk_fail_not_time(const hbk_spelling *spelling, hbk_text cell, hbk_error *error);

#endif
