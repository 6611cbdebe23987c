#include "learn/tree/grower.h"

#include "learn/tree/histogram.h"

enum {
    /* The lighter child is grown first, so each waiting histogram halves a sum below 2^31. */
    MOST_WAITING = 33,

    ROUNDING_GAIN = 256,
    SPARSE = 32, /* one row in this many */
    PROBES = 7,  /* rows looked at to guess which side is the larger */
    LEAST_PROBED_ROWS = 256
};

struct hbk_grower {
    hbk_arena *arena;
    hbk_isa isa;
    const hbk_bins *bins;
    const hbk_growth *growth;
    hbk_sample sample;
    hbk_search search;

    /* Where a split looks at most of the tree's features, a histogram holds them all, and a child's
     * is its parent's less its sibling's. Otherwise each node sums just the features it drew. */
    bool subtracting;
    hbk_pair *histograms[MOST_WAITING], *partials;

    /* Of the tree in hand. */
    hbk_grown_tree *tree;
    hbk_arena *tree_arena;
    hbk_rows *rows; /* nodes by shards */
    size_t rows_capacity;
};

static hbk_rows *rows_of(const hbk_grower *self, size_t node) {
    return self->rows + node * self->sample.shard_count;
}

static size_t count_rows(const hbk_grower *self, size_t node) {
    size_t count = 0;
    for (size_t shard = 0; shard < self->sample.shard_count; shard++)
        count += rows_of(self, node)[shard].count;
    return count;
}

static double target_of(const hbk_grower *self, size_t row) {
    return self->growth->targets[hbk_bins_origin(self->bins, row)];
}

static bool has_one_target(const hbk_grower *self, size_t node) {
    const hbk_rows rows = rows_of(self, node)[0];
    const double first = target_of(self, rows.numbers[0]);
    for (size_t i = 1; i < rows.count; i++)
        if (target_of(self, rows.numbers[i]) != first)
            return false;
    return true;
}

static bool may_split(const hbk_grower *self, size_t index) {
    const hbk_grown_node *node = &self->tree->nodes[index];
    return node->depth < self->growth->max_depth &&
           hbk_hessian(node->sum) / 2 >= self->search.rules.least_hessian &&
           !(self->growth->targets && has_one_target(self, index));
}

/* Sums a node into the histogram at `level`, and takes it from `parent` if that is given. */
static hbk_status sum_node(hbk_grower *self, size_t node, const uint32_t *features, size_t count,
                           size_t level, hbk_pair *parent, hbk_error *error) {
    if (!self->histograms[level])
        HBK_TRY(HBK_NEW_UNSET(self->arena, self->histograms[level],
                              self->search.feature_count * HBK_SLOT_PAIRS, error));
    const hbk_summing summing = {.sample = &self->sample,
                                 .rows = rows_of(self, node),
                                 .features = features,
                                 .count = count,
                                 .histogram = self->histograms[level],
                                 .parent = parent,
                                 .partials = self->partials};
    return hbk_sum_histogram(&summing, error);
}

static hbk_status search_node(hbk_grower *self, size_t node, size_t level, hbk_split *best,
                              hbk_error *error) {
    hbk_search *search = &self->search;
    hbk_search_start_node(search, self->tree->nodes[node].sum, rows_of(self, node)[0]);
    const bool few = self->growth->targets && search->rules.rows.count < HBK_FEW_ROWS;
    *best = (hbk_split){.merit = -INFINITY};
    while (best->gain == 0 && hbk_search_draw(search)) {
        if (!self->subtracting && !few)
            HBK_TRY(sum_node(self, node, search->drawn, search->drawn_count, level, NULL, error));
        hbk_search_drawn(search, few ? NULL : self->histograms[level], self->subtracting, best);
    }
    return HBK_OK;
}

/* Rounds a node's targets afresh, on their own scale. */
static void rescale_targets(hbk_grower *self, size_t index) {
    hbk_grown_node *node = &self->tree->nodes[index];
    const hbk_rows rows = rows_of(self, index)[0];
    const double row = self->sample.scale.hessian;
    double least = INFINITY, magnitude = 0;
    for (size_t i = 0; i < rows.count; i++)
        least = HBK_MIN(least, target_of(self, rows.numbers[i]));
    for (size_t i = 0; i < rows.count; i++)
        magnitude += hbk_hessian(rows.pairs[i]) / row * (target_of(self, rows.numbers[i]) - least);
    const double step = hbk_power_of_two_near(magnitude) * 0x1p-28;
    if (!isnormal(magnitude) || !isnormal(step))
        return;
    node->sum = 0;
    for (size_t i = 0; i < rows.count; i++) {
        const int32_t hessian = hbk_hessian(rows.pairs[i]);
        const double steps = rint((target_of(self, rows.numbers[i]) - least) / step);
        node->sum += rows.pairs[i] = hbk_make_pair((int32_t)rint(steps * hessian / row), hessian);
    }
    node->gain_unit = row * pow(step / self->growth->target_unit, 2);
}

/* Far outliers leave few steps for the other targets of a regression. That shows in a gain no
 * larger than rounding could give. */
static hbk_status search_precisely(hbk_grower *self, size_t node, size_t level, hbk_split *best,
                                   hbk_error *error) {
    HBK_TRY(search_node(self, node, level, best, error));
    if (self->growth->target_unit == 0 || best->gain * self->search.row_hessian > ROUNDING_GAIN)
        return HBK_OK;
    rescale_targets(self, node);
    return search_node(self, node, level, best, error);
}

static hbk_grown_node node_under(const hbk_grower *self, const hbk_grown_node *parent,
                                 hbk_pair sum) {
    const hbk_pair_scale scale = self->sample.scale;
    const double gradient = hbk_after_l1(hbk_gradient(sum), self->search.rules.l1);
    const double shrinkage = self->growth->shrinkage * self->search.row_hessian;
    const double step = (gradient * scale.hessian / scale.gradient + shrinkage * parent->value) /
                        (hbk_hessian(sum) + (double)self->search.rules.l2 + shrinkage);
    return (hbk_grown_node){.depth = parent->depth + 1,
                            .sum = sum,
                            .gain_unit = parent->gain_unit,
                            .value = HBK_MIN(HBK_MAX(step, parent->low), parent->high),
                            .low = parent->low,
                            .high = parent->high};
}

/* Keeps everything under one side of a constrained split below everything under the other. */
static void separate_values(hbk_grown_node *lower, hbk_grown_node *higher) {
    lower->high = higher->low = (float)((lower->value + higher->value) / 2);
    lower->value = HBK_MIN(lower->value, lower->high);
    higher->value = HBK_MAX(higher->value, higher->low);
}

static hbk_status reserve_nodes(hbk_grower *self, size_t count, hbk_error *error) {
    HBK_TRY(HBK_RESERVE(self->tree_arena, self->tree->nodes, self->tree->capacity, count, error));
    return HBK_RESERVE(self->arena, self->rows, self->rows_capacity,
                       count * self->sample.shard_count, error);
}

typedef struct division {
    const hbk_grower *grower;
    size_t node;
} division;

/* Sparse rows cost a cache line each either way, and a forest has just read their own lines. */
static hbk_cells cells_for(const hbk_grower *self, hbk_rows rows, size_t feature) {
    const hbk_bins *bins = self->bins;
    if (!self->subtracting && rows.count * SPARSE < bins->rows &&
        bins->rows * bins->row_bytes <= INT32_MAX)
        return (hbk_cells){bins->by_row + feature, (uint32_t)bins->row_bytes};
    return (hbk_cells){hbk_bins_column(bins, feature), 1};
}

static bool most_go_right(hbk_rows rows, hbk_cells cells, const hbk_bin_set *left_bins) {
    size_t going_left = 0;
    for (size_t probe = 0; probe < PROBES; probe++) {
        const size_t row = rows.numbers[(2 * probe + 1) * rows.count / (2 * (size_t)PROBES)];
        going_left += hbk_bin_set_has(left_bins, cells.bins[row * cells.stride]);
    }
    return going_left <= PROBES / 2;
}

static void divide_rows(const hbk_grower *self, size_t index, size_t shard) {
    const hbk_grown_node *node = &self->tree->nodes[index];
    const hbk_rows rows = rows_of(self, index)[shard];
    const hbk_cells cells = cells_for(self, rows, node->split.feature);
    hbk_bin_set first = node->split.left_bins;
    const bool right_first = rows.count >= LEAST_PROBED_ROWS && most_go_right(rows, cells, &first);
    for (size_t word = 0; right_first && word < HBK_COUNT(first.words); word++)
        first.words[word] = ~first.words[word];
    const size_t kept = HBK_CHOOSE(self->isa, hbk_partition_rows)(rows, cells, &first,
                                                                  self->sample.shards[shard].spare);
    rows_of(self, node->left + right_first)[shard] = hbk_rows_part(rows, 0, kept);
    rows_of(self, node->left + !right_first)[shard] = hbk_rows_part(rows, kept, rows.count - kept);
}

static hbk_status divide_shard(void *shared, size_t shard, size_t worker, hbk_error *error) {
    (void)worker, (void)error;
    const division *self = shared;
    divide_rows(self->grower, self->node, shard);
    return HBK_OK;
}

/* Nothing waits for the rows of the last level, so threads meet once for all of it. */
static bool divided_last(const hbk_grower *self, const hbk_grown_node *node) {
    return self->sample.shard_count > 1 && node->left && node->depth + 1 == self->growth->max_depth;
}

static hbk_status divide_last_level(void *shared, size_t shard, size_t worker, hbk_error *error) {
    (void)worker, (void)error;
    const hbk_grower *self = shared;
    for (size_t node = 0; node < self->tree->count; node++)
        if (divided_last(self, &self->tree->nodes[node]))
            divide_rows(self, node, shard);
    return HBK_OK;
}

static hbk_status split_node(hbk_grower *self, size_t index, const hbk_split *split,
                             hbk_error *error) {
    hbk_grown_tree *tree = self->tree;
    HBK_TRY(reserve_nodes(self, tree->count + 2, error));
    hbk_grown_node *node = &tree->nodes[index], *children = &tree->nodes[tree->count];
    node->split = *split;
    node->left = (uint32_t)tree->count;
    tree->count += 2;
    children[0] = node_under(self, node, split->left);
    children[1] = node_under(self, node, node->sum - split->left);
    const int direction = self->growth->directions ? self->growth->directions[split->feature] : 0;
    if (direction != 0)
        separate_values(&children[direction < 0], &children[direction > 0]);
    if (divided_last(self, node))
        return HBK_OK;
    division dividing = {self, index};
    return hbk_sample_share(&self->sample, count_rows(self, index), divide_shard, &dividing, error);
}

/* Turns the histogram at `level` from the parent's into the heavier child's, and puts the lighter
 * child's at the next. Only the child with fewer rows is summed. */
static hbk_status sum_children(hbk_grower *self, size_t lighter, size_t heavier, size_t level,
                               hbk_error *error) {
    const bool heavier_has_fewer = count_rows(self, heavier) < count_rows(self, lighter);
    hbk_pair *parent = self->histograms[level];
    HBK_TRY(sum_node(self, heavier_has_fewer ? heavier : lighter, self->search.features,
                     self->search.feature_count, level + 1, parent, error));
    if (heavier_has_fewer) {
        self->histograms[level] = self->histograms[level + 1];
        self->histograms[level + 1] = parent;
    }
    return HBK_OK;
}

/* Grows everything under a node that may split. */
static hbk_status grow_from(hbk_grower *self, size_t node, size_t level, hbk_error *error) {
    for (;;) {
        hbk_split split;
        HBK_TRY(search_precisely(self, node, level, &split, error));
        if (split.gain == 0)
            return HBK_OK;
        HBK_TRY(split_node(self, node, &split, error));
        const hbk_grown_node *parent = &self->tree->nodes[node];
        const bool left_heavier = hbk_hessian(split.left) > hbk_hessian(parent->sum - split.left);
        const size_t lighter = parent->left + left_heavier, heavier = parent->left + !left_heavier;
        const bool grow_lighter = may_split(self, lighter), grow_heavier = may_split(self, heavier);
        if (self->subtracting && (grow_lighter || grow_heavier))
            HBK_TRY(sum_children(self, lighter, heavier, level, error));
        if (grow_lighter)
            HBK_TRY(grow_from(self, lighter, level + self->subtracting, error));
        if (!grow_heavier)
            return HBK_OK;
        node = heavier;
    }
}

hbk_status hbk_grow_tree(hbk_grower *grower, const hbk_sampling *sampling, hbk_arena *arena,
                         hbk_grown_tree *tree, hbk_error *error) {
    HBK_TRY(hbk_sample_draw(&grower->sample, sampling, error));
    grower->tree = tree;
    grower->tree_arena = arena;
    hbk_search_start_tree(&grower->search, &grower->sample, sampling->random);

    HBK_TRY(reserve_nodes(grower, 1, error));
    const float most_step = (float)grower->growth->most_step;
    tree->count = 1;
    tree->nodes[0] = node_under(grower, &(hbk_grown_node){.low = -most_step, .high = most_step},
                                grower->sample.total);
    tree->nodes[0].depth = 0;
    tree->nodes[0].gain_unit = grower->search.gain_unit;
    for (size_t shard = 0; shard < grower->sample.shard_count; shard++)
        rows_of(grower, 0)[shard] = grower->sample.shards[shard].drawn;
    if (!may_split(grower, 0))
        return HBK_OK;
    if (grower->subtracting)
        HBK_TRY(sum_node(grower, 0, grower->search.features, grower->search.feature_count, 0, NULL,
                         error));
    HBK_TRY(grow_from(grower, 0, 0, error));
    return hbk_sample_share(&grower->sample, grower->bins->rows, divide_last_level, grower, error);
}

hbk_status hbk_grower_open(const hbk_job *job, const hbk_bins *bins, const hbk_growth *growth,
                           size_t threads, hbk_grower **grower, hbk_error *error) {
    hbk_arena *arena = job->arena;
    HBK_TRY(HBK_NEW(arena, *grower, 1, error));
    hbk_grower *self = *grower;

    *self = (hbk_grower){
        .arena = arena, .isa = hbk_context_isa(job->context), .bins = bins, .growth = growth};
    HBK_TRY(hbk_sample_open(job, bins, threads, growth->targets != NULL, &self->sample, error));
    HBK_TRY(hbk_search_open(job, bins, growth, &self->search, error));
    const size_t slots = self->search.feature_count;
    self->subtracting = !growth->targets && 3 * self->search.split_features >= slots;
    const size_t helpers = self->sample.shard_count > 1 ? hbk_threads(job->context) - 1 : 0;
    return HBK_NEW_UNSET(arena, self->partials, helpers * slots * HBK_SLOT_PAIRS, error);
}

const hbk_sample *hbk_grower_sample(const hbk_grower *grower) {
    return &grower->sample;
}

hbk_rows hbk_grower_rows(const hbk_grower *grower, size_t node, size_t shard) {
    return rows_of(grower, node)[shard];
}

void hbk_grower_route_left_out(const hbk_grower *grower, size_t shard, hbk_visit_leaf *visit,
                               void *shared) {
    const hbk_shard *own = &grower->sample.shards[shard];
    const hbk_routing routing = {grower->isa, grower->tree, grower->bins,
                                 own->spare,  visit,        shared};
    hbk_route_rows(&routing, own->left_out);
}
