/* Dividing rows so that the held-out ones stand for rows that a model has yet to meet. */
#ifndef HBK_SPLIT_SPLIT_H
#define HBK_SPLIT_SPLIT_H

#include "base/arena.h"

#include <stddef.h>
#include <stdint.h>

enum {
    HBK_MOST_FOLDS = 100
};

/* Some rows of a table, in rising order. */
typedef struct hbk_subset {
    const uint32_t *rows;
    size_t count;
} hbk_subset;

/* Neither side is empty. Where times are given, a row may be on neither. */
typedef struct hbk_fold {
    hbk_subset training, held_out;
} hbk_fold;

/* What a division must respect. Each array is indexed by the table's row, and may be NULL. */
typedef struct hbk_split_rules {
    /* Each side gets its share of each stratum, as far as groups allow and unless times decide. */
    const uint32_t *strata;
    size_t stratum_count;

    /* Rows that share a group or a draw are never on opposite sides. Key 0 ties no rows. */
    const uint64_t *groups, *draws;

    /* Finite. Training rows are more than `gap` earlier than every held-out row. A group that
     * spans a cut goes to one side, and its rows on the other are left out. */
    const double *times;
    double gap;
} hbk_split_rules;

/* Every row of a table. */
HBK_MUST_USE hbk_status hbk_subset_all(size_t rows, hbk_arena *arena, hbk_subset *subset,
                                       hbk_error *error);

/* The two functions below take O(rows * folds), and depend on the rows' order but not on their
 * numbers. They fail with HBK_BAD_DATA if there are too few rows, groups or distinct times. */

/* Holds out about `share` of `subset`: the latest rows, if there are times. */
HBK_MUST_USE hbk_status hbk_split_once(const hbk_split_rules *rules, hbk_subset subset,
                                       double share, uint64_t seed, hbk_arena *arena,
                                       hbk_fold *fold, hbk_error *error);

/* Fills `count` folds, from 2 to HBK_MOST_FOLDS, that hold out each row once. With times it is
 * forward chaining: of `count` + 1 periods, each but the first is held out from those before. */
HBK_MUST_USE hbk_status hbk_split_folds(const hbk_split_rules *rules, hbk_subset subset,
                                        size_t count, uint64_t seed, hbk_arena *arena,
                                        hbk_fold *folds, hbk_error *error);

/* The fold that holds out the rows whose entry in `parts`, which is indexed by the table's row,
 * is `part`, and trains on the rest. The caller sees to it that neither side is empty. */
HBK_MUST_USE hbk_status hbk_split_given(const uint32_t *parts, hbk_subset subset, uint32_t part,
                                        hbk_arena *arena, hbk_fold *fold, hbk_error *error);

#endif
