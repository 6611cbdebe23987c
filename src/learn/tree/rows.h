/* The grower's passes over the rows of a node. */
#ifndef HBK_LEARN_TREE_ROWS_H
#define HBK_LEARN_TREE_ROWS_H

#include "learn/tree/bins.h"
#include "learn/tree/pair.h"

/* A histogram has a slot of pairs for each feature, one pair a bin. Slots are padded so that their
 * first bins do not compete for the same sets of the cache. */
enum {
    HBK_SLOT_PAIRS = HBK_MOST_BINS + 8,
    HBK_ROWS_AHEAD = 64 /* row numbers are read this far past a list, to prefetch their cells */
};

/* Rows in rising order, and the pair of each. */
typedef struct hbk_rows {
    uint32_t *numbers;
    hbk_pair *pairs; /* NULL where they are looked up by row, or not needed */
    size_t count;
} hbk_rows;

typedef struct hbk_bin_set {
    uint32_t words[HBK_MOST_BINS / 32];
} hbk_bin_set;

/* One feature's bins: row i's is `bins[i * stride]`. */
typedef struct hbk_cells {
    const uint8_t *bins;
    uint32_t stride;
} hbk_cells;

static inline bool hbk_bin_set_has(const hbk_bin_set *set, uint32_t bin) {
    return set->words[bin / 32] >> bin % 32 & 1;
}

static inline hbk_rows hbk_rows_part(hbk_rows rows, size_t start, size_t count) {
    return (hbk_rows){rows.numbers + start, rows.pairs ? rows.pairs + start : NULL, count};
}

/* Rounds up to whole vectors of 32-bit lanes, to the same count for every instruction set. */
static inline size_t hbk_whole_vectors(size_t count) {
    return (count + 15) & ~(size_t)15;
}

/* Adds the rows' pairs to `histogram`, whose slot i is for `features[i]`. Rows that carry no
 * pairs have them in `pairs_by_row`. */
HBK_DECLARE_KERNEL(void, hbk_add_rows,
                   (const hbk_bins *bins, hbk_rows rows, hbk_pair *pairs_by_row,
                    const uint32_t *features, size_t count, hbk_pair *histogram));

/* Adds `others` to `pairs`, or subtracts them. */
HBK_DECLARE_KERNEL(void, hbk_add_pairs,
                   (hbk_pair * pairs, const hbk_pair *others, size_t count, bool subtract));

/* Puts first the rows whose bin is in `first`, and returns how many they are. Order is
 * kept. The others pass through `spare`, so it is quickest when they are few. */
HBK_DECLARE_KERNEL(size_t, hbk_partition_rows,
                   (hbk_rows rows, hbk_cells cells, const hbk_bin_set *first, hbk_rows spare));

#endif
