/* Each pass takes every unfinished walk one step, without a branch. Keeping those that go on is a
 * pass of its own: a store whose address waits for a step would hold up the next step's loads. */
#include "score/walk.h"
#include "base/vector/lookup.h"

#include <math.h>

enum {
    MOST_WALKS = HBK_BLOCK_ROWS,
    TREES_IN_STEP = 8 /* whose places fit in registers */
};

HBK_INLINE hbk_place step(const hbk_split *splits, const uint32_t *sets, size_t place,
                          const uint16_t *codes) {
    const hbk_place *words = (const hbk_place *)splits;
    const hbk_split *split = (const hbk_split *)(words + place);
    const uint32_t code = codes[sets ? split->codes & ~HBK_SPLIT_ON_SET : split->codes];
    size_t right = (uint16_t)(code - split->test.low) > split->test.span;
    if (sets) {
        const uint32_t on_set = (uint32_t)((int32_t)split->codes >> 31);
        const uint32_t in_set = sets[(split->test.set & on_set) + code / 32] >> code % 32 & 1;
        right ^= (right ^ in_set) & on_set;
    }
    return (words + offsetof(hbk_split, next) / sizeof *words)[place + right];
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
                step(splits, sets, (uint32_t)places[which], codes + which * spacing);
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

/* Sets a byte for each question, to 1 if it sends the row right. */
static void answer_row(const hbk_engine *engine, const hbk_row_room *room) {
    static const uint8_t ones_then_zeros[2 * 64] = {[0 ... 63] = 1};
    for (size_t i = 0; i < engine->coder_count; i++) {
        const hbk_coder coder = engine->coders[i];
        const size_t code = room->codes[i * HBK_CODES_STRIDE], count = coder.question_count;
        uint8_t *answers = room->answers + coder.first_question;
        if (!coder.search_steps) {
            for (size_t at = 0; at < count; at += HBK_VECTOR_BYTES) {
                const uint64_t *word =
                    &coder.answers[at / HBK_QUESTION_GROUP * coder.code_count + code];
                const uint8_t *bits = (const uint8_t *)word + at % HBK_QUESTION_GROUP / 8;
                hbk_store_u8(answers + at, hbk_add_where_set((hbk_vu8){0}, bits, 1));
            }
        } else if (code == 0) {
            for (size_t at = 0; at < count; at++)
                answers[at] = (uint8_t)engine->questions[coder.first_question + at].low;
        } else {
            ptrdiff_t rights = coder.first_left[code];
            for (size_t at = 0; at < count; at += HBK_VECTOR_BYTES, rights -= HBK_VECTOR_BYTES)
                hbk_store_u8(answers + at,
                             hbk_load_u8(ones_then_zeros + 64 - HBK_MAX(0, HBK_MIN(rights, 64))));
        }
    }
}

/* Finds the leaves of `count` trees from `first`. Nodes are numbered from 1 here, so that a child's
 * number is its parent's and one more bit. */
HBK_INLINE void descend_full(const hbk_crown *first, size_t count, const uint8_t *answers,
                             size_t depth, double *values) {
    const size_t leaves = (size_t)1 << depth;
    size_t at[TREES_IN_STEP];
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++)
        at[i] = 1;
#pragma GCC unroll 8
    for (size_t level = 0; level < depth; level++)
#pragma GCC unroll 8
        for (size_t i = 0; i < count; i++)
            at[i] += at[i] + answers[first->questions[i * (leaves - 1) + at[i] - 1]];
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++)
        values[i] = first->values[i * leaves + hbk_gray_code(at[i] - leaves)];
}

HBK_INLINE void add_trees_of_depth(const hbk_engine *engine, const uint8_t *answers, size_t depth,
                                   double *margins) {
    const hbk_tree *trees = engine->trees.trees;
    double values[TREES_IN_STEP];
    size_t first = 0;
    for (; first + TREES_IN_STEP <= engine->trees.count; first += TREES_IN_STEP) {
        descend_full(&engine->crowns[first], TREES_IN_STEP, answers, depth, values);
#pragma GCC unroll 8
        for (size_t i = 0; i < TREES_IN_STEP; i++)
            if (engine->one_output)
                *margins += values[i];
            else
                margins[trees[first + i].output] += values[i];
    }
    for (; first < engine->trees.count; first++) {
        descend_full(&engine->crowns[first], 1, answers, depth, values);
        margins[trees[first].output] += *values;
    }
}

/* With a constant depth, each tree's place in the arrays needs no register. */
static void add_full_trees(const hbk_engine *engine, const uint8_t *answers,
                           double *restrict margins) {
    if (engine->full_depth == 4)
        add_trees_of_depth(engine, answers, 4, margins);
    else if (engine->full_depth == 5)
        add_trees_of_depth(engine, answers, 5, margins);
    else if (engine->full_depth == 6)
        add_trees_of_depth(engine, answers, 6, margins);
    else if (engine->full_depth == 7)
        add_trees_of_depth(engine, answers, 7, margins);
    else if (engine->full_depth == 8)
        add_trees_of_depth(engine, answers, 8, margins);
    else
        add_trees_of_depth(engine, answers, engine->full_depth, margins);
}

void HBK_KERNEL(hbk_walk_row)(const hbk_engine *engine, const hbk_row_room *room,
                              const double *features, double *margins) {
    code_row(engine, room, features);
    if (engine->full_depth) {
        answer_row(engine, room);
        add_full_trees(engine, room->answers, margins);
        return;
    }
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
