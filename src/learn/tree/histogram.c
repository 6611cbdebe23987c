#include "learn/tree/histogram.h"

#include <string.h>

/* Below this many rows a shard, merging their histograms costs more than threads save. */
enum {
    LEAST_ROWS_A_SHARD = 1024
};

typedef struct merging {
    const hbk_summing *summing;
    size_t partials, tasks;
} merging;

static size_t width_of(const hbk_summing *self, size_t slot) {
    return hbk_whole_vectors(self->sample->bins->binnings[self->features[slot]].count);
}

static hbk_pair *histogram_of(const hbk_summing *self, size_t shard) {
    return shard ? self->partials + (shard - 1) * self->count * HBK_SLOT_PAIRS : self->histogram;
}

static void sum_shards(const hbk_summing *self, size_t first, size_t end) {
    hbk_pair *histogram = histogram_of(self, first);
    for (size_t slot = 0; slot < self->count; slot++)
        memset(histogram + slot * HBK_SLOT_PAIRS, 0, width_of(self, slot) * sizeof *histogram);
    for (size_t shard = first; shard < end; shard++)
        HBK_CHOOSE(hbk_context_isa(self->sample->context), hbk_add_rows)
    (self->sample->bins, self->rows[shard], self->features, self->count, histogram);
}

static hbk_status sum_shard(void *shared, size_t shard, size_t worker, hbk_error *error) {
    (void)worker, (void)error;
    sum_shards(((const merging *)shared)->summing, shard, shard + 1);
    return HBK_OK;
}

static hbk_status merge_slots(void *shared, size_t task, size_t worker, hbk_error *error) {
    (void)worker, (void)error;
    const merging *self = shared;
    const hbk_summing *summing = self->summing;
    const hbk_isa isa = hbk_context_isa(summing->sample->context);
    const size_t end = (task + 1) * summing->count / self->tasks;
    for (size_t slot = task * summing->count / self->tasks; slot < end; slot++) {
        const size_t at = slot * HBK_SLOT_PAIRS, width = width_of(summing, slot);
        for (size_t shard = 1; shard <= self->partials; shard++)
            HBK_CHOOSE(isa, hbk_add_pairs)
        (summing->histogram + at, histogram_of(summing, shard) + at, width, false);
        if (summing->parent)
            HBK_CHOOSE(isa, hbk_add_pairs)
        (summing->parent + at, summing->histogram + at, width, true);
    }
    return HBK_OK;
}

hbk_status hbk_sum_histogram(const hbk_summing *summing, hbk_error *error) {
    const size_t shards = summing->sample->shard_count;
    size_t rows = 0;
    for (size_t shard = 0; shard < shards; shard++)
        rows += summing->rows[shard].count;
    merging self = {.summing = summing, .tasks = 1};
    if (shards == 1 || rows < LEAST_ROWS_A_SHARD * shards) {
        sum_shards(summing, 0, shards);
        return summing->parent ? merge_slots(&self, 0, 0, error) : HBK_OK;
    }
    self.partials = shards - 1;
    self.tasks = shards / 2;
    HBK_TRY(hbk_parallel(summing->sample->context, NULL, shards, sum_shard, &self, error));
    return hbk_parallel(summing->sample->context, NULL, self.tasks, merge_slots, &self, error);
}
