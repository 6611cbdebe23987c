/* The dense arithmetic of linear fits, on blocks: columns of HBK_BLOCK_ROWS numbers, end to end.
 * Sums are taken in one order, so every instruction set gives the same bits. */
#ifndef HBK_LEARN_PRODUCTS_H
#define HBK_LEARN_PRODUCTS_H

#include "base/isa.h"

#include <stddef.h>

enum {
    HBK_BLOCK_ROWS = 128,
    HBK_TILE = 4 /* a block has room for a multiple of this many columns */
};

/* Adds to `sums[i * stride + j]` the dot product of column i of `a` and column j of `b`. */
HBK_DECLARE_KERNEL(void, hbk_add_dot_products,
                   (const double *a, size_t a_count, const double *b, size_t b_count, double *sums,
                    size_t stride));

/* Sets column k of `margins` to the sum of `weights[j * outputs + k]` times column j. */
HBK_DECLARE_KERNEL(void, hbk_combine_columns,
                   (const double *columns, size_t count, const double *weights, size_t outputs,
                    double *margins));

/* Multiplies each of `count` columns by `factors`, row by row. */
HBK_DECLARE_KERNEL(void, hbk_scale_rows,
                   (const double *columns, size_t count, const double *factors, double *scaled));

#endif
