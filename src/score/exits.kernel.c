/* From answers to exits, and from exits to leaves. */
#include "base/vector/lookup.h"
#include "score/block.h"

enum {
    PARTS = sizeof(hbk_row_bits) / HBK_VECTOR_BYTES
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
    const uint32_t *questions = crown->questions;
    memset(&from[0], 0xff, sizeof *from);
    memset(&from[count + 1], 0, sizeof *from);
    uint8_t *bytes = (uint8_t *)from;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        const hbk_crown_split split = splits[i];
#pragma GCC unroll 4
        for (size_t part = 0; part < sizeof *from; part += HBK_VECTOR_BYTES) {
            const hbk_vu64 right = hbk_load_u64(answers[questions[i]].bytes + part);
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

/* The same two steps for a full tree, unrolled so that all stays in registers. The splits at height
 * h flip bit h - 1. */
typedef struct full_tree {
    const uint32_t *questions;
    const uint8_t *answers;
    hbk_vu64 planes[HBK_MOST_EXIT_BITS];
} full_tree;

HBK_INLINE hbk_vu64 bound_middle(full_tree *tree, size_t bit, size_t split, hbk_vu64 first,
                                 hbk_vu64 end) {
    const hbk_vu64 right =
        hbk_load_u64(tree->answers + tree->questions[split] * sizeof(hbk_row_bits));
    const hbk_vu64 middle = end | (first & right);
    tree->planes[bit] ^= middle;
    return middle;
}

HBK_INLINE void descend_1(full_tree *tree, size_t split, hbk_vu64 first, hbk_vu64 end) {
    bound_middle(tree, 0, split, first, end);
}

#define DEFINE_DESCENT(height, lower)                                                              \
    HBK_INLINE void descend_##height(full_tree *tree, size_t split, hbk_vu64 first,                \
                                     hbk_vu64 end) {                                               \
        const hbk_vu64 middle = bound_middle(tree, lower, split, first, end);                      \
        descend_##lower(tree, 2 * split + 1, first, middle);                                       \
        descend_##lower(tree, 2 * split + 2, middle, end);                                         \
    }
DEFINE_DESCENT(2, 1)
DEFINE_DESCENT(3, 2)
DEFINE_DESCENT(4, 3)
DEFINE_DESCENT(5, 4)
DEFINE_DESCENT(6, 5)
DEFINE_DESCENT(7, 6)
DEFINE_DESCENT(8, 7)

/* False for a tree so small that nothing would be gained. */
HBK_INLINE bool find_full_planes(const hbk_crown *crown, const hbk_row_bits *answers,
                                 row_vectors *planes) {
    const hbk_vu64 nobody = {0};
    for (size_t part = 0; part < PARTS; part++) {
        full_tree tree = {crown->questions, answers->bytes + part * HBK_VECTOR_BYTES};
        if (crown->exit_bits == 5)
            descend_5(&tree, 0, ~nobody, nobody);
        else if (crown->exit_bits == 6)
            descend_6(&tree, 0, ~nobody, nobody);
        else if (crown->exit_bits == 7)
            descend_7(&tree, 0, ~nobody, nobody);
        else if (crown->exit_bits == 8)
            descend_8(&tree, 0, ~nobody, nobody);
        else
            return false;
#pragma GCC unroll 8
        for (size_t bit = 0; bit < HBK_MOST_EXIT_BITS; bit++)
            planes[bit].parts[part] = tree.planes[bit];
    }
    return true;
}

void HBK_KERNEL(hbk_find_exits)(const hbk_engine *engine, size_t tree, const hbk_row_bits *answers,
                                uint8_t *exits) {
    const hbk_crown *crown = &engine->crowns[tree];
    const size_t bits = crown->exit_bits;
    row_vectors from[HBK_MOST_EXITS + 1], planes[HBK_MOST_EXIT_BITS];
    if (!engine->full_depth || !find_full_planes(crown, answers, planes)) {
        bound_exits(crown, answers, from);
        for (size_t bit = 0; bit < bits; bit++)
            gray_bit(from, crown->split_count, bit, &planes[bit]);
    }
    for (size_t row = 0; row < HBK_BLOCK_ROWS; row += HBK_VECTOR_BYTES) {
        hbk_vu8 codes = {0};
#pragma GCC unroll 8
        for (size_t bit = 0; bit < HBK_MOST_EXIT_BITS; bit++)
            if (bit < bits)
                codes = hbk_add_where_set(codes, (const uint8_t *)&planes[bit] + row / 8,
                                          (uint8_t)(1 << bit));
        hbk_store_u8(exits + row, codes);
    }
}

/* A constant size lets the table stay in registers. */
void HBK_KERNEL(hbk_add_exit_values)(const hbk_crown *crown, const uint8_t *exits, double *sums) {
    if (crown->exit_bits <= 3)
        hbk_add_looked_up(crown->values, 8, exits, HBK_BLOCK_ROWS, sums);
    else if (crown->exit_bits == 4)
        hbk_add_looked_up(crown->values, 16, exits, HBK_BLOCK_ROWS, sums);
    else if (crown->exit_bits == 5)
        hbk_add_looked_up(crown->values, 32, exits, HBK_BLOCK_ROWS, sums);
    else if (crown->exit_bits == 6)
        hbk_add_looked_up(crown->values, 64, exits, HBK_BLOCK_ROWS, sums);
    else if (crown->exit_bits == 7)
        hbk_add_looked_up(crown->values, 128, exits, HBK_BLOCK_ROWS, sums);
    else
        hbk_add_looked_up(crown->values, HBK_MOST_EXITS, exits, HBK_BLOCK_ROWS, sums);
}
