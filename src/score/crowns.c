/* Choosing each tree's crown, and listing the questions that the crowns ask. */
#include "score/engine.h"

#include "base/sort.h"

/* A node of a crown. Its children, if it has any there, stand together after it. */
typedef struct member {
    uint32_t node, left; /* `left` is 0 for an exit */
    uint16_t first_exit, exit_count;
} member;

typedef struct outline {
    member members[2 * HBK_MOST_EXITS - 1];
    uint32_t count;
} outline;

/* Room for all crowns. A key says what a split asks: its coder, above its test. */
typedef struct asked {
    hbk_crown_split *splits;
    uint32_t *questions;
    double *values;
    size_t split_count;

    uint64_t *keys;
    uint32_t *order; /* the split that each key is of */
    size_t count;
} asked;

enum {
    MOST_PADDING = 3 /* full trees may have this many times the leaves of the real ones */
};

/* The waiting split with the most training weight; in a tree that fits whole, the first. */
static uint32_t take_busiest(const outline *crown, const float *covers, bool fits,
                             uint32_t *waiting, uint32_t *waiting_count) {
    uint32_t best = 0;
    for (uint32_t i = 1; !fits && i < *waiting_count; i++)
        if (covers[crown->members[waiting[i]].node] > covers[crown->members[waiting[best]].node])
            best = i;
    const uint32_t taken = waiting[best];
    memmove(waiting + best, waiting + best + 1, (--*waiting_count - best) * sizeof *waiting);
    return taken;
}

static void choose_members(const hbk_trees *trees, const hbk_tree *tree, outline *crown) {
    const hbk_node *nodes = trees->nodes + tree->root;
    const bool fits = tree->node_count <= HBK_COUNT(crown->members);
    uint32_t waiting[HBK_MOST_EXITS] = {0}, waiting_count = !(nodes->flags & HBK_NODE_LEAF);
    crown->members[0] = (member){0};
    crown->count = 1;
    while (waiting_count && crown->count < HBK_COUNT(crown->members)) {
        member *parent = &crown->members[take_busiest(crown, trees->covers + tree->root, fits,
                                                      waiting, &waiting_count)];
        parent->left = crown->count;
        for (uint32_t side = 0; side < 2; side++) {
            const uint32_t child = nodes[parent->node].left + side;
            if (!(nodes[child].flags & HBK_NODE_LEAF))
                waiting[waiting_count++] = crown->count;
            crown->members[crown->count++] = (member){.node = child};
        }
    }
}

/* Padding divides a leaf into two of itself, by whatever question. */
static void choose_full(const hbk_node *nodes, size_t depth, outline *crown) {
    const uint32_t splits = (1U << depth) - 1;
    crown->members[0] = (member){0};
    crown->count = 2 * splits + 1;
    for (uint32_t i = 0; i < splits; i++) {
        member *parent = &crown->members[i];
        const hbk_node *node = &nodes[parent->node];
        parent->left = 2 * i + 1;
        for (uint32_t side = 0; side < 2; side++)
            crown->members[parent->left + side] =
                (member){.node = node->flags & HBK_NODE_LEAF ? parent->node : node->left + side};
    }
}

static void number_exits(outline *crown) {
    member *members = crown->members;
    for (uint32_t i = crown->count; i--;) {
        const member *left = &members[members[i].left];
        members[i].exit_count = members[i].left ? left[0].exit_count + left[1].exit_count : 1;
    }
    for (uint32_t i = 0; i < crown->count; i++) {
        if (!members[i].left)
            continue;
        member *left = &members[members[i].left];
        left[0].first_exit = members[i].first_exit;
        left[1].first_exit = members[i].first_exit + left[0].exit_count;
    }
}

/* Orders a number's tests by the greatest code that they send left. */
static uint64_t key_of(const hbk_split *split) {
    const bool on_set = split->codes & HBK_SPLIT_ON_SET;
    const hbk_test test = split->test;
    return (uint64_t)hbk_coder_index(split->codes) << 32 |
           (on_set ? test.set : (uint32_t)test.span << 1 | test.low);
}

static hbk_test test_of(const hbk_coder *coder, uint64_t key) {
    return coder->search_steps ? (hbk_test){.low = key & 1, .span = (uint16_t)(key >> 1)}
                               : (hbk_test){.set = (uint32_t)key};
}

static void add_split(const hbk_engine *engine, const outline *chosen, const member *at,
                      hbk_place place, asked *all) {
    if (place >= 0) {
        all->keys[all->count] = key_of(&engine->splits[place / HBK_SPLIT_WORDS]);
        all->order[all->count++] = (uint32_t)all->split_count;
    }
    all->splits[all->split_count++] =
        (hbk_crown_split){.first = at->first_exit * sizeof(hbk_row_bits),
                          .middle = chosen->members[at->left + 1].first_exit * sizeof(hbk_row_bits),
                          .end = (at->first_exit + at->exit_count) * sizeof(hbk_row_bits)};
}

static hbk_status add_crown(hbk_engine *engine, size_t index, const hbk_place *places, asked *all,
                            hbk_error *error) {
    const hbk_tree *tree = &engine->trees.trees[index];
    outline chosen;
    if (engine->full_depth)
        choose_full(engine->trees.nodes + tree->root, engine->full_depth, &chosen);
    else
        choose_members(&engine->trees, tree, &chosen);
    number_exits(&chosen);
    hbk_crown *crown = &engine->crowns[index];
    *crown = (hbk_crown){.split_count = chosen.count / 2,
                         .splits = all->splits + all->split_count,
                         .questions = all->questions + all->split_count};
    while (crown->split_count >> crown->exit_bits)
        crown->exit_bits++;
    hbk_place *exits;
    HBK_TRY(HBK_NEW(&engine->arena, exits, 1U << crown->exit_bits, error));
    crown->exits = exits;
    /* Level by level, so that a split seldom waits for the one just before it. */
    uint32_t queue[HBK_COUNT(chosen.members)] = {0};
    for (uint32_t taken = 0, queued = 1; taken < queued; taken++) {
        const member *at = &chosen.members[queue[taken]];
        if (!at->left) {
            exits[hbk_gray_code(at->first_exit)] = places[at->node];
            continue;
        }
        add_split(engine, &chosen, at, places[at->node], all);
        queue[queued++] = at->left;
        queue[queued++] = at->left + 1;
    }
    if (chosen.count < tree->node_count || engine->trees.leaf_width > 1)
        return HBK_OK;
    for (size_t exit = 0; exit <= crown->split_count; exit++)
        all->values[hbk_gray_code(exit)] = engine->leaves[~exits[hbk_gray_code(exit)]].value;
    crown->values = all->values;
    all->values += 1U << crown->exit_bits;
    return HBK_OK;
}

/* A missing number is given the place after "none". */
static hbk_status tabulate_number(hbk_engine *engine, hbk_coder *coder, hbk_error *error) {
    const hbk_test *questions = engine->questions + coder->first_question;
    uint16_t *first_left;
    HBK_TRY(HBK_NEW_UNSET(&engine->arena, first_left, coder->code_count, error));
    first_left[0] = (uint16_t)(coder->question_count + 1);
    for (uint32_t code = 1, question = 0; code < coder->code_count; code++) {
        while (question < coder->question_count &&
               (uint32_t)questions[question].low + questions[question].span < code)
            question++;
        first_left[code] = (uint16_t)question;
    }
    coder->first_left = first_left;
    return HBK_OK;
}

static size_t groups_of(const hbk_coder *coder) {
    return (coder->question_count + HBK_QUESTION_GROUP - 1) / HBK_QUESTION_GROUP;
}

static hbk_status tabulate_category(hbk_engine *engine, hbk_coder *coder, hbk_error *error) {
    uint64_t *answers;
    HBK_TRY(HBK_NEW(&engine->arena, answers, groups_of(coder) * coder->code_count, error));
    for (size_t question = 0; question < coder->question_count; question++) {
        const uint32_t *set =
            engine->sets + engine->questions[coder->first_question + question].set;
        uint64_t *group = answers + question / HBK_QUESTION_GROUP * coder->code_count;
        for (uint32_t code = 0; code < coder->code_count; code++)
            group[code] |= (uint64_t)(set[code / 32] >> code % 32 & 1)
                           << question % HBK_QUESTION_GROUP;
    }
    coder->answers = answers;
    return HBK_OK;
}

static hbk_status list_questions(hbk_engine *engine, const asked *all, hbk_error *error) {
    HBK_TRY(hbk_sort_keys(all->keys, all->order, all->count, error));
    HBK_TRY(HBK_NEW_UNSET(&engine->arena, engine->questions,
                          all->count + engine->coder_count * HBK_QUESTION_GROUP, error));
    for (size_t index = 0, i = 0; index < engine->coder_count; index++) {
        hbk_coder *coder = &engine->coders[index];
        coder->first_question = (uint32_t)engine->question_count;
        for (; i < all->count && all->keys[i] >> 32 == index; i++) {
            if (i == 0 || all->keys[i] != all->keys[i - 1])
                engine->questions[coder->first_question + coder->question_count++] =
                    test_of(coder, all->keys[i]);
            all->questions[all->order[i]] = coder->first_question + coder->question_count - 1;
        }
        HBK_TRY((coder->search_steps ? tabulate_number : tabulate_category)(engine, coder, error));
        engine->question_count +=
            coder->search_steps ? coder->question_count : groups_of(coder) * HBK_QUESTION_GROUP;
    }
    return HBK_OK;
}

static size_t find_full_depth(const hbk_engine *engine) {
    const hbk_trees *trees = &engine->trees;
    size_t depth = 0;
    for (size_t tree = 0; tree < trees->count; tree++)
        depth = HBK_MAX(depth, trees->trees[tree].depth);
    const bool suits = depth <= HBK_MOST_EXIT_BITS && trees->leaf_width == 1 &&
                       trees->count << depth <= MOST_PADDING * (engine->split_count + trees->count);
    return suits ? depth : 0;
}

static hbk_status add_crowns(hbk_engine *engine, const hbk_place *places, hbk_arena *scratch,
                             hbk_error *error) {
    engine->full_depth = find_full_depth(engine);
    const size_t trees = engine->trees.count;
    const size_t most = engine->full_depth ? trees << engine->full_depth
                                           : HBK_MIN(engine->split_count, trees * HBK_MOST_EXITS);
    asked all = {0};
    HBK_TRY(HBK_NEW_UNSET(&engine->arena, engine->crowns, trees, error));
    HBK_TRY(HBK_NEW_UNSET(&engine->arena, all.splits, most, error));
    HBK_TRY(HBK_NEW(&engine->arena, all.questions, most, error));
    HBK_TRY(HBK_NEW(&engine->arena, all.values, 2 * most + trees, error));
    HBK_TRY(HBK_NEW_UNSET(scratch, all.keys, most, error));
    HBK_TRY(HBK_NEW_UNSET(scratch, all.order, most, error));
    for (size_t tree = 0; tree < engine->trees.count; tree++) {
        HBK_TRY(add_crown(engine, tree, places, &all, error));
        places += engine->trees.trees[tree].node_count;
    }
    engine->splits_below_crowns = engine->split_count - all.count;
    return list_questions(engine, &all, error);
}

hbk_status hbk_engine_add_crowns(hbk_engine *engine, const hbk_place *places, hbk_error *error) {
    hbk_arena scratch = {0};
    const hbk_status status = add_crowns(engine, places, &scratch, error);
    hbk_arena_free(&scratch);
    return status;
}
