/* Trees laid out for speed. Nothing is rounded: an engine reaches the leaves that `hbk_goes_left`
 * does, and adds them in the same order.
 *
 * 1. Each value becomes a 16-bit code: a category's level, or a number's rank among the thresholds.
 * 2. A tree's crown is its busiest 255 splits, so the whole of a shallow tree. The distinct tests
 *    in all crowns are questions, and each is answered once for a block of rows, at a bit a row.
 * 3. A crown turns answers into each row's exit, with one bitwise operation a split.
 * 4. Rows whose exit is not a leaf walk the rest of the way, in step so that their loads overlap.
 *
 * Shallow trees that are nearly full are padded to one depth, so that a node's number says where
 * its children are. A single row goes down all trees in step. */
#ifndef HBK_SCORE_ENGINE_H
#define HBK_SCORE_ENGINE_H

#include "model/model.h"

enum {
    HBK_BLOCK_ROWS = 512,
    HBK_CODES_STRIDE = HBK_BLOCK_ROWS + 32, /* not a power of two, which would crowd cache sets */
    HBK_MOST_EXIT_BITS = 8,
    HBK_MOST_EXITS = 1 << HBK_MOST_EXIT_BITS,
    HBK_QUESTION_GROUP = 64, /* a category's questions are answered this many at a time */
};

/* A bit for each row of a block. */
typedef struct hbk_row_bits {
    _Alignas(64) uint8_t bytes[HBK_BLOCK_ROWS / 8];
} hbk_row_bits;

/* How a feature becomes a code; one with very many thresholds has several coders.
 * A number's code is 0 if it is missing, and otherwise 1 + the thresholds below it. A category's is
 * its level, or `code_count` - 2 for a level past every set, or `code_count` - 1 if missing. */
typedef struct hbk_coder {
    uint32_t feature, code_count;
    uint32_t search_steps;     /* 0 for a category */
    const double *search_tree; /* step s compares with one of the 2^s thresholds from index 2^s */

    uint32_t first_question, question_count;
    const uint16_t *first_left; /* by code: the first question that sends a number left */
    const uint64_t *answers;    /* by group of questions, then by a category's code */
} hbk_coder;

/* A number goes right if (uint16_t)(code - low) > span, so `low` is 1 where missing goes right. A
 * category goes right if its code's bit is set, counting from the word `set` of `sets`. */
typedef union hbk_test {
    struct {
        uint16_t low, span;
    };
    uint32_t set;
} hbk_test;

/* Where a split starts in `splits`, counted in words, which is how a processor can address it in
 * one step; or, if negative, the complement of an index into `leaves`. */
typedef int32_t hbk_place;

#define HBK_SPLIT_ON_SET 0x80000000U

typedef struct hbk_split {
    uint32_t codes; /* its coder times HBK_CODES_STRIDE, plus HBK_SPLIT_ON_SET for a category */
    hbk_test test;
    hbk_place next[2];
} hbk_split;

enum {
    HBK_SPLIT_WORDS = sizeof(hbk_split) / sizeof(uint32_t)
};

typedef union hbk_leaf {
    double value;
    uint64_t values; /* as in `hbk_node` */
} hbk_leaf;

/* Exits are numbered from the left. A split has the exits from `first` up to `end`, and those from
 * `middle` are on its right. All three are multiplied by the size of `hbk_row_bits`. */
typedef struct hbk_crown_split {
    uint16_t first, middle, end;
} hbk_crown_split;

typedef struct hbk_crown {
    uint32_t split_count;
    uint32_t exit_bits;
    const hbk_crown_split *splits; /* level by level */
    const uint32_t *questions;     /* each split's */

    /* By an exit's Gray code. `values` is NULL unless every exit is a leaf with one value. */
    const hbk_place *exits;
    const double *values;
} hbk_crown;

typedef struct hbk_engine {
    hbk_cached cached;
    hbk_trees trees;
    size_t coder_count, split_count, question_count;
    bool one_output;
    size_t splits_below_crowns;
    size_t full_depth; /* if not 0, every tree is padded to it, and their crowns' arrays adjoin */
    hbk_coder *coders;
    hbk_place *roots;
    hbk_split *splits;
    hbk_leaf *leaves;
    uint32_t *sets; /* NULL if no split is on a category */
    hbk_crown *crowns;
    hbk_test *questions; /* a coder's stand together; a number's rise */
    hbk_arena arena;
} hbk_engine;

/* O(nodes). `*engine` is NULL for trees that do not fit: those whose sets name levels past 65,504,
 * or would take over 512 MB. The arrays of `trees` must outlive it. */
HBK_MUST_USE hbk_status hbk_engine_new(const hbk_trees *trees, hbk_engine **engine,
                                       hbk_error *error);
void hbk_engine_free(hbk_engine *engine);

/* The engine that a model keeps, made now if need be. */
HBK_MUST_USE hbk_status hbk_engine_of(const hbk_model *model, const hbk_engine **engine,
                                      hbk_error *error);

/* True if the model already keeps one. */
bool hbk_has_engine(const hbk_model *model);

/* For `hbk_engine_new`: adds crowns and questions. `places` has one for each node of each tree. */
HBK_MUST_USE hbk_status hbk_engine_add_crowns(hbk_engine *engine, const hbk_place *places,
                                              hbk_error *error);

static inline uint32_t hbk_coder_index(uint32_t codes) {
    return (codes & ~HBK_SPLIT_ON_SET) / HBK_CODES_STRIDE;
}

static inline size_t hbk_gray_code(size_t number) {
    return number ^ number >> 1;
}

/* `level` is negative if it is missing. */
static inline uint16_t hbk_level_code(const hbk_coder *coder, int32_t level) {
    const uint32_t past_sets = coder->code_count - 2;
    return (uint16_t)(HBK_MIN((uint32_t)level, past_sets) + (level < 0));
}

#endif
