#include "learn/forest.h"

#include "learn/tree/grower.h"

#include <pthread.h>

#define FIELD(name) offsetof(hbk_forest_options, name)

const hbk_option hbk_forest_options_declared[] = {
    {"trees", HBK_OPTION_INTEGER, FIELD(trees), "N", "how many trees to grow", .fallback = "100",
     .least = 1, .most = 1e5},
    {"max_depth", HBK_OPTION_INTEGER, FIELD(max_depth), "N", "the most splits on a row's path",
     .fallback = "64", .least = 1, .most = HBK_MOST_DEPTH},
    {"min_leaf", HBK_OPTION_NUMBER, FIELD(min_leaf), "ROWS",
     "the fewest rows in a leaf (default: 1 for every 25,000 rows)", .least = 1, .most = 1e9},
    {"split_features", HBK_OPTION_INTEGER, FIELD(split_features), "N",
     "features tried at each split (default: their square root, or half for regression)",
     .least = 1, .most = 1e7},
    {"shrinkage", HBK_OPTION_NUMBER, FIELD(shrinkage), "ROWS",
     "how hard the splits of small nodes are damped (default: 5 for two classes, else 0)",
     .least = 0, .most = 1e9},
    {"level_cost", HBK_OPTION_NUMBER, FIELD(level_cost), "X",
     "what a category's split must gain for each level; chance gains about 1", .fallback = "1",
     .least = 0, .most = 1e3},
    {"bins", HBK_OPTION_INTEGER, FIELD(bins), "N", "the most intervals that a number is cut into",
     .fallback = "255", .least = 2, .most = HBK_MOST_BINS - 1},
    {"sampling", HBK_OPTION_CHOICE, FIELD(sampling), "HOW", "how each tree's rows are drawn",
     .fallback = "bootstrap", .choices = HBK_CHOICES("bootstrap", "none")},
    {0},
};

enum {
    ROWS_FOR_EACH_IN_A_LEAF = 25000,
    BINARY_SHRINKAGE = 5
};

/* Where one thread grows its trees. */
typedef struct plot {
    hbk_arena arena;
    hbk_grower *grower;
    hbk_grown_tree tree;
    double *class_weights;
} plot;

typedef struct planting {
    hbk_job job; /* with an arena that does not outlive the call */
    const hbk_dataset *data;
    const hbk_forest_options *options;
    size_t outputs;
    hbk_bins bins;
    hbk_growth growth;
    double shrinkage;
    hbk_target_scale scale;
    double largest; /* magnitude of a target */
    hbk_saved_tree *saved;
    plot *plots;

    pthread_mutex_t votes_lock;
    double *votes; /* out of bag: rows of the table by outputs */
    uint32_t *voters;
} planting;

static double target_of(const planting *self, size_t row) {
    return self->data->targets[hbk_bins_origin(&self->bins, row)];
}

static void derive(const void *source, size_t start, size_t count, float *gradients,
                   float *hessians) {
    const planting *self = source;
    const double centre = self->scale.centre, factor = 1 / self->scale.unit;
    for (size_t i = 0; i < count; i++) {
        gradients[i] = (float)((target_of(self, start + i) - centre) * factor);
        hessians[i] = 1;
    }
}

/* From the targets themselves, wherever the pairs were rounded. */
static double mean_target(const planting *self, hbk_rows rows, hbk_pair sum, hbk_pair_scale scale) {
    if (self->data->task == HBK_BINARY && self->bins.weighting.copies)
        return hbk_gradient(sum) / (double)scale.gradient * scale.hessian / hbk_hessian(sum);
    const double first = target_of(self, rows.numbers[0]), unit = 1.0 / hbk_hessian(sum);
    double excess = 0;
    for (size_t i = 1; i < rows.count; i++)
        excess += hbk_hessian(rows.pairs[i]) * unit * (target_of(self, rows.numbers[i]) - first);
    return first + excess;
}

/* Sets every node's cover, and with one output its mean. */
static void measure_nodes(const planting *self, plot *own) {
    const hbk_pair_scale scale = hbk_grower_sample(own->grower)->scale;
    const double row = scale.hessian;
    hbk_grown_node *nodes = own->tree.nodes;
    for (size_t index = own->tree.count; index-- > 0;) {
        hbk_grown_node *node = &nodes[index];
        node->cover = (uint64_t)(hbk_hessian(node->sum) / row * HBK_COVER_OF_A_ROW);
        if (node->left) {
            const hbk_grown_node *left = &nodes[node->left], *right = left + 1;
            const double share = (double)hbk_hessian(right->sum) / hbk_hessian(node->sum);
            node->value = left->value + share * (right->value - left->value);
        } else if (self->outputs == 1)
            node->value =
                mean_target(self, hbk_grower_rows(own->grower, index, 0), node->sum, scale);
    }
}

/* Hierarchical shrinkage (Agarwal et al. 2022): the change of mean at a split of n rows counts for
 * n / (n + shrinkage). So no probability is 0 on the word of a few rows. `pull` is how far the
 * node's value stands from its mean. */
static void shrink_from(const planting *self, hbk_grown_node *nodes, size_t index, double pull) {
    hbk_grown_node *node = &nodes[index];
    const double rows = (double)node->cover / HBK_COVER_OF_A_ROW;
    const double damping = self->shrinkage > 0 ? self->shrinkage / (rows + self->shrinkage) : 0;
    for (size_t child = node->left; node->left && child < node->left + 2U; child++)
        shrink_from(self, nodes, child, pull + damping * (node->value - nodes[child].value));
    node->value = (node->value + pull) / (double)self->options->trees;
}

static bool has_one_class(hbk_rows rows) {
    for (size_t i = 1; i < rows.count; i++)
        if (hbk_gradient(rows.pairs[i]) != hbk_gradient(rows.pairs[0]))
            return false;
    return true;
}

static hbk_status save_class_shares(const planting *self, plot *own, hbk_saved_tree *saved,
                                    hbk_error *error) {
    const size_t classes = self->outputs;
    size_t mixed = 0;
    for (size_t node = 0; node < own->tree.count; node++)
        mixed +=
            !own->tree.nodes[node].left && !has_one_class(hbk_grower_rows(own->grower, node, 0));
    HBK_TRY(HBK_NEW_UNSET(&own->arena, saved->leaf_values, mixed * classes, error));
    for (size_t node = 0; node < own->tree.count; node++) {
        if (own->tree.nodes[node].left)
            continue;
        const hbk_rows rows = hbk_grower_rows(own->grower, node, 0);
        if (has_one_class(rows)) {
            saved->nodes[node].values = (size_t)hbk_gradient(rows.pairs[0]) * classes;
            continue;
        }
        memset(own->class_weights, 0, classes * sizeof *own->class_weights);
        for (size_t i = 0; i < rows.count; i++)
            own->class_weights[hbk_gradient(rows.pairs[i])] += hbk_hessian(rows.pairs[i]);
        saved->nodes[node].values = classes * classes + saved->leaf_value_count;
        const double total = hbk_hessian(own->tree.nodes[node].sum) * (double)self->options->trees;
        for (size_t label = 0; label < classes; label++)
            saved->leaf_values[saved->leaf_value_count++] =
                (float)(own->class_weights[label] / total);
    }
    return HBK_OK;
}

typedef struct ballot {
    planting *forest;
    const hbk_grown_tree *tree;
    const hbk_saved_tree *saved;
} ballot;

/* Votes are whole multiples of this, so that their sums do not depend on the order of the trees. */
static double vote_unit(const planting *self) {
    return self->largest * 0x1p-35;
}

static void add_vote(planting *self, hbk_rows rows, size_t output, double share) {
    const double vote = rint(share * (double)self->options->trees / vote_unit(self));
    for (size_t i = 0; vote != 0 && i < rows.count; i++)
        self->votes[hbk_bins_origin(&self->bins, rows.numbers[i]) * self->outputs + output] += vote;
}

static void cast_votes(void *shared, const hbk_grown_node *leaf, hbk_rows rows) {
    const ballot *cast = shared;
    planting *self = cast->forest;
    const size_t classes = self->outputs;
    const hbk_node *node = &cast->saved->nodes[leaf - cast->tree->nodes];
    pthread_mutex_lock(&self->votes_lock);
    if (classes == 1)
        add_vote(self, rows, 0, node->value);
    else if (node->values < classes * classes)
        add_vote(self, rows, node->values / classes, 1 / (double)self->options->trees);
    else
        for (size_t label = 0; label < classes; label++)
            add_vote(self, rows, label,
                     cast->saved->leaf_values[node->values - classes * classes + label]);
    for (size_t i = 0; i < rows.count; i++)
        self->voters[hbk_bins_origin(&self->bins, rows.numbers[i])]++;
    pthread_mutex_unlock(&self->votes_lock);
}

static hbk_status grow_one(planting *self, plot *own, size_t index, hbk_error *error) {
    const hbk_sampling sampling = {.derive = derive,
                                   .source = self,
                                   .classes = self->outputs > 1,
                                   .bootstrap = self->options->sampling == HBK_SAMPLING_BOOTSTRAP,
                                   .share = 1,
                                   .random = hbk_random_stream(self->job.seed, "forest", index)};
    hbk_saved_tree *saved = &self->saved[index];
    HBK_TRY(hbk_grow_tree(own->grower, &sampling, &own->arena, &own->tree, error));
    measure_nodes(self, own);
    if (self->outputs == 1)
        shrink_from(self, own->tree.nodes, 0, 0);
    HBK_TRY(hbk_save_tree(&own->tree, &self->bins, &own->arena, saved, error));
    if (self->outputs > 1)
        HBK_TRY(save_class_shares(self, own, saved, error));
    if (self->votes)
        hbk_grower_route_left_out(own->grower, 0, cast_votes, &(ballot){self, &own->tree, saved});
    return HBK_OK;
}

static hbk_status grow_in_plot(void *shared, size_t index, size_t worker, hbk_error *error) {
    planting *self = shared;
    plot *own = &self->plots[worker];
    if (!own->grower) {
        const hbk_job job = {self->job.context, &own->arena, NULL, self->job.seed};
        HBK_TRY(HBK_NEW(&own->arena, own->class_weights, self->outputs, error));
        HBK_TRY(hbk_grower_open(&job, &self->bins, &self->growth, 1, &own->grower, error));
    }
    return grow_one(self, own, index, error);
}

static void measure_targets(planting *self) {
    self->scale = (hbk_target_scale){0, 1};
    self->largest = 1;
    if (self->data->task != HBK_REGRESSION)
        return;
    self->scale = hbk_dataset_target_scale(self->data);
    self->largest = 0x1p-900;
    for (size_t row = 0; row < self->bins.rows; row++)
        self->largest = HBK_MAX(self->largest, fabs(target_of(self, row)));
}

static hbk_growth growth_of(const planting *self) {
    const hbk_forest_options *options = self->options;
    const size_t features = self->bins.features;
    const size_t usual = self->data->task == HBK_REGRESSION
                             ? (features + 1) / 2
                             : (size_t)lround(sqrt((double)features));
    const size_t tried =
        options->split_features == HBK_UNSET ? usual : (size_t)options->split_features;
    return (hbk_growth){.max_depth = (size_t)options->max_depth,
                        .tree_share = 1,
                        .split_features = tried,
                        .min_leaf = isnan(options->min_leaf)
                                        ? ceil(self->bins.weighting.total / ROWS_FOR_EACH_IN_A_LEAF)
                                        : options->min_leaf,
                        .most_step = INFINITY,
                        .level_cost = options->level_cost,
                        .classes = self->outputs > 1 ? self->outputs : 0,
                        .targets = self->data->targets,
                        .target_unit = self->data->task == HBK_REGRESSION ? self->scale.unit : 0};
}

static void count_votes(const planting *self) {
    for (size_t row = 0; row < self->data->features->rows; row++) {
        double *votes = self->votes + row * self->outputs;
        for (size_t output = 0; output < self->outputs; output++)
            votes[output] =
                self->voters[row] ? votes[output] / self->voters[row] * vote_unit(self) : NAN;
    }
}

static hbk_status plant(planting *self, hbk_arena *arena, hbk_forest *forest, hbk_error *error) {
    const size_t trees = (size_t)self->options->trees, rows = self->data->features->rows;
    hbk_arena *scratch = self->job.arena;
    if (self->outputs > 1 && self->options->shrinkage > 0)
        return HBK_FAIL(error, HBK_BAD_USAGE, "shrinkage: a forest of %zu classes takes none",
                        self->outputs);
    HBK_TRY(hbk_bin(&self->job, self->data, (size_t)self->options->bins, &self->bins, error));
    measure_targets(self);
    self->growth = growth_of(self);
    self->shrinkage = self->options->shrinkage;
    if (isnan(self->shrinkage))
        self->shrinkage = self->data->task == HBK_BINARY ? BINARY_SHRINKAGE : 0;
    if (self->options->out_of_bag) {
        HBK_TRY(HBK_NEW(arena, self->votes, rows * self->outputs, error));
        HBK_TRY(HBK_NEW(scratch, self->voters, rows, error));
    }
    HBK_TRY(HBK_NEW(scratch, self->saved, trees, error));
    HBK_TRY(HBK_NEW(scratch, self->plots, hbk_threads(self->job.context), error));
    const hbk_status status =
        hbk_parallel(self->job.context, "growing trees", trees, grow_in_plot, self, error);
    for (size_t i = 0; i < hbk_threads(self->job.context); i++)
        hbk_arena_adopt(scratch, &self->plots[i].arena);
    HBK_TRY(status);
    if (self->votes)
        count_votes(self);
    forest->out_of_bag = self->votes;
    hbk_arena_release(scratch, self->bins.by_row);
    hbk_arena_release(scratch, self->bins.by_column);
    return hbk_join_trees(self->saved, trees, self->outputs, self->bins.features, arena,
                          &forest->trees, &forest->importance, error);
}

hbk_status hbk_grow_forest(const hbk_job *job, const hbk_dataset *data,
                           const hbk_forest_options *options, hbk_forest *forest,
                           hbk_error *error) {
    hbk_arena scratch = {0};
    planting self = {.job = {job->context, &scratch, NULL, job->seed},
                     .data = data,
                     .options = options,
                     .outputs = hbk_dataset_outputs(data),
                     .votes_lock = PTHREAD_MUTEX_INITIALIZER};
    const hbk_status status = plant(&self, job->arena, forest, error);
    hbk_arena_free(&scratch);
    return status;
}
