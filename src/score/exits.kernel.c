/* From answers to exits, and from exits to leaves. */
#include "base/vector/lookup.h"
#include "score/block.h"

enum {
    PARTS = sizeof(hbk_row_bits) / HBK_VECTOR_BYTES,
    MOST_EXIT_BITS = 8
};

typedef struct row_vectors {
    hbk_vu64 parts[PARTS];
} row_vectors;

/* `from[e]` becomes the rows that leave by exit e or a later one. Those from a split's middle are
 * those from its end, and those from its first exit that it sends right. */
HBK_INLINE void bound_exits(const hbk_crown *crown, const hbk_row_bits *answers,
                            row_vectors *from) {
    const size_t count = crown->split_count;
    const hbk_crown_split *splits = crown->splits;
    memset(&from[0], 0xff, sizeof *from);
    memset(&from[count + 1], 0, sizeof *from);
    uint8_t *bytes = (uint8_t *)from;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        const hbk_crown_split split = splits[i];
#pragma GCC unroll 4
        for (size_t part = 0; part < sizeof *from; part += HBK_VECTOR_BYTES) {
            const hbk_vu64 right = hbk_load_u64(answers[split.question].bytes + part);
            hbk_store_u64(bytes + split.middle + part,
                          hbk_load_u64(bytes + split.end + part) |
                              (hbk_load_u64(bytes + split.first + part) & right));
        }
    }
}

/* Bit b of a Gray code flips at each odd multiple of 2^b. */
HBK_INLINE void gray_bit(const row_vectors *from, size_t last_exit, size_t bit, row_vectors *rows) {
    row_vectors flips = {0};
#pragma GCC unroll 4
    for (size_t exit = (size_t)1 << bit; exit <= last_exit; exit += (size_t)2 << bit)
#pragma GCC unroll 4
        for (size_t part = 0; part < PARTS; part++)
            flips.parts[part] ^= from[exit].parts[part];
    *rows = flips;
}

void HBK_KERNEL(hbk_find_exits)(const hbk_crown *crown, const hbk_row_bits *answers,
                                uint8_t *exits) {
    row_vectors from[HBK_MOST_EXITS + 1], planes[MOST_EXIT_BITS];
    bound_exits(crown, answers, from);
    const size_t bits = crown->exit_bits;
    for (size_t bit = 0; bit < bits; bit++)
        gray_bit(from, crown->split_count, bit, &planes[bit]);

    for (size_t row = 0; row < HBK_BLOCK_ROWS; row += HBK_VECTOR_BYTES) {
        hbk_vu8 codes = {0};
#pragma GCC unroll 8
        for (size_t bit = 0; bit < MOST_EXIT_BITS; bit++)
            if (bit < bits)
                codes = hbk_add_where_set(codes, (const uint8_t *)&planes[bit] + row / 8,
                                          (uint8_t)(1 << bit));
        hbk_store_u8(exits + row, codes);
    }
}

HBK_INLINE void add_values(const double *restrict values, size_t size,
                           const uint8_t *restrict exits, double *restrict sums) {
#pragma GCC unroll 2
    for (size_t row = 0; row < HBK_BLOCK_ROWS; row += HBK_LANES(double))
        hbk_store_f64(sums + row, hbk_load_f64(sums + row) +
                                      hbk_look_up_f64_by_bytes(values, size, exits + row));
}

/* A constant size lets the table stay in registers. */
void HBK_KERNEL(hbk_add_exit_values)(const hbk_crown *crown, const uint8_t *exits, double *sums) {
    if (crown->exit_bits <= 3)
        add_values(crown->values, 8, exits, sums);
    else if (crown->exit_bits == 4)
        add_values(crown->values, 16, exits, sums);
    else if (crown->exit_bits == 5)
        add_values(crown->values, 32, exits, sums);
    else if (crown->exit_bits == 6)
        add_values(crown->values, 64, exits, sums);
    else if (crown->exit_bits == 7)
        add_values(crown->values, 128, exits, sums);
    else
        add_values(crown->values, HBK_MOST_EXITS, exits, sums);
}
