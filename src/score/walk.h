/* Walking an engine's splits down to the leaves. */
#ifndef HBK_SCORE_WALK_H
#define HBK_SCORE_WALK_H

#include "base/isa.h"
#include "score/engine.h"

/* Takes `count` rows of a block from their exits to leaves. `places` has room for a block. */
HBK_DECLARE_KERNEL(void, hbk_walk_block,
                   (const hbk_engine *engine, const hbk_crown *crown, const uint16_t *codes,
                    const uint8_t *exits, size_t count, hbk_place *places));

typedef struct hbk_row_room {
    uint32_t *ranks;  /* one for each coder */
    uint16_t *codes;  /* HBK_CODES_STRIDE for each */
    uint8_t *answers; /* one for each question */
} hbk_row_room;

/* Adds every tree to one row's margins. `features` is as `hbk_featurize_row` gives it. */
HBK_DECLARE_KERNEL(void, hbk_walk_row,
                   (const hbk_engine *engine, const hbk_row_room *room, const double *features,
                    double *margins));

/* Adds a leaf of several values to a row's margins. */
static inline void hbk_add_wide_leaf(const hbk_engine *engine, hbk_place leaf,
                                     double *restrict margins) {
    const float *values = engine->trees.leaf_values + engine->leaves[~leaf].values;
    for (size_t i = 0; i < engine->trees.leaf_width; i++)
        margins[i] += values[i];
}

#endif
