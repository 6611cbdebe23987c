#include "learn/tree/rows.h"

#include "base/vector/compress.h"

enum {
    BLOCK_ROWS = 512, /* they stay in the cache while each group of slots has its turn */
    GROUP = 6,        /* features whose offsets fit in registers */
    RUN = 20,         /* neighbouring features, which need no offsets */
    DENSE = 8, /* from one row in this many, reading a few columns touches fewer cache lines */
};

/* Where the cells of some features are: at `cells[row * stride + offsets[i]]`. */
typedef struct layout {
    const uint8_t *cells;
    size_t stride;
    size_t offsets[GROUP];
} layout;

HBK_INLINE void add_group(const layout *where, hbk_rows rows, hbk_pair *restrict slots,
                          const size_t width, const bool neighbours) {
    const layout local = *where;
    for (size_t i = 0; i < rows.count; i++) {
        __builtin_prefetch(local.cells + rows.numbers[i + HBK_ROWS_AHEAD] * local.stride);
        const uint8_t *cells = local.cells + rows.numbers[i] * local.stride;
        const hbk_pair pair = rows.pairs[i];
#pragma GCC unroll 20
        for (size_t slot = 0; slot < width; slot++)
            (slots + slot * HBK_SLOT_PAIRS)[cells[neighbours ? slot : local.offsets[slot]]] += pair;
    }
}

#define WIDTH(width, neighbours)                                                                   \
    case width:                                                                                    \
        add_group(where, rows, slots, width, neighbours);                                          \
        break;

static void add_scattered(const layout *where, hbk_rows rows, hbk_pair *slots, size_t width) {
    switch (width) {
        WIDTH(1, false)
        WIDTH(2, false) WIDTH(3, false) WIDTH(4, false) WIDTH(5, false) WIDTH(6, false)
    }
}

static void add_neighbours(const layout *where, hbk_rows rows, hbk_pair *slots, size_t width) {
    switch (width) {
        WIDTH(7, true)
        WIDTH(8, true)
        WIDTH(9, true)
        WIDTH(10, true)
        WIDTH(11, true)
        WIDTH(12, true)
        WIDTH(13, true)
        WIDTH(14, true)
        WIDTH(15, true)
        WIDTH(16, true) WIDTH(17, true) WIDTH(18, true) WIDTH(19, true) WIDTH(20, true)
    }
}

static bool are_neighbours(const uint32_t *features, size_t count) {
    for (size_t i = 1; i < count; i++)
        if (features[i] != features[0] + i)
            return false;
    return true;
}

/* The size of the next of as few, and as even, groups as hold `count`. */
static size_t even_group(size_t count, size_t most) {
    if (count <= most)
        return count;
    const size_t groups = (count + most - 1) / most;
    return (count + groups - 1) / groups;
}

static size_t span_of(hbk_rows rows) {
    return rows.numbers[rows.count - 1] - rows.numbers[0] + 1;
}

static void add_block(const hbk_bins *bins, hbk_rows rows, const uint32_t *features, size_t count,
                      hbk_pair *histogram) {
    const bool by_column = count <= 2 * (size_t)GROUP && span_of(rows) <= DENSE * rows.count;
    for (size_t done = 0, width; done < count; done += width) {
        hbk_pair *slots = histogram + done * HBK_SLOT_PAIRS;
        layout where = {.cells = bins->by_row + features[done], .stride = bins->row_bytes};
        width = even_group(count - done, RUN);
        if (width > GROUP && are_neighbours(features + done, width)) {
            add_neighbours(&where, rows, slots, width);
            continue;
        }
        width = even_group(count - done, GROUP);
        if (by_column)
            where = (layout){.cells = hbk_bins_column(bins, features[done]), .stride = 1};
        for (size_t i = 0; i < width; i++)
            where.offsets[i] =
                ((size_t)features[done + i] - features[done]) * (by_column ? bins->rows : 1);
        add_scattered(&where, rows, slots, width);
    }
}

void HBK_KERNEL(hbk_add_rows)(const hbk_bins *bins, hbk_rows rows, hbk_pair *pairs_by_row,
                              const uint32_t *features, size_t count, hbk_pair *histogram) {
    hbk_pair gathered[BLOCK_ROWS];
    for (size_t start = 0; start < rows.count; start += BLOCK_ROWS) {
        hbk_rows block = hbk_rows_part(rows, start, HBK_MIN(BLOCK_ROWS, rows.count - start));
        if (!block.pairs && span_of(block) == block.count) {
            block.pairs = pairs_by_row + block.numbers[0];
        } else if (!block.pairs) {
#pragma GCC unroll 4
            for (size_t i = 0; i < block.count; i++)
                gathered[i] = pairs_by_row[block.numbers[i]];
            block.pairs = gathered;
        }
        add_block(bins, block, features, count, histogram);
    }
}

void HBK_KERNEL(hbk_add_pairs)(hbk_pair *pairs, const hbk_pair *others, size_t count,
                               bool subtract) {
    for (size_t i = 0; i < count; i++)
        pairs[i] += subtract ? -others[i] : others[i];
}

/* Divides the `count` rows from `start` on, of which `kept` before them stayed, and returns how
 * many more stay. */
HBK_INLINE size_t divide_batch(hbk_rows rows, size_t start, size_t count, size_t kept,
                               hbk_cells cells, const hbk_bin_set *first, hbk_rows spare,
                               const bool paired) {
    const uint32_t chosen =
        hbk_batch_in_set(cells.bins, cells.stride, rows.numbers + start, count, first->words);
    hbk_batch_divide_u32(rows.numbers + start, count, chosen, rows.numbers + kept,
                         spare.numbers + start - kept);
    if (paired)
        hbk_batch_divide_u64(rows.pairs + start, count, chosen, rows.pairs + kept,
                             spare.pairs + start - kept);
    return (size_t)__builtin_popcount(chosen);
}

HBK_INLINE size_t partition(hbk_rows rows, hbk_cells cells, const hbk_bin_set *first,
                            hbk_rows spare, const bool paired) {
    const hbk_bin_set set = *first;
    size_t start = 0, kept = 0;
    for (; start + HBK_BATCH <= rows.count; start += HBK_BATCH)
        kept += divide_batch(rows, start, HBK_BATCH, kept, cells, &set, spare, paired);
    if (start < rows.count)
        kept += divide_batch(rows, start, rows.count - start, kept, cells, &set, spare, paired);
    const size_t moved = rows.count - kept;
    memcpy(rows.numbers + kept, spare.numbers, moved * sizeof *rows.numbers);
    if (paired)
        memcpy(rows.pairs + kept, spare.pairs, moved * sizeof *rows.pairs);
    return kept;
}

size_t HBK_KERNEL(hbk_partition_rows)(hbk_rows rows, hbk_cells cells, const hbk_bin_set *first,
                                      hbk_rows spare) {
    if (cells.stride > 1)
        return partition(rows, cells, first, spare, rows.pairs != NULL);
    const hbk_cells column = {cells.bins, 1};
    return rows.pairs ? partition(rows, column, first, spare, true)
                      : partition(rows, column, first, spare, false);
}
