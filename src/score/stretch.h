/* Running an engine on a stretch of rows: one block or, for trees too large to stay in the cache,
 * enough blocks that each tree is fetched once for all of them. */
#ifndef HBK_SCORE_STRETCH_H
#define HBK_SCORE_STRETCH_H

#include "base/isa.h"
#include "score/engine.h"

/* One thread's room. */
typedef struct hbk_stretch {
    const hbk_engine *engine;
    hbk_isa isa;
    size_t outputs;
    uint16_t *codes;
    hbk_row_bits *answers;
    uint8_t *exits;
    double *sums; /* by block, output and row; unused where leaves are wide */
} hbk_stretch;

/* The most blocks that it pays to take at once. */
size_t hbk_stretch_blocks(const hbk_engine *engine);

HBK_MUST_USE hbk_status hbk_stretch_new(const hbk_engine *engine, hbk_isa isa, size_t outputs,
                                        size_t blocks, hbk_arena *arena, hbk_stretch *stretch,
                                        hbk_error *error);

/* Adds every tree to the margins of all rows of `features`, which fit the stretch. */
void hbk_stretch_add(const hbk_stretch *stretch, const hbk_table *features, double *margins);

#endif
