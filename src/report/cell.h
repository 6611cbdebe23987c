/* One value as people read it: rounded, with its interval, and safe to print. */
#ifndef HBK_REPORT_CELL_H
#define HBK_REPORT_CELL_H

#include "base/result.h"

#include <stdio.h>

/* Longer text is cut. */
typedef struct hbk_cell {
    char text[400];
} hbk_cell;

#define FOR_EACH_SHOWN(child, parent)                                                              \
    for (const hbk_value *(child) = hbk_shown_from((parent)->first); (child);                      \
         (child) = hbk_shown_from((child)->next))

/* The first of `value` and those after it that is not a detail; else NULL. */
const hbk_value *hbk_shown_from(const hbk_value *value);

/* Whether it is an object that begins with an estimate and its bounds. It may be NULL. */
bool hbk_has_bounds(const hbk_value *value);

/* For a value that has bounds: the first member that it shows after them; else NULL. */
const hbk_value *hbk_beyond_bounds(const hbk_value *value);

/* A plain number has NaN for bounds; NULL, and anything else, is all NaN. */
hbk_estimate hbk_estimate_of(const hbk_value *value);

/* Scalars, estimates and arrays of scalars are cells; other values hold cells. */
bool hbk_is_cell(const hbk_value *value);

/* NULL gives an empty cell. */
hbk_cell hbk_cell_of(const hbk_value *value);

/* The value's caption, or else its key. */
hbk_cell hbk_title_of(const hbk_value *value);

/* Four significant digits; whole numbers in full, with thousands separators. For sentences too:
 * `hbk_summarise(result, "%s rows", hbk_readable(rows).text)`. */
hbk_cell hbk_readable(double number);

/* The estimate, and "LOW to HIGH" or else nothing in `interval`, all to the same decimals. */
hbk_cell hbk_readable_estimate(hbk_estimate value, hbk_cell *interval);

/* Hands text of any length to `write`, made printable, in pieces that end between characters. */
void hbk_print_printable(const char *text, void (*write)(const char *piece, FILE *out), FILE *out);

#endif
