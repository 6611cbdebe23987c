/* Each pass takes every unfinished walk one step, without a branch. Keeping those that go on is a
 * pass of its own: a store whose address waits for a step would hold up the next step's loads. */
#include "score/walk.h"
#include "base/vector/lookup.h"

#include <math.h>

enum {
    MOST_WALKS = HBK_BLOCK_ROWS
};

HBK_INLINE hbk_place step(const hbk_split *split, const uint32_t *sets, const uint16_t *codes) {
    const uint32_t code = codes[sets ? split->codes & ~HBK_SPLIT_ON_SET : split->codes];
    uint32_t right = (uint16_t)(code - split->test.low) > split->test.span;
    if (sets) {
        const uint32_t on_set = (uint32_t)((int32_t)split->codes >> 31);
        const uint32_t in_set = sets[(split->test.set & on_set) + code / 32] >> code % 32 & 1;
        right ^= (right ^ in_set) & on_set;
    }
    return split->next[right];
}

/* Walk i starts at `places[i]`, and reads the codes at `codes` + i * `spacing`. */
HBK_INLINE void walk(const hbk_split *splits, const uint32_t *sets, const uint16_t *codes,
                     size_t spacing, hbk_place *places, size_t count) {
    _Alignas(64) uint32_t going[MOST_WALKS];
    _Alignas(64) hbk_place reached[MOST_WALKS];
    for (uint32_t i = 0; i < MOST_WALKS; i++)
        going[i] = i;
    count = hbk_keep_not_negative(going, places, count, going);
    while (count) {
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++) {
            const size_t which = going[i];
            reached[i] = places[which] =
                step(&splits[(uint32_t)places[which]], sets, codes + which * spacing);
        }
        count = hbk_keep_not_negative(going, reached, count, going);
    }
}

void HBK_KERNEL(hbk_walk_block)(const hbk_engine *engine, const hbk_crown *crown,
                                const uint16_t *codes, const uint8_t *exits, size_t count,
                                hbk_place *places) {
    const hbk_place *exit_places = crown->exits;
#pragma GCC unroll 8
    for (size_t row = 0; row < count; row++)
        places[row] = exit_places[exits[row]];
    if (engine->sets)
        walk(engine->splits, engine->sets, codes, 1, places, count);
    else
        walk(engine->splits, NULL, codes, 1, places, count);
}

/* The searches go in step too. */
static void code_row(const hbk_engine *engine, const hbk_row_room *room, const double *features) {
    const hbk_coder *coders = engine->coders;
    const size_t count = engine->coder_count;
    uint32_t *restrict at = room->ranks, most_steps = 0;
    for (size_t i = 0; i < count; i++) {
        at[i] = 1;
        most_steps = HBK_MAX(most_steps, coders[i].search_steps);
    }
    for (uint32_t done = 0; done < most_steps; done++)
        for (size_t i = 0; i < count; i++)
            if (done < coders[i].search_steps)
                at[i] += at[i] + (coders[i].search_tree[at[i]] < features[coders[i].feature]);
    for (size_t i = 0; i < count; i++) {
        const double value = features[coders[i].feature];
        const uint32_t steps = coders[i].search_steps;
        room->codes[i * HBK_CODES_STRIDE] =
            steps ? (uint16_t)(at[i] - (1U << steps) + !isnan(value))
                  : hbk_level_code(&coders[i], isnan(value) ? HBK_MISSING_CODE : (int32_t)value);
    }
}

static void add_leaves(const hbk_engine *engine, const hbk_tree *trees, const hbk_place *places,
                       size_t count, double *margins) {
    if (engine->trees.leaf_width > 1) {
        for (size_t i = 0; i < count; i++)
            hbk_add_wide_leaf(engine, places[i], margins + trees[i].output);
        return;
    }
    for (size_t i = 0; i < count;) {
        const uint32_t output = trees[i].output;
        double sum = margins[output];
        for (; i < count && trees[i].output == output; i++)
            sum += engine->leaves[~places[i]].value;
        margins[output] = sum;
    }
}

void HBK_KERNEL(hbk_walk_row)(const hbk_engine *engine, const hbk_row_room *room,
                              const double *features, double *margins) {
    code_row(engine, room, features);
    for (size_t first = 0; first < engine->trees.count; first += MOST_WALKS) {
        const size_t count = HBK_MIN(engine->trees.count - first, MOST_WALKS);
        _Alignas(64) hbk_place places[MOST_WALKS];
        for (size_t i = 0; i < count; i += HBK_LANES(hbk_place))
            hbk_store_i32(places + i, hbk_load_i32(engine->roots + first + i));
        if (engine->sets)
            walk(engine->splits, engine->sets, room->codes, 0, places, count);
        else
            walk(engine->splits, NULL, room->codes, 0, places, count);
        add_leaves(engine, engine->trees.trees + first, places, count, margins);
    }
}
