/* Splitting CSV into cells.
 *
 * Quotes follow RFC 4180, and may have spaces around them. Any other quote is part of the text: one
 * inside a cell, and one at its start whose partner is not at a cell's end. */
#ifndef HBK_IO_CSV_H
#define HBK_IO_CSV_H

#include "base/isa.h"
#include "io/chunks.h"

typedef struct hbk_csv {
    hbk_isa isa;
    char separator; /* a space stands for any run of spaces and tabs */
    size_t width;   /* cells in a row */
    size_t padded;  /* and with the empty ones that trailing separators make */
    bool has_header;
    bool is_made; /* by this library, so its last row is no row of totals, whatever it says */
} hbk_csv;

/* A place between rows. */
typedef struct hbk_csv_cursor {
    size_t offset;
    int64_t line;
} hbk_csv_cursor;

typedef struct hbk_csv_row {
    size_t count;  /* of cells; 0 if the chunk holds no further whole row */
    size_t filled; /* up to the last cell that is not blank */
    int64_t line;
} hbk_csv_row;

/* Reads the next row that is not blank, into the chunk's cells from `first_cell` on. */
HBK_MUST_USE hbk_status hbk_csv_next_row(const hbk_csv *csv, hbk_chunk *chunk,
                                         hbk_csv_cursor *cursor, size_t first_cell,
                                         hbk_csv_row *row, hbk_error *error);

/* An `hbk_splitter` for an `hbk_csv`. It does not change the text. */
HBK_MUST_USE hbk_status hbk_csv_split(void *csv, hbk_chunk *chunk, hbk_error *error);

/* Undoes, in place, doubled quotes and the apostrophes that keep formulas from running. */
void hbk_csv_unescape(hbk_chunk *chunk);

/* Whether the cell is written with an apostrophe before it: if a spreadsheet would run it, or if it
 * would be mistaken for such a cell with its apostrophe. */
bool hbk_csv_needs_apostrophe(hbk_text cell);

#endif
