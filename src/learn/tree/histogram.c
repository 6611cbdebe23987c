#include "learn/tree/histogram.h"

#include "base/context.h"

#include <string.h>

enum {
    LEAST_ROWS_A_SHARD = 1024, /* below this, merging histograms costs more than threads save */
    PIECE_ROWS = 8192          /* threads take pieces of shards, so that a slow one holds up none */
};

typedef struct sharing {
    const hbk_summing *summing;
    size_t pieces; /* of each shard */
    size_t workers, merge_tasks;
    bool *started; /* whether each worker has cleared its histogram */
} sharing;

static size_t width_of(const hbk_summing *self, size_t slot) {
    return hbk_whole_vectors(self->sample->bins->binnings[self->features[slot]].count);
}

static hbk_pair *histogram_of(const hbk_summing *self, size_t worker) {
    return worker ? self->partials + (worker - 1) * self->count * HBK_SLOT_PAIRS : self->histogram;
}

static void clear(const hbk_summing *self, hbk_pair *histogram) {
    for (size_t slot = 0; slot < self->count; slot++)
        memset(histogram + slot * HBK_SLOT_PAIRS, 0, width_of(self, slot) * sizeof *histogram);
}

static void add_rows(const hbk_summing *self, hbk_rows rows, hbk_pair *histogram) {
    const hbk_sample *sample = self->sample;
    HBK_CHOOSE(hbk_context_isa(sample->context), hbk_add_rows)
    (sample->bins, rows, sample->pairs_by_row, self->features, self->count, histogram);
}

static hbk_status sum_piece(void *shared, size_t task, size_t worker, hbk_error *error) {
    (void)error;
    const sharing *self = shared;
    const size_t shards = self->summing->sample->shard_count, piece = task / shards;
    const hbk_rows rows = self->summing->rows[task % shards];
    hbk_pair *histogram = histogram_of(self->summing, worker);
    if (!self->started[worker]) {
        clear(self->summing, histogram);
        self->started[worker] = true;
    }
    const size_t start = piece * rows.count / self->pieces;
    const size_t end = (piece + 1) * rows.count / self->pieces;
    add_rows(self->summing, hbk_rows_part(rows, start, end - start), histogram);
    return HBK_OK;
}

static hbk_status merge_slots(void *shared, size_t task, size_t worker, hbk_error *error) {
    (void)worker, (void)error;
    const sharing *self = shared;
    const hbk_summing *summing = self->summing;
    const hbk_isa isa = hbk_context_isa(summing->sample->context);
    const size_t end = (task + 1) * summing->count / self->merge_tasks;
    for (size_t slot = task * summing->count / self->merge_tasks; slot < end; slot++) {
        const size_t at = slot * HBK_SLOT_PAIRS, width = width_of(summing, slot);
        for (size_t other = 1; other < self->workers; other++)
            if (self->started[other])
                HBK_CHOOSE(isa, hbk_add_pairs)
        (summing->histogram + at, histogram_of(summing, other) + at, width, false);
        if (summing->parent)
            HBK_CHOOSE(isa, hbk_add_pairs)
        (summing->parent + at, summing->histogram + at, width, true);
    }
    return HBK_OK;
}

static hbk_status sum_on_threads(const hbk_summing *summing, size_t rows, hbk_error *error) {
    hbk_context *context = summing->sample->context;
    const size_t shards = summing->sample->shard_count;
    bool started[HBK_MOST_THREADS] = {false};
    sharing self = {.summing = summing,
                    .pieces = rows / shards / PIECE_ROWS + 1,
                    .workers = hbk_threads(context),
                    .merge_tasks = shards / 2,
                    .started = started};
    HBK_TRY(hbk_parallel(context, NULL, self.pieces * shards, sum_piece, &self, error));
    if (!started[0])
        clear(summing, summing->histogram);
    return hbk_parallel(context, NULL, self.merge_tasks, merge_slots, &self, error);
}

hbk_status hbk_sum_histogram(const hbk_summing *summing, hbk_error *error) {
    const size_t shards = summing->sample->shard_count;
    size_t rows = 0;
    for (size_t shard = 0; shard < shards; shard++)
        rows += summing->rows[shard].count;
    if (shards > 1 && rows >= LEAST_ROWS_A_SHARD * shards)
        return sum_on_threads(summing, rows, error);
    clear(summing, summing->histogram);
    for (size_t shard = 0; shard < shards; shard++)
        add_rows(summing, summing->rows[shard], summing->histogram);
    if (!summing->parent)
        return HBK_OK;
    return merge_slots(&(sharing){.summing = summing, .merge_tasks = 1}, 0, 0, error);
}
