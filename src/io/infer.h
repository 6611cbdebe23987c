/* Finding the type that suits a whole column.
 *
 * A reader guesses from the first cells, and reads a column as a category if the guess is refuted.
 * Every column that was read as a category is then judged by all of its levels. So the first cells
 * decide only how fast the answer comes. */
#ifndef HBK_IO_INFER_H
#define HBK_IO_INFER_H

#include "base/result.h"
#include "io/cell.h"
#include "io/cells.h"
#include "table/table.h"

enum {
    HBK_NA_SAMPLE = 256 /* so many cells or levels decide what NA means */
};

/* What the cell NA stands for in a column. */
typedef enum hbk_na_meaning {
    HBK_NA_UNDECIDED,
    HBK_NA_MISSING,
    HBK_NA_LEVEL,
} hbk_na_meaning;

/* Where NA is Namibia: among texts of which most are two capital letters. */
hbk_na_meaning hbk_na_among(const hbk_spelling *spelling, const hbk_cells *cells);

/* Whether a number would lose something of the cell, as of a postal code or a 19-digit id. */
bool hbk_cell_is_code(hbk_text cell);

/* HBK_NUMBER, HBK_TIME or HBK_CATEGORY. */
hbk_type hbk_guess_type(const hbk_spelling *spelling, const hbk_cells *cells);

/* Turns a category of `table` into numbers, times or text, if that is what it holds. Fails if it
 * holds numbers or times but for a few cells, or ones that are ambiguous. */
HBK_MUST_USE hbk_status hbk_settle_type(const hbk_spelling *spelling, const hbk_table *table,
                                        hbk_column *column, hbk_arena *arena, hbk_result *result,
                                        hbk_error *error);

#endif
