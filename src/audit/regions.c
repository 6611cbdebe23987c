#include "audit/regions.h"

#include "learn/learner.h"
#include "report/cell.h"
#include "stats/key_index.h"

#include <float.h>

enum {
    MOST_NODES = 2 << HBK_MOST_CONDITIONS,
    MOST_LEVELS_NAMED = 4,
};

static const double LEAST_SHARE = 0.02, TIMES_AS_RARE = 4, STANDARD_ERRORS = 2.5;

typedef struct tally {
    double weights[2], squares[2];
    bool has_missing; /* in the column of the split that leads here */
} tally;

typedef struct search {
    hbk_arena *arena;
    hbk_table table;
    hbk_trees trees;
    tally tallies[MOST_NODES];
    struct turn {
        const hbk_node *node;
        bool left;
    } path[HBK_MOST_CONDITIONS];
    hbk_regions *regions;
} search;

static void add_row(search *self, size_t row, size_t side, double weight) {
    bool missing = false;
    for (const hbk_node *node = self->trees.nodes;;) {
        tally *here = &self->tallies[node - self->trees.nodes];
        here->weights[side] += weight;
        here->squares[side] += weight * weight;
        here->has_missing |= missing;
        if (node->flags & HBK_NODE_LEAF)
            return;
        const double value = hbk_feature_at(&self->table.columns[node->feature], row);
        missing = isnan(value);
        node = self->trees.nodes + node->left + !hbk_goes_left(&self->trees, node, value);
    }
}

/* The root of a count has a standard error of a half. */
static double share_bound(const search *self, size_t node, size_t side, double errors) {
    const tally *all = &self->tallies[0];
    const double rows = all->weights[side] * all->weights[side] / all->squares[side];
    const double count = rows * self->tallies[node].weights[side] / all->weights[side];
    return pow(fmax(sqrt(count) + errors / 2, 0), 2) / rows;
}

/* Whether a value of the column that `step` splits passes every turn on that column so far. */
static bool passes(const search *self, size_t step, double value) {
    for (const struct turn *turn = self->path; turn <= self->path + step; turn++)
        if (turn->node->feature == self->path[step].node->feature &&
            hbk_goes_left(&self->trees, turn->node, value) != turn->left)
            return false;
    return true;
}

/* These two return NULL if memory runs out. */

static const char *spell_levels(const search *self, size_t step, const char *or_missing) {
    const hbk_dictionary *levels = self->table.columns[self->path[step].node->feature].levels;
    size_t inside = 0, named = 0;
    for (size_t code = 0; code < levels->count; code++)
        inside += passes(self, step, (double)code);
    if (inside == 0)
        return "is missing";
    if (inside == levels->count)
        return "is not missing";
    const bool negated = inside > MOST_LEVELS_NAMED && inside * 2 > levels->count;
    const size_t listed = negated ? levels->count - inside : inside;
    const char *text = negated ? "is not" : "is";
    for (size_t code = 0; text && code < levels->count && named < MOST_LEVELS_NAMED; code++)
        if (passes(self, step, (double)code) != negated)
            text = hbk_arena_format(self->arena, "%s%s '%.*s'", text, named++ ? " or" : "",
                                    HBK_QUOTE(hbk_dictionary_level(levels, (int32_t)code)));
    if (text && listed > named)
        text = hbk_arena_format(self->arena, "%s or %zu more", text, listed - named);
    return text && !negated ? hbk_arena_format(self->arena, "%s%s", text, or_missing) : text;
}

static const char *spell_turn(const search *self, size_t step) {
    const struct turn turn = self->path[step];
    const char *or_missing =
        self->tallies[turn.node->left + !turn.left].has_missing ? " or missing" : "";
    if (turn.node->flags & HBK_NODE_CATEGORY)
        return spell_levels(self, step, or_missing);
    if (fabs(turn.node->threshold) >= DBL_MAX)
        return turn.left ? "is not missing" : "is missing";
    return hbk_arena_format(self->arena, "%s %s%s", turn.left ? "<=" : ">",
                            hbk_readable(turn.node->threshold).text, or_missing);
}

/* By a later turn on the same category, or on the same number in the same direction. */
static bool is_implied(const search *self, size_t step, size_t depth) {
    const struct turn own = self->path[step];
    for (size_t later = step + 1; later < depth; later++)
        if (self->path[later].node->feature == own.node->feature &&
            (self->path[later].left == own.left || own.node->flags & HBK_NODE_CATEGORY))
            return true;
    return false;
}

static hbk_status add_region(search *self, size_t node, size_t depth, hbk_error *error) {
    hbk_region region = {"",
                         .shares = {share_bound(self, node, 0, 0), share_bound(self, node, 1, 0)}};
    for (size_t step = 0; step < depth; step++) {
        if (is_implied(self, step, depth))
            continue;
        const char *name = self->table.columns[self->path[step].node->feature].name;
        const char *condition = spell_turn(self, step);
        region.where = condition ? hbk_arena_format(self->arena, "%s%s'%s' %s", region.where,
                                                    *region.where ? ", and " : "", name, condition)
                                 : NULL;
        if (!region.where)
            return HBK_OUT_OF_MEMORY(error);
        size_t known = 0;
        while (known < region.column_count && region.columns[known] != name)
            known++;
        region.columns[known] = name;
        region.column_count += known == region.column_count;
    }
    size_t place = self->regions->count++;
    for (; place > 0 && self->regions->items[place - 1].shares[1] < region.shares[1]; place--)
        self->regions->items[place] = self->regions->items[place - 1];
    self->regions->items[place] = region;
    return HBK_OK;
}

static hbk_status collect(search *self, size_t index, size_t depth, hbk_error *error) {
    if (share_bound(self, index, 1, 0) >= LEAST_SHARE &&
        share_bound(self, index, 1, -STANDARD_ERRORS) >=
            TIMES_AS_RARE * share_bound(self, index, 0, STANDARD_ERRORS))
        return add_region(self, index, depth, error);
    const hbk_node *node = &self->trees.nodes[index];
    for (size_t right = 0; right < 2 && !(node->flags & HBK_NODE_LEAF); right++) {
        self->path[depth] = (struct turn){node, !right};
        HBK_TRY(collect(self, node->left + right, depth + 1, error));
    }
    return HBK_OK;
}

hbk_status hbk_find_regions(const hbk_job *job, const hbk_joint_sample *sample,
                            hbk_regions *regions, hbk_error *error) {
    const size_t rows = sample->table.rows;
    search self = {job->arena, {rows}, .regions = regions};
    double *weights;
    regions->count = 0;
    HBK_TRY(HBK_NEW(job->arena, self.table.columns, sample->table.column_count, error));
    HBK_TRY(HBK_NEW_UNSET(job->arena, weights, rows, error));
    for (size_t c = 0; c < sample->table.column_count; c++)
        if (sample->table.columns[c].type <= HBK_CATEGORY)
            self.table.columns[self.table.column_count++] = sample->table.columns[c];
    for (size_t row = 0; row < rows; row++) {
        const uint64_t unit = sample->groups && sample->groups[row] ? sample->groups[row] : row;
        weights[row] = hbk_scramble(unit) & 1 ? sample->data.weights[row] : 0;
    }
    if (self.table.column_count == 0 || hbk_count_weighted(weights, rows) == 0)
        return HBK_OK;

    hbk_forest_options options = hbk_learner_of(HBK_LEARNER_FOREST).forest;
    options.trees = 1;
    options.max_depth = HBK_MOST_CONDITIONS;
    options.min_leaf = 10;
    options.split_features = (int64_t)self.table.column_count;
    options.sampling = HBK_SAMPLING_NONE;
    const hbk_dataset half = {&self.table, sample->data.targets, weights, HBK_BINARY, 2};
    hbk_forest forest;
    HBK_TRY(hbk_grow_forest(job, &half, &options, &forest, error));
    self.trees = forest.trees;
    for (size_t row = 0; row < rows; row++)
        if (weights[row] == 0)
            add_row(&self, row, row >= sample->sides[0].count, sample->data.weights[row]);
    if (self.tallies[0].weights[0] == 0 || self.tallies[0].weights[1] == 0)
        return HBK_OK;
    return collect(&self, 0, 0, error);
}
