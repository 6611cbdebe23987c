/* What a ledger knows of each row, as bits; and going over the few rows that have some of them. */
#ifndef HBK_STATS_MARKS_H
#define HBK_STATS_MARKS_H

#include "stats/spool.h"

/* A row that is left out has none. */
enum {
    HBK_KEPT = 1,
    HBK_LET_THROUGH = 2,
    HBK_LABELLED = 4, /* let through, and its outcome is known */
    HBK_MEANT_TO_BLOCK = 8,
    HBK_BY_CHANCE = 16,  /* its propensity is between 0 and 1 */
    HBK_ANCHOR = 32,     /* the first such row of its draw */
    HBK_UNKNOWABLE = 64, /* blocked, with no chance of being let through */

    HBK_PLAIN = HBK_KEPT | HBK_LET_THROUGH | HBK_LABELLED /* allowed and labelled, as most are */
};

enum {
    HBK_MARKED_STRETCH = 1024
};

/* Rows are listed a stretch at a time, so that the loop over them mispredicts no branch and their
 * cache misses overlap. */
typedef struct hbk_marked {
    const hbk_rows *rows;
    uint8_t usual, bits; /* it lists the rows that differ from `usual` in one of `bits` */
    size_t scanned, count, taken;
    uint32_t *list;
} hbk_marked;

/* False if no such row is left. */
bool hbk_list_marked(hbk_marked *marked);

#define FOR_EACH_UNLIKE(row, of, usual, bits)                                                      \
    for (uint32_t row##_list[HBK_MARKED_STRETCH + 8], (row) = 0, row##_once = 1; row##_once;       \
         row##_once = 0)                                                                           \
        for (hbk_marked row##_marked = {of, usual, bits, .list = row##_list};                      \
             (row##_marked.taken < row##_marked.count || hbk_list_marked(&row##_marked)) &&        \
             ((row) = row##_list[row##_marked.taken++], true);)

/* `row` is each one that has one of `bits`, in order. */
#define FOR_EACH_MARKED(row, of, bits) FOR_EACH_UNLIKE (row, of, 0, bits)

#endif
