/* One value as people read it: rounded, with its interval, and safe to print. */
#ifndef HBK_REPORT_CELL_H
#define HBK_REPORT_CELL_H

#include "base/result.h"

/* Longer text is cut. */
typedef struct hbk_cell {
    char text[400];
} hbk_cell;

/* Scalars, estimates and arrays of scalars are cells; other values hold cells. */
bool hbk_is_cell(const hbk_value *value);

/* NULL gives an empty cell. */
hbk_cell hbk_cell_of(const hbk_value *value);

/* The value's caption, or else its key. */
hbk_cell hbk_title_of(const hbk_value *value);

/* Four significant digits; whole numbers in full, with thousands separators. For sentences too:
 * `hbk_summarise(result, "%s rows", hbk_readable(rows).text)`. */
hbk_cell hbk_readable(double number);

#endif
