#include "score/engine.h"

#include "base/sort.h"

#include <math.h>

enum {
    MOST_SEARCH_STEPS = 15,
    MOST_THRESHOLDS = (1 << MOST_SEARCH_STEPS) - 1, /* of one coder */
    MOST_WORDS_IN_SET = UINT16_MAX / 32,
    MOST_SET_WORDS = 1 << 27,
    MOST_CODERS = INT32_MAX / HBK_CODES_STRIDE,
    ENGINE_SLOT = 0,
};

typedef struct threshold {
    double value;
    uint64_t feature;
} threshold;

typedef struct feature_use {
    uint32_t set_count, longest_set, coder;
} feature_use;

typedef struct builder {
    hbk_engine *engine;
    hbk_arena scratch;
    size_t node_count, feature_count, coder_capacity;
    size_t set_words, set_words_filled;
    feature_use *uses;
    hbk_place *places;

    hbk_dictionary thresholds; /* the distinct ones, as bytes */
    uint32_t *coders, *ranks;  /* of each of those */
} builder;

static const hbk_node *nodes_of(const hbk_trees *trees, size_t tree) {
    return trees->nodes + trees->trees[tree].root;
}

static void count_nodes(builder *build) {
    const hbk_trees *trees = &build->engine->trees;
    build->engine->one_output = true;
    for (size_t tree = 0; tree < trees->count; tree++) {
        const hbk_node *nodes = nodes_of(trees, tree);
        build->engine->one_output &= trees->trees[tree].output == 0;
        build->node_count += trees->trees[tree].node_count;
        for (size_t i = 0; i < trees->trees[tree].node_count; i++) {
            const bool splits = !(nodes[i].flags & HBK_NODE_LEAF);
            build->engine->split_count += splits;
            build->feature_count =
                HBK_MAX(build->feature_count, splits * ((size_t)nodes[i].feature + 1));
        }
    }
}

/* A split on a number holds its threshold's code in `test.set`, until ranks are known. */
static hbk_status note_split(builder *build, const hbk_node *node, hbk_split *split,
                             hbk_error *error) {
    if (node->flags & HBK_NODE_CATEGORY) {
        feature_use *use = &build->uses[node->feature];
        use->set_count++;
        use->longest_set = HBK_MAX(use->longest_set, node->set.words);
        return HBK_OK;
    }
    const threshold key = {node->threshold, node->feature};
    int32_t code;
    HBK_TRY(hbk_dictionary_add(&build->thresholds, &build->scratch,
                               (hbk_text){(const char *)&key, sizeof key}, &code, error));
    split->test.set = (uint32_t)code;
    return HBK_OK;
}

static hbk_status place_nodes(builder *build, hbk_error *error) {
    hbk_engine *engine = build->engine;
    hbk_place *place = build->places;
    hbk_place split_count = 0, leaf_count = 0;
    for (size_t tree = 0; tree < engine->trees.count; tree++) {
        const hbk_node *nodes = nodes_of(&engine->trees, tree);
        for (size_t i = 0; i < engine->trees.trees[tree].node_count; i++) {
            if (nodes[i].flags & HBK_NODE_LEAF) {
                engine->leaves[leaf_count].values = nodes[i].values;
                *place++ = ~leaf_count++;
            } else {
                HBK_TRY(note_split(build, &nodes[i], &engine->splits[split_count], error));
                *place++ = split_count++ * HBK_SPLIT_WORDS;
            }
        }
    }
    return HBK_OK;
}

static hbk_status add_coder(builder *build, hbk_coder coder, hbk_error *error) {
    hbk_engine *engine = build->engine;
    HBK_TRY(HBK_RESERVE(&engine->arena, engine->coders, build->coder_capacity,
                        engine->coder_count + 1, error));
    engine->coders[engine->coder_count++] = coder;
    return HBK_OK;
}

static threshold threshold_at(const builder *build, uint32_t code) {
    threshold found;
    memcpy(&found, hbk_dictionary_level(&build->thresholds, (int32_t)code).bytes, sizeof found);
    return found;
}

/* `rising` holds the codes of `count` thresholds of one feature. */
static hbk_status add_number_coder(builder *build, const uint32_t *rising, uint32_t count,
                                   hbk_error *error) {
    const uint32_t steps = 32 - (uint32_t)__builtin_clz(count), size = 1U << steps;
    double *search_tree;
    HBK_TRY(HBK_NEW(&build->engine->arena, search_tree, size, error));
    for (uint32_t rank = 0; rank + 1 < size; rank++)
        search_tree[(size + rank + 1) >> (__builtin_ctz(rank + 1) + 1)] =
            rank < count ? threshold_at(build, rising[rank]).value : INFINITY;
    for (uint32_t rank = 0; rank < count; rank++) {
        build->coders[rising[rank]] = (uint32_t)build->engine->coder_count;
        build->ranks[rising[rank]] = rank;
    }
    const hbk_coder coder = {.feature = (uint32_t)threshold_at(build, *rising).feature,
                             .code_count = count + 2,
                             .search_steps = steps,
                             .search_tree = search_tree};
    return add_coder(build, coder, error);
}

static hbk_status add_number_coders(builder *build, hbk_error *error) {
    const uint32_t count = (uint32_t)build->thresholds.count;
    uint64_t *keys;
    uint32_t *order;
    HBK_TRY(HBK_NEW_UNSET(&build->scratch, keys, count, error));
    HBK_TRY(HBK_NEW_UNSET(&build->scratch, order, count, error));
    HBK_TRY(HBK_NEW_UNSET(&build->scratch, build->coders, count, error));
    HBK_TRY(HBK_NEW_UNSET(&build->scratch, build->ranks, count, error));
    for (uint32_t i = 0; i < count; i++) {
        keys[i] = hbk_sort_key(threshold_at(build, i).value);
        order[i] = i;
    }
    HBK_TRY(hbk_sort_keys(keys, order, count, error));
    for (uint32_t i = 0; i < count; i++)
        keys[i] = threshold_at(build, order[i]).feature;
    HBK_TRY(hbk_sort_keys(keys, order, count, error));

    for (uint32_t start = 0, end = 0; start < count; start = end) {
        while (end < count && keys[end] == keys[start] && end - start < MOST_THRESHOLDS)
            end++;
        HBK_TRY(add_number_coder(build, order + start, end - start, error));
    }
    return HBK_OK;
}

/* Each set is padded to its feature's longest, and gains a word for the last two codes. */
static hbk_status add_category_coders(builder *build, bool *fits, hbk_error *error) {
    for (uint32_t feature = 0; feature < build->feature_count; feature++) {
        feature_use *use = &build->uses[feature];
        if (!use->set_count)
            continue;
        *fits &= use->longest_set <= MOST_WORDS_IN_SET;
        build->set_words += use->set_count * ((size_t)use->longest_set + 1);
        use->coder = (uint32_t)build->engine->coder_count;
        const hbk_coder coder = {.feature = feature, .code_count = use->longest_set * 32 + 2};
        HBK_TRY(add_coder(build, coder, error));
    }
    *fits &= build->set_words <= MOST_SET_WORDS && build->engine->coder_count <= MOST_CODERS;
    return HBK_OK;
}

static void write_set_test(builder *build, const hbk_node *node, hbk_split *split) {
    const feature_use *use = &build->uses[node->feature];
    const hbk_trees *trees = &build->engine->trees;
    uint32_t *goes_right = build->engine->sets + build->set_words_filled;
    for (uint32_t word = 0; word < use->longest_set; word++)
        goes_right[word] = word < node->set.words ? ~trees->sets[node->set.start + word] : ~0U;
    goes_right[use->longest_set] = node->flags & HBK_NODE_MISSING_LEFT ? 1 : 3;
    split->codes = use->coder * HBK_CODES_STRIDE + HBK_SPLIT_ON_SET;
    split->test.set = (uint32_t)build->set_words_filled;
    build->set_words_filled += use->longest_set + 1;
}

static void write_rank_test(const builder *build, const hbk_node *node, hbk_split *split) {
    const uint32_t code = split->test.set;
    const bool missing_left = node->flags & HBK_NODE_MISSING_LEFT;
    split->codes = build->coders[code] * HBK_CODES_STRIDE;
    split->test.low = !missing_left;
    split->test.span = (uint16_t)(build->ranks[code] + missing_left);
}

static void write_splits(builder *build) {
    hbk_engine *engine = build->engine;
    const hbk_place *places = build->places;
    for (size_t tree = 0; tree < engine->trees.count; tree++) {
        const hbk_node *nodes = nodes_of(&engine->trees, tree);
        engine->roots[tree] = *places;
        for (size_t i = 0; i < engine->trees.trees[tree].node_count; i++) {
            if (places[i] < 0)
                continue;
            hbk_split *split = &engine->splits[places[i] / HBK_SPLIT_WORDS];
            memcpy(split->next, places + nodes[i].left, sizeof split->next);
            if (nodes[i].flags & HBK_NODE_CATEGORY)
                write_set_test(build, &nodes[i], split);
            else
                write_rank_test(build, &nodes[i], split);
        }
        places += engine->trees.trees[tree].node_count;
    }
}

static hbk_status lay_out(builder *build, bool *fits, hbk_error *error) {
    hbk_engine *engine = build->engine;
    hbk_arena *arena = &engine->arena;
    count_nodes(build);
    *fits = build->node_count <= INT32_MAX / HBK_SPLIT_WORDS;
    if (!*fits)
        return HBK_OK;
    HBK_TRY(HBK_NEW(&build->scratch, build->uses, build->feature_count, error));
    HBK_TRY(HBK_NEW_UNSET(&build->scratch, build->places, build->node_count, error));
    HBK_TRY(HBK_NEW_UNSET(arena, engine->roots, engine->trees.count, error));
    HBK_TRY(HBK_NEW_UNSET(arena, engine->splits, engine->split_count, error));
    HBK_TRY(HBK_NEW_UNSET(arena, engine->leaves, build->node_count - engine->split_count, error));
    HBK_TRY(place_nodes(build, error));
    HBK_TRY(add_number_coders(build, error));
    HBK_TRY(add_category_coders(build, fits, error));
    if (!*fits)
        return HBK_OK;
    /* A walk without branches also looks a number's code up in the first set. */
    if (build->set_words)
        HBK_TRY(HBK_NEW(arena, engine->sets, HBK_MAX(build->set_words, MOST_WORDS_IN_SET), error));
    write_splits(build);
    return hbk_engine_add_crowns(engine, build->places, error);
}

static void release_engine(hbk_cached *cached) {
    hbk_engine_free((hbk_engine *)cached);
}

hbk_status hbk_engine_new(const hbk_trees *trees, hbk_engine **engine, hbk_error *error) {
    hbk_arena arena = {0};
    HBK_TRY(HBK_NEW(&arena, *engine, 1, error));
    **engine = (hbk_engine){.cached = {release_engine}, .trees = *trees, .arena = arena};
    builder build = {.engine = *engine};
    bool fits;
    const hbk_status status = lay_out(&build, &fits, error);
    hbk_arena_free(&build.scratch);
    if (status != HBK_OK || !fits) {
        hbk_engine_free(*engine);
        *engine = NULL;
    }
    return status;
}

void hbk_engine_free(hbk_engine *engine) {
    if (engine)
        hbk_arena_free(&engine->arena);
}

bool hbk_has_engine(const hbk_model *model) {
    return hbk_model_cached(model, ENGINE_SLOT) != NULL;
}

hbk_status hbk_engine_of(const hbk_model *model, const hbk_engine **engine, hbk_error *error) {
    hbk_engine *made = NULL;
    if (!hbk_has_engine(model))
        HBK_TRY(hbk_engine_new(&model->predictor.trees, &made, error));
    *engine = (const hbk_engine *)(made ? hbk_model_cache(model, ENGINE_SLOT, &made->cached)
                                        : hbk_model_cached(model, ENGINE_SLOT));
    return HBK_OK;
}
