/* Walking an engine's splits down to the leaves. */
#ifndef HBK_SCORE_WALK_H
#define HBK_SCORE_WALK_H

#include "score/engine.h"

/* Takes `count` rows of a block from their exits to `places` that are leaves. */
void hbk_walk_block(const hbk_engine *engine, const hbk_crown *crown, const uint16_t *codes,
                    const uint8_t *exits, size_t count, hbk_place *places);

/* What one row needs to walk all trees. */
typedef struct hbk_row_room {
    uint32_t *ranks;
    uint16_t *codes;
} hbk_row_room;

HBK_MUST_USE hbk_status hbk_row_room_new(const hbk_engine *engine, hbk_arena *arena,
                                         hbk_row_room *room, hbk_error *error);

/* Adds every tree to one row's margins. `features` is as `hbk_featurize_row` gives it. */
void hbk_walk_row(const hbk_engine *engine, const hbk_row_room *room, const double *features,
                  double *margins);

/* Adds a leaf of several values to a row's margins. */
static inline void hbk_add_wide_leaf(const hbk_engine *engine, hbk_place leaf,
                                     double *restrict margins) {
    const float *values = engine->trees.leaf_values + engine->leaves[~leaf].values;
    for (size_t i = 0; i < engine->trees.leaf_width; i++)
        margins[i] += values[i];
}

#endif
