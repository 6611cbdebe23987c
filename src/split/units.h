/* Units: the sets of rows that a division may not part, and how they are dealt out. */
#ifndef HBK_SPLIT_UNITS_H
#define HBK_SPLIT_UNITS_H

#include "base/random.h"
#include "split/split.h"

/* Units are numbered in the order of their first rows. */
typedef struct hbk_units {
    size_t count;
    uint32_t *starts;  /* count + 1 of them, in `members` */
    uint32_t *members; /* positions in the subset, unit by unit */
} hbk_units;

/* Joins the rows that a group or a draw ties together, directly or through other rows. */
HBK_MUST_USE hbk_status hbk_units_find(const hbk_split_rules *rules, hbk_subset subset,
                                       hbk_arena *arena, hbk_units *units, hbk_error *error);

/* Sets `parts[i]` for the subset's i-th row, so that part p has about `shares[p]` of each stratum.
 * With at least `part_count` units, no part is empty. */
HBK_MUST_USE hbk_status hbk_units_deal(const hbk_split_rules *rules, hbk_subset subset,
                                       const hbk_units *units, const double *shares,
                                       size_t part_count, hbk_random *random, hbk_arena *scratch,
                                       uint8_t *parts, hbk_error *error);

#endif
