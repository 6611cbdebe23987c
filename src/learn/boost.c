#include "learn/boost.h"

#include "learn/boost/options.h"
#include "learn/boost/validation.h"

#include <string.h>

enum {
    NORMALISED_TOGETHER = 4096,
    MANY_ROWS = 1 << 16
};

/* Where one thread grows its trees. */
typedef struct bench {
    hbk_arena arena;
    hbk_grower *grower;
} bench;

typedef struct boosting {
    hbk_job job; /* with an arena that does not outlive the call */
    const hbk_boost_options *options;
    hbk_loss loss;
    hbk_bins bins;
    hbk_standing standing;
    hbk_growth growth;
    hbk_validation validation;

    bool classes_side_by_side; /* or else threads share the rows of each tree */
    bench *benches;
    hbk_arena *tree_arenas; /* these two for each output */
    hbk_grown_tree *trees;
    hbk_saved_tree *saved;
    size_t saved_capacity, round;
} boosting;

/* One tree, about to be added to the margins. */
typedef struct step {
    const boosting *boosting;
    const hbk_grower *grower;
    hbk_grown_tree *tree;
    float *margins;
} step;

static void add_leaf(void *shared, const hbk_grown_node *leaf, hbk_rows rows) {
    const step *self = shared;
    const float value = (float)(leaf->value / self->boosting->standing.margin_unit);
    float *margins = self->margins;
#pragma GCC unroll 4
    for (size_t i = 0; i < rows.count; i++)
        margins[rows.numbers[i]] += value;
}

static uint64_t cover_of(const hbk_bins *bins, hbk_rows rows) {
    if (!bins->weights)
        return (uint64_t)rows.count * HBK_COVER_OF_A_ROW;
    int64_t cover = 0;
    for (size_t i = 0; i < rows.count; i++)
        cover += (int64_t)(bins->weights[rows.numbers[i]] * (float)HBK_COVER_OF_A_ROW);
    return (uint64_t)cover;
}

static hbk_status add_to_shard(void *shared, size_t shard, size_t worker, hbk_error *error) {
    (void)worker, (void)error;
    const step *self = shared;
    for (size_t index = 0; index < self->tree->count; index++) {
        hbk_grown_node *node = &self->tree->nodes[index];
        if (node->left)
            continue;
        const hbk_rows rows = hbk_grower_rows(self->grower, index, shard);
        add_leaf(shared, node, rows);
        __atomic_fetch_add(&node->cover, cover_of(&self->boosting->bins, rows), __ATOMIC_RELAXED);
    }
    hbk_grower_route_left_out(self->grower, shard, add_leaf, shared);
    return HBK_OK;
}

/* The pinball loss has no curvature, so a leaf takes its rows' quantile and not a Newton step. */
static hbk_status refit_leaf(void *shared, size_t index, size_t worker, hbk_error *error) {
    (void)worker;
    const step *self = shared;
    hbk_grown_node *node = &self->tree->nodes[index];
    if (node->left)
        return HBK_OK;
    const hbk_sample *sample = hbk_grower_sample(self->grower);
    const size_t shards = sample->shard_count;
    hbk_arena arena = {0};
    uint32_t *numbers;
    size_t count = 0;
    for (size_t shard = 0; shard < shards; shard++)
        count += hbk_grower_rows(self->grower, index, shard).count;
    HBK_TRY(HBK_NEW_UNSET(&arena, numbers, count, error));
    for (size_t shard = 0, copied = 0; shard < shards; shard++) {
        const hbk_rows rows = hbk_grower_rows(self->grower, index, shard);
        memcpy(numbers + copied, rows.numbers, rows.count * sizeof *numbers);
        copied += rows.count;
    }
    const hbk_status status =
        hbk_residual_quantile(&self->boosting->standing, &self->boosting->bins, numbers, count,
                              &arena, &node->value, error);
    const double rows = hbk_hessian(node->sum) / (double)sample->scale.hessian;
    const double damped = node->value * rows / (rows + self->boosting->options->shrinkage);
    node->value = HBK_MIN(HBK_MAX(damped, node->low), node->high);
    hbk_arena_free(&arena);
    return status;
}

static hbk_status take_step(step *self, hbk_error *error) {
    const boosting *all = self->boosting;
    if (all->loss.kind == HBK_PINBALL)
        HBK_TRY(hbk_parallel(all->job.context, NULL, self->tree->count, refit_leaf, self, error));
    for (size_t node = 0; node < self->tree->count; node++)
        self->tree->nodes[node].value *= all->options->learning_rate * all->standing.margin_unit;
    return hbk_sample_share(hbk_grower_sample(self->grower), all->bins.rows, add_to_shard, self,
                            error);
}

static hbk_status boost_output(void *shared, size_t output, size_t worker, hbk_error *error) {
    const boosting *self = shared;
    hbk_context *context = self->job.context;
    bench *own = &self->benches[worker];
    if (!own->grower) {
        const hbk_job job = {context, &own->arena, NULL, self->job.seed};
        HBK_TRY(hbk_grower_open(&job, &self->bins, &self->growth,
                                self->classes_side_by_side ? 1 : hbk_threads(context), &own->grower,
                                error));
    }
    const size_t index = self->round * self->loss.outputs + output;
    const hbk_sampling sampling = {.derive = HBK_CHOOSE(hbk_context_isa(context), hbk_derive_loss),
                                   .source = &(hbk_output_standing){&self->standing, output},
                                   .share = self->options->row_share,
                                   .random = hbk_random_stream(self->job.seed, "boosting", index)};
    hbk_grown_tree *tree = &self->trees[output];
    hbk_arena *arena = &self->tree_arenas[output];
    HBK_TRY(hbk_grow_tree(own->grower, &sampling, arena, tree, error));
    step taken = {self, own->grower, tree, self->standing.margins + output * self->standing.stride};
    HBK_TRY(take_step(&taken, error));
    HBK_TRY(hbk_save_tree(tree, &self->bins, arena, &self->saved[index], error));
    self->saved[index].tree.output = (uint32_t)output;
    return HBK_OK;
}

static hbk_status normalise_block(void *shared, size_t block, size_t worker, hbk_error *error) {
    (void)worker, (void)error;
    const boosting *self = shared;
    const size_t start = block * NORMALISED_TOGETHER;
    HBK_CHOOSE(hbk_context_isa(self->job.context), hbk_normalise_margins)
    (&self->standing, start, HBK_MIN(NORMALISED_TOGETHER, self->bins.rows - start));
    return HBK_OK;
}

static hbk_status boost_round(boosting *self, hbk_error *error) {
    hbk_context *context = self->job.context;
    const size_t outputs = self->loss.outputs;
    HBK_TRY(hbk_progress(context, "boosting", (double)self->round / (double)self->options->trees,
                         error));
    HBK_TRY(HBK_RESERVE(self->job.arena, self->saved, self->saved_capacity,
                        (self->round + 1) * outputs, error));
    if (self->loss.kind == HBK_SOFTMAX_LOSS)
        HBK_TRY(hbk_parallel(context, NULL, (self->bins.rows - 1) / NORMALISED_TOGETHER + 1,
                             normalise_block, self, error));
    if (self->classes_side_by_side)
        return hbk_parallel(context, NULL, outputs, boost_output, self, error);
    for (size_t output = 0; output < outputs; output++)
        HBK_TRY(boost_output(self, output, 0, error));
    return HBK_OK;
}

/* Keeps the round just grown if it is the best so far, or if all are kept. */
static hbk_status validate_round(const boosting *self, hbk_boosted *boosted, hbk_error *error) {
    double *losses = boosted->validation_losses;
    HBK_TRY(hbk_validation_add(&self->validation, self->trees, &losses[self->round], error));
    boosted->rounds_tried = self->round + 1;
    if (self->round == 0 || self->options->patience == 0 ||
        losses[self->round] < losses[boosted->rounds - 1]) {
        boosted->rounds = self->round + 1;
        memcpy(boosted->validation_margins, self->validation.margins,
               self->validation.bins.rows * self->loss.outputs * sizeof *self->validation.margins);
    }
    return HBK_OK;
}

static hbk_status run_rounds(boosting *self, hbk_boosted *boosted, hbk_error *error) {
    const size_t patience = (size_t)self->options->patience;
    for (; self->round < (size_t)self->options->trees; self->round++) {
        HBK_TRY(boost_round(self, error));
        if (self->validation.data)
            HBK_TRY(validate_round(self, boosted, error));
        else
            boosted->rounds = self->round + 1;
        if (patience > 0 && self->round + 1 - boosted->rounds >= patience)
            break;
    }
    return HBK_OK;
}

static hbk_status prepare(boosting *self, const hbk_dataset *data, const hbk_boost_extras *extras,
                          hbk_arena *arena, hbk_boosted *boosted, hbk_error *error) {
    hbk_arena *scratch = self->job.arena;
    HBK_TRY(hbk_loss_for(data, self->options, &self->loss, error));
    const size_t outputs = self->loss.outputs, threads = hbk_threads(self->job.context);
    *boosted = (hbk_boosted){.link = self->loss.link};
    HBK_TRY(HBK_NEW(arena, boosted->base, outputs, error));
    HBK_TRY(hbk_bin(&self->job, data, (size_t)self->options->bins, &self->bins, error));
    HBK_TRY(hbk_standing_start(data, &self->bins, &self->loss, extras->initial_margins, scratch,
                               &self->standing, boosted->base, error));
    HBK_TRY(hbk_boost_growth(self->options, data->features, self->bins.weighting.total,
                             &self->standing, scratch, &self->growth, error));
    self->classes_side_by_side =
        outputs > 1 && (self->bins.rows < MANY_ROWS || outputs >= 4 * threads);
    HBK_TRY(HBK_NEW(scratch, self->benches, threads, error));
    HBK_TRY(HBK_NEW(scratch, self->tree_arenas, outputs, error));
    HBK_TRY(HBK_NEW(scratch, self->trees, outputs, error));
    if (!extras->validation)
        return HBK_OK;
    HBK_TRY(HBK_NEW(arena, boosted->validation_losses, (size_t)self->options->trees, error));
    HBK_TRY(HBK_NEW(arena, boosted->validation_margins,
                    extras->validation->features->rows * outputs, error));
    return hbk_validation_open(&self->job, extras->validation, &self->bins, &self->loss,
                               extras->initial_validation_margins, boosted->base, &self->validation,
                               error);
}

hbk_status hbk_boost(const hbk_job *job, const hbk_dataset *data, const hbk_boost_options *options,
                     const hbk_boost_extras *extras, hbk_boosted *boosted, hbk_error *error) {
    hbk_arena scratch = {0};
    hbk_status status;
    boosting self = {.job = {job->context, &scratch, NULL, job->seed}, .options = options};
    HBK_TRY_OR_CLEANUP(
        prepare(&self, data, extras ? extras : &(hbk_boost_extras){0}, job->arena, boosted, error));
    HBK_TRY_OR_CLEANUP(run_rounds(&self, boosted, error));
    status = hbk_join_trees(self.saved, boosted->rounds * self.loss.outputs, 1, self.bins.features,
                            job->arena, &boosted->trees, &boosted->importance, error);
cleanup:
    for (size_t i = 0; self.benches && i < hbk_threads(job->context); i++)
        hbk_arena_free(&self.benches[i].arena);
    for (size_t i = 0; self.tree_arenas && i < self.loss.outputs; i++)
        hbk_arena_free(&self.tree_arenas[i]);
    hbk_arena_free(&scratch);
    return status;
}
