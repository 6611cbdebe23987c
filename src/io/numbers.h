/* Reading a column's plain decimals, a vector of cells at a time. */
#ifndef HBK_IO_NUMBERS_H
#define HBK_IO_NUMBERS_H

#include "base/isa.h"
#include "io/cells.h"

enum {
    HBK_NUMBERS_AT_ONCE = 64
};

/* Reads `count` spans from `first` on: empty ones as NaN, and those like -12.345, correctly
 * rounded. Returns a bit for each cell that it left: any other form, one too long, and whole
 * numbers with leading zeros. */
HBK_DECLARE_KERNEL(uint64_t, hbk_read_plain_numbers,
                   (const hbk_cells *cells, size_t first, size_t count, char decimal,
                    double *numbers));

#endif
