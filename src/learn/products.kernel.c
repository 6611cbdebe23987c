#include "learn/products.h"

#include "base/vector/core.h"

#define LANES HBK_LANES(double)

enum {
    WAYS = 8 /* partial sums of a dot product, however many lanes a register has */
};

HBK_INLINE void add_tile(const double *a, size_t a_count, const double *b, size_t b_count,
                         size_t width, double *sums, size_t stride) {
    double ways[HBK_TILE][HBK_TILE][WAYS];
    for (size_t way = 0; way < WAYS; way += LANES) {
        hbk_vf64 tile[HBK_TILE][HBK_TILE] = {0};
        for (size_t row = way; row < HBK_BLOCK_ROWS; row += WAYS)
            for (size_t i = 0; i < HBK_TILE; i++)
                for (size_t j = 0; j < width; j++)
                    tile[i][j] += hbk_load_f64(a + i * HBK_BLOCK_ROWS + row) *
                                  hbk_load_f64(b + j * HBK_BLOCK_ROWS + row);
        for (size_t i = 0; i < HBK_TILE; i++)
            for (size_t j = 0; j < width; j++)
                hbk_store_f64(&ways[i][j][way], tile[i][j]);
    }
    for (size_t i = 0; i < HBK_MIN(a_count, HBK_TILE); i++) {
        for (size_t j = 0; j < HBK_MIN(b_count, width); j++) {
            const double *w = ways[i][j];
            sums[i * stride + j] +=
                ((w[0] + w[4]) + (w[2] + w[6])) + ((w[1] + w[5]) + (w[3] + w[7]));
        }
    }
}

void HBK_KERNEL(hbk_add_dot_products)(const double *a, size_t a_count, const double *b,
                                      size_t b_count, double *sums, size_t stride) {
    for (size_t i = 0; i < a_count; i += HBK_TILE) {
        for (size_t j = 0; j < b_count; j += HBK_TILE) {
            const double *left = a + i * HBK_BLOCK_ROWS, *right = b + j * HBK_BLOCK_ROWS;
            if (b_count - j == 1)
                add_tile(left, a_count - i, right, 1, 1, sums + i * stride + j, stride);
            else
                add_tile(left, a_count - i, right, b_count - j, HBK_TILE, sums + i * stride + j,
                         stride);
        }
    }
}

void HBK_KERNEL(hbk_combine_columns)(const double *columns, size_t count, const double *weights,
                                     size_t outputs, double *margins) {
    for (size_t k = 0; k < outputs; k++) {
        for (size_t row = 0; row < HBK_BLOCK_ROWS; row += WAYS * LANES) {
            hbk_vf64 sums[WAYS] = {0};
            for (size_t j = 0; j < count; j++)
                for (size_t way = 0; way < WAYS; way++)
                    sums[way] += weights[j * outputs + k] *
                                 hbk_load_f64(columns + j * HBK_BLOCK_ROWS + row + way * LANES);
            for (size_t way = 0; way < WAYS; way++)
                hbk_store_f64(margins + k * HBK_BLOCK_ROWS + row + way * LANES, sums[way]);
        }
    }
}

void HBK_KERNEL(hbk_scale_rows)(const double *columns, size_t count, const double *factors,
                                double *scaled) {
    for (size_t at = 0; at < count * HBK_BLOCK_ROWS; at += LANES)
        hbk_store_f64(scaled + at,
                      hbk_load_f64(columns + at) * hbk_load_f64(factors + at % HBK_BLOCK_ROWS));
}
