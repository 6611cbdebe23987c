#include "score/stretch.h"

#include "score/block.h"
#include "score/walk.h"

enum {
    CACHE_BYTES = 512 << 10, /* what may be hoped to stay in a core's own cache */
    MOST_EXIT_BYTES = 4 << 20,
    MOST_BLOCKS = 8,
};

static size_t codes_in_block(const hbk_engine *engine) {
    return engine->coder_count * HBK_CODES_STRIDE;
}

size_t hbk_stretch_blocks(const hbk_engine *engine) {
    if (engine->splits_below_crowns * sizeof(hbk_split) <= CACHE_BYTES)
        return 1;
    const size_t by_codes = CACHE_BYTES / (codes_in_block(engine) * sizeof(uint16_t));
    const size_t by_exits = MOST_EXIT_BYTES / (engine->trees.count * HBK_BLOCK_ROWS);
    return HBK_MAX(1, HBK_MIN(MOST_BLOCKS, HBK_MIN(by_codes, by_exits)));
}

hbk_status hbk_stretch_new(const hbk_engine *engine, hbk_isa isa, size_t outputs, size_t blocks,
                           hbk_arena *arena, hbk_stretch *stretch, hbk_error *error) {
    const size_t rows = blocks * HBK_BLOCK_ROWS;
    *stretch = (hbk_stretch){.engine = engine, .isa = isa, .outputs = outputs};
    HBK_TRY(HBK_NEW_UNSET(arena, stretch->codes, blocks * codes_in_block(engine), error));
    HBK_TRY(HBK_NEW_UNSET(arena, stretch->answers, engine->question_count + 2, error));
    HBK_TRY(
        HBK_NEW_UNSET(arena, stretch->exits, rows * (blocks > 1 ? engine->trees.count : 1), error));
    return HBK_NEW(arena, stretch->sums, engine->trees.leaf_width > 1 ? 0 : rows * outputs, error);
}

static size_t rows_in(size_t block, size_t rows) {
    return HBK_MIN(rows - block * HBK_BLOCK_ROWS, HBK_BLOCK_ROWS);
}

static double *sums_of(const hbk_stretch *stretch, size_t block, size_t output) {
    return stretch->sums + (block * stretch->outputs + output) * HBK_BLOCK_ROWS;
}

static void copy_sums(const hbk_stretch *stretch, size_t rows, double *margins, bool inward) {
    const size_t outputs = stretch->outputs;
    for (size_t block = 0; block * HBK_BLOCK_ROWS < rows; block++)
        for (size_t output = 0; output < outputs; output++) {
            double *sums = sums_of(stretch, block, output);
            double *margin = margins + block * HBK_BLOCK_ROWS * outputs + output;
            for (size_t row = 0; row < rows_in(block, rows); row++, margin += outputs)
                if (inward)
                    sums[row] = *margin;
                else
                    *margin = sums[row];
        }
}

static void add_tree(const hbk_stretch *stretch, size_t tree, size_t block, size_t rows,
                     const uint8_t *exits, double *margins) {
    const hbk_engine *engine = stretch->engine;
    const hbk_crown *crown = &engine->crowns[tree];
    const size_t output = engine->trees.trees[tree].output, count = rows_in(block, rows);
    if (crown->values) {
        HBK_CHOOSE(stretch->isa, hbk_add_exit_values)
        (crown, exits, sums_of(stretch, block, output));
        return;
    }
    hbk_place places[HBK_BLOCK_ROWS];
    HBK_CHOOSE(stretch->isa, hbk_walk_block)
    (engine, crown, stretch->codes + block * codes_in_block(engine), exits, count, places);
    if (engine->trees.leaf_width > 1) {
        margins += block * HBK_BLOCK_ROWS * stretch->outputs + output;
        for (size_t row = 0; row < count; row++)
            hbk_add_wide_leaf(engine, places[row], margins + row * stretch->outputs);
        return;
    }
    const hbk_leaf *leaves = engine->leaves;
    double *sums = sums_of(stretch, block, output);
#pragma GCC unroll 4
    for (size_t row = 0; row < count; row++)
        sums[row] += leaves[~places[row]].value;
}

static void prefetch_share(const void *array, size_t bytes, size_t share, size_t shares) {
    for (size_t at = bytes * share / shares; at < bytes * (share + 1) / shares; at += HBK_ALIGNMENT)
        __builtin_prefetch((const char *)array + at, 0, 2);
}

/* Reading a tree in order is far cheaper than missing the cache on each node as rows reach it. */
static void prefetch_tree(const hbk_engine *engine, size_t tree, size_t block, size_t blocks) {
    const size_t splits = engine->trees.trees[tree].node_count / 2;
    if (splits < HBK_MOST_EXITS || splits * sizeof(hbk_split) > CACHE_BYTES)
        return;
    const size_t first = (size_t)engine->roots[tree] / HBK_SPLIT_WORDS;
    prefetch_share(engine->splits + first, splits * sizeof(hbk_split), block, blocks);
    prefetch_share(engine->leaves + first + tree, splits * sizeof(hbk_leaf), block, blocks);
}

static void add_tree_by_tree(const hbk_stretch *stretch, size_t rows, size_t blocks,
                             double *margins) {
    const hbk_engine *engine = stretch->engine;
    const uint8_t *exits = stretch->exits;
    for (size_t tree = 0; tree < engine->trees.count; tree++)
        for (size_t block = 0; block < blocks; block++, exits += HBK_BLOCK_ROWS) {
            if (tree + 1 < engine->trees.count) {
                prefetch_tree(engine, tree + 1, block, blocks);
                prefetch_share(exits + HBK_BLOCK_ROWS, HBK_BLOCK_ROWS, 0, 1);
            }
            add_tree(stretch, tree, block, rows, exits, margins);
        }
}

static void add_trees(const hbk_stretch *stretch, const hbk_table *features, double *margins) {
    const hbk_engine *engine = stretch->engine;
    const hbk_isa isa = stretch->isa;
    const size_t rows = features->rows, blocks = (rows + HBK_BLOCK_ROWS - 1) / HBK_BLOCK_ROWS;
    const size_t exits_of_tree = blocks > 1 ? blocks * HBK_BLOCK_ROWS : 0;
    for (size_t block = 0; block < blocks; block++) {
        const size_t start = block * HBK_BLOCK_ROWS;
        uint16_t *codes = stretch->codes + block * codes_in_block(engine);
        HBK_CHOOSE(isa, hbk_code_block)(engine, features, start, rows_in(block, rows), codes);
        HBK_CHOOSE(isa, hbk_answer_questions)(engine, codes, stretch->answers);
        for (size_t tree = 0; tree < engine->trees.count; tree++) {
            uint8_t *exits = stretch->exits + tree * exits_of_tree + start;
            HBK_CHOOSE(isa, hbk_find_exits)(engine, tree, stretch->answers, exits);
            if (blocks == 1)
                add_tree(stretch, tree, 0, rows, exits, margins);
        }
    }
    if (blocks > 1)
        add_tree_by_tree(stretch, rows, blocks, margins);
}

void hbk_stretch_add(const hbk_stretch *stretch, const hbk_table *features, double *margins) {
    const bool narrow = stretch->engine->trees.leaf_width == 1;
    if (narrow)
        copy_sums(stretch, features->rows, margins, true);
    add_trees(stretch, features, margins);
    if (narrow)
        copy_sums(stretch, features->rows, margins, false);
}
