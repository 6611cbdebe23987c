#include "learn/tree/grower.h"

#include "learn/tree/histogram.h"

enum {
    /* The lighter child is grown first, so each waiting histogram halves a sum below 2^31. */
    MOST_WAITING = 33,
    NOISE_DRAWS = 4096,
    PROBES = 7
};

struct hbk_grower {
    hbk_arena *arena;
    hbk_isa isa;
    const hbk_bins *bins;
    const hbk_growth *growth;
    hbk_sample sample;

    /* Where a split looks at most of the tree's features, a histogram holds them all, and a child's
     * is its parent's less its sibling's. Otherwise each node sums just the features it drew. */
    bool subtracting;
    hbk_pair *histograms[MOST_WAITING], *partials;
    uint32_t *features; /* the tree's, one for each slot */
    uint32_t *slots;    /* shuffled as splits draw them */
    uint32_t *drawn_features;
    float *noise_draws;
    hbk_node_classes classes;

    /* Of the tree in hand. */
    hbk_grown_tree *tree;
    hbk_arena *tree_arena;
    hbk_rows *rows; /* nodes by shards */
    size_t rows_capacity;
    hbk_random random;
    hbk_split_rules rules;
    double shrinkage;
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

static bool has_one_target(const hbk_grower *self, size_t node) {
    const float *targets = self->growth->targets, *first = NULL;
    for (size_t shard = 0; shard < self->sample.shard_count; shard++) {
        const hbk_rows rows = rows_of(self, node)[shard];
        for (size_t i = 0; i < rows.count; i++) {
            first = first ? first : &targets[rows.numbers[i]];
            if (targets[rows.numbers[i]] != *first)
                return false;
        }
    }
    return true;
}

static bool may_split(const hbk_grower *self, size_t index) {
    const hbk_grown_node *node = &self->tree->nodes[index];
    return node->depth < self->growth->max_depth &&
           hbk_hessian(node->sum) / 2 >= self->rules.least_hessian &&
           !(self->growth->targets && has_one_target(self, index));
}

/* Sums a node into the histogram at `level`, and takes it from `parent` if that is given. */
static hbk_status sum_node(hbk_grower *self, size_t node, const uint32_t *features, size_t count,
                           size_t level, hbk_pair *parent, hbk_error *error) {
    if (!self->histograms[level])
        HBK_TRY(HBK_NEW_UNSET(self->arena, self->histograms[level],
                              self->growth->tree_features * HBK_SLOT_PAIRS, error));
    const hbk_summing summing = {.sample = &self->sample,
                                 .rows = rows_of(self, node),
                                 .features = features,
                                 .count = count,
                                 .histogram = self->histograms[level],
                                 .parent = parent,
                                 .partials = self->partials};
    return hbk_sum_histogram(&summing, error);
}

static void list_classes(hbk_grower *self, size_t node) {
    hbk_node_classes *classes = &self->classes;
    classes->rows = rows_of(self, node)[0];
    memset(classes->weights, 0, self->growth->classes * sizeof *classes->weights);
    for (size_t i = 0; i < classes->rows.count; i++)
        classes->weights[hbk_gradient(classes->rows.pairs[i])] +=
            hbk_hessian(classes->rows.pairs[i]);
    classes->count = 0;
    int32_t most = 0;
    for (uint32_t label = 0; label < self->growth->classes; label++) {
        const int32_t weight = classes->weights[label];
        classes->heaviest = weight > most ? label : classes->heaviest;
        most = HBK_MAX(most, weight);
        classes->places[label] = (uint16_t)classes->count;
        classes->weights[classes->count] = weight;
        classes->count += weight > 0;
    }
}

/* Moves `count` of the items from `start` on, chosen at random, to `start`. */
static void draw_items(hbk_random *random, uint32_t *items, size_t total, size_t start,
                       size_t count) {
    for (size_t i = start; i < start + count; i++) {
        const size_t chosen = i + hbk_random_below(random, total - i);
        const uint32_t item = items[chosen];
        items[chosen] = items[i];
        items[i] = item;
    }
}

static hbk_status search_node(hbk_grower *self, size_t node, size_t level, hbk_split *best,
                              hbk_error *error) {
    const size_t total = self->growth->tree_features;
    *best = (hbk_split){.merit = -INFINITY};
    self->rules.total = self->tree->nodes[node].sum;
    if (self->growth->classes)
        list_classes(self, node);
    for (size_t start = 0, count; start < total && best->gain == 0; start += count) {
        count = HBK_MIN(self->growth->split_features, total - start);
        draw_items(&self->random, self->slots, total, start, count);
        for (size_t i = 0; i < count; i++)
            self->drawn_features[i] = self->features[self->slots[start + i]];
        if (!self->subtracting)
            HBK_TRY(sum_node(self, node, self->drawn_features, count, level, NULL, error));
        for (size_t i = 0; i < count; i++) {
            const size_t slot = self->subtracting ? self->slots[start + i] : i;
            if (self->noise_draws)
                self->rules.draws =
                    self->noise_draws + hbk_random_below(&self->random, NOISE_DRAWS);
            HBK_CHOOSE(self->isa, hbk_find_split)
            (self->bins, &self->rules, self->histograms[level] + slot * HBK_SLOT_PAIRS,
             self->drawn_features[i], best);
        }
    }
    return HBK_OK;
}

static hbk_grown_node node_under(const hbk_grower *self, const hbk_grown_node *parent,
                                 hbk_pair sum) {
    const hbk_pair_scale scale = self->sample.scale;
    const double gradient = hbk_after_l1(hbk_gradient(sum), self->rules.l1);
    const double step =
        (gradient * scale.hessian / scale.gradient + self->shrinkage * parent->value) /
        (hbk_hessian(sum) + (double)self->rules.l2 + self->shrinkage);
    return (hbk_grown_node){.depth = parent->depth + 1,
                            .sum = sum,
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

static bool most_go_right(hbk_rows rows, const uint8_t *column, const hbk_bin_set *left_bins) {
    size_t going_left = 0;
    for (size_t probe = 0; probe < PROBES; probe++)
        going_left += hbk_bin_set_has(
            left_bins, column[rows.numbers[(2 * probe + 1) * rows.count / (2 * (size_t)PROBES)]]);
    return going_left <= PROBES / 2;
}

static hbk_status divide_shard(void *shared, size_t shard, size_t worker, hbk_error *error) {
    (void)worker, (void)error;
    const hbk_grower *self = ((const division *)shared)->grower;
    const size_t index = ((const division *)shared)->node;
    const hbk_grown_node *node = &self->tree->nodes[index];
    const hbk_rows rows = rows_of(self, index)[shard];
    const uint8_t *column = hbk_bins_column(self->bins, node->split.feature);
    hbk_bin_set first = node->split.left_bins;
    const bool right_first = rows.count >= 256 && most_go_right(rows, column, &first);
    for (size_t word = 0; right_first && word < HBK_COUNT(first.words); word++)
        first.words[word] = ~first.words[word];
    const size_t kept = HBK_CHOOSE(self->isa, hbk_partition_rows)(rows, column, &first,
                                                                  self->sample.shards[shard].spare);
    rows_of(self, node->left + right_first)[shard] = hbk_rows_part(rows, 0, kept);
    rows_of(self, node->left + !right_first)[shard] = hbk_rows_part(rows, kept, rows.count - kept);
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
    division dividing = {self, index};
    return hbk_sample_share(&self->sample, count_rows(self, index), divide_shard, &dividing, error);
}

/* Turns the histogram at `level` from the parent's into the heavier child's, and puts the lighter
 * child's at the next. Only the child with fewer rows is summed. */
static hbk_status sum_children(hbk_grower *self, size_t lighter, size_t heavier, size_t level,
                               hbk_error *error) {
    const bool heavier_has_fewer = count_rows(self, heavier) < count_rows(self, lighter);
    hbk_pair *parent = self->histograms[level];
    HBK_TRY(sum_node(self, heavier_has_fewer ? heavier : lighter, self->features,
                     self->growth->tree_features, level + 1, parent, error));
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
        HBK_TRY(search_node(self, node, level, &split, error));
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

/* Keeps five bits, so that the order of a sum does not show. */
static double coarsen(double value) {
    int exponent;
    const double fraction = frexp(value, &exponent);
    return ldexp(floor(fraction * 32 + 0.4321) / 32, exponent);
}

static void set_rules(hbk_grower *self) {
    const hbk_growth *growth = self->growth;
    const hbk_moments moments = self->sample.moments;
    const hbk_pair_scale scale = self->sample.scale;
    self->tree->gain_unit = (double)scale.hessian / scale.gradient / scale.gradient;
    const double row = coarsen(moments.hessian / moments.weight) * scale.hessian;
    const double chance_gain = coarsen(moments.square / moments.hessian) / self->tree->gain_unit;
    const double least = growth->min_leaf > 1 ? growth->min_leaf * row : 1;
    const double most_rule = 0x1p60;
    self->shrinkage = growth->shrinkage * row;
    self->rules =
        (hbk_split_rules){.least_hessian = (int32_t)HBK_MIN(HBK_MAX(least, 1), INT32_MAX),
                          .l1 = (float)HBK_MIN(growth->l1 * scale.gradient, most_rule),
                          .l2 = (float)HBK_MIN(growth->l2 * scale.hessian, most_rule),
                          .level_cost = (float)HBK_MIN(growth->level_cost * chance_gain, most_rule),
                          .level_smoothing = (float)(growth->level_smoothing * row),
                          .noise = (float)(growth->noise * sqrt(chance_gain)),
                          .directions = growth->directions,
                          .classes = growth->classes ? &self->classes : NULL};
}

/* In rising order, by Knuth's selection sampling. */
static void draw_tree_features(hbk_grower *self) {
    const size_t total = self->bins->features, wanted = self->growth->tree_features;
    for (uint32_t feature = 0, count = 0; count < wanted; feature++)
        if (hbk_random_below(&self->random, total - feature) < wanted - count) {
            self->slots[count] = count;
            self->features[count++] = feature;
        }
}

hbk_status hbk_grow_tree(hbk_grower *grower, const hbk_sampling *sampling, hbk_arena *arena,
                         hbk_grown_tree *tree, hbk_error *error) {
    HBK_TRY(hbk_sample_draw(&grower->sample, sampling, error));
    grower->tree = tree;
    grower->tree_arena = arena;
    grower->random = sampling->random;
    set_rules(grower);
    draw_tree_features(grower);
    HBK_TRY(reserve_nodes(grower, 1, error));
    const float most_step = (float)grower->growth->most_step;
    tree->count = 1;
    tree->nodes[0] = node_under(grower, &(hbk_grown_node){.low = -most_step, .high = most_step},
                                grower->sample.total);
    tree->nodes[0].depth = 0;
    for (size_t shard = 0; shard < grower->sample.shard_count; shard++)
        rows_of(grower, 0)[shard] = grower->sample.shards[shard].drawn;
    if (!may_split(grower, 0))
        return HBK_OK;
    if (grower->subtracting)
        HBK_TRY(
            sum_node(grower, 0, grower->features, grower->growth->tree_features, 0, NULL, error));
    return grow_from(grower, 0, 0, error);
}

static hbk_status draw_noise(hbk_grower *self, uint64_t seed, hbk_error *error) {
    HBK_TRY(HBK_NEW_UNSET(self->arena, self->noise_draws, NOISE_DRAWS + HBK_MOST_BINS, error));
    hbk_random random = hbk_random_stream(seed, "split noise", 0);
    for (size_t i = 0; i < NOISE_DRAWS + HBK_MOST_BINS; i++)
        self->noise_draws[i] = (float)hbk_random_normal(&random);
    return HBK_OK;
}

hbk_status hbk_grower_open(const hbk_job *job, const hbk_bins *bins, const hbk_growth *growth,
                           size_t threads, hbk_grower **grower, hbk_error *error) {
    hbk_arena *arena = job->arena;
    HBK_TRY(HBK_NEW(arena, *grower, 1, error));
    hbk_grower *self = *grower;
    const size_t slots = growth->tree_features;
    *self = (hbk_grower){.arena = arena,
                         .isa = hbk_context_isa(job->context),
                         .bins = bins,
                         .growth = growth,
                         .subtracting = !growth->targets && 3 * growth->split_features >= slots};
    HBK_TRY(hbk_sample_open(job, bins, growth->classes ? 1 : threads, &self->sample, error));
    HBK_TRY(HBK_NEW_UNSET(arena, self->partials,
                          (self->sample.shard_count - 1) * slots * HBK_SLOT_PAIRS, error));
    HBK_TRY(HBK_NEW(arena, self->features, slots, error));
    HBK_TRY(HBK_NEW(arena, self->slots, slots, error));
    HBK_TRY(HBK_NEW(arena, self->drawn_features, slots, error));
    HBK_TRY(HBK_NEW(arena, self->classes.places, growth->classes, error));
    HBK_TRY(HBK_NEW(arena, self->classes.weights, growth->classes, error));
    HBK_TRY(HBK_NEW(arena, self->classes.scratch, growth->classes * HBK_MOST_BINS, error));
    return growth->noise > 0 ? draw_noise(self, job->seed, error) : HBK_OK;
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
