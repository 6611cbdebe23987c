#include "learn/tree/sample.h"

#include <string.h>

enum {
    LEAST_SHARD_ROWS = 8192,
    LEAST_SHARED_ROWS = 4096,
    PADDING = 32
};

typedef struct drawing {
    hbk_sample *sample;
    const hbk_sampling *sampling;
} drawing;

static size_t blocks_for(size_t rows) {
    return (rows + HBK_SAMPLE_BLOCK - 1) / HBK_SAMPLE_BLOCK;
}

hbk_status hbk_sample_open(const hbk_job *job, const hbk_bins *bins, size_t threads, bool carry,
                           hbk_sample *sample, hbk_error *error) {
    const size_t blocks = blocks_for(bins->rows);
    const size_t count = HBK_MAX(1, HBK_MIN(threads, bins->rows / LEAST_SHARD_ROWS));
    *sample = (hbk_sample){.context = job->context, .bins = bins, .shard_count = count};
    HBK_TRY(HBK_NEW(job->arena, sample->shards, count, error));
    HBK_TRY(HBK_NEW(job->arena, sample->block_moments, blocks, error));
    for (size_t i = 0; i < count; i++) {
        hbk_shard *shard = &sample->shards[i];
        shard->start = i * blocks / count * HBK_SAMPLE_BLOCK;
        shard->end = HBK_MIN((i + 1) * blocks / count * HBK_SAMPLE_BLOCK, bins->rows);
        const size_t room = shard->end - shard->start + PADDING;
        HBK_TRY(HBK_NEW(job->arena, shard->drawn.numbers, room + HBK_ROWS_AHEAD, error));

        HBK_TRY(HBK_NEW_UNSET(job->arena, shard->left_out.numbers, room, error));
        HBK_TRY(HBK_NEW_UNSET(job->arena, shard->spare.numbers, room, error));
        if (carry) {
            HBK_TRY(HBK_NEW_UNSET(job->arena, shard->drawn.pairs, room, error));
            HBK_TRY(HBK_NEW_UNSET(job->arena, shard->spare.pairs, room, error));
        }
    }
    if (!carry)
        HBK_TRY(HBK_NEW_UNSET(job->arena, sample->pairs_by_row, bins->rows + PADDING, error));
    return HBK_OK;
}

hbk_status hbk_sample_share(const hbk_sample *sample, size_t rows, hbk_task *task, void *shared,
                            hbk_error *error) {
    if (sample->shard_count > 1 && rows >= LEAST_SHARED_ROWS)
        return hbk_parallel(sample->context, NULL, sample->shard_count, task, shared, error);
    for (size_t shard = 0; shard < sample->shard_count; shard++)
        HBK_TRY(task(shared, shard, 0, error));
    return HBK_OK;
}

/* How often each row of a block is drawn. */
static void draw_times(const hbk_sampling *sampling, size_t block, uint8_t *restrict times) {
    hbk_random random = sampling->random;
    random.counter += (uint64_t)(block + 1) << 32;
    random.left = 0;
    union {
        uint64_t words[HBK_SAMPLE_BLOCK / 4];
        uint16_t shorts[HBK_SAMPLE_BLOCK];
        uint8_t bytes[HBK_SAMPLE_BLOCK];
    } bits;
    for (size_t i = 0; i < HBK_SAMPLE_BLOCK / (sampling->bootstrap ? 8 : 4); i++)
        bits.words[i] = hbk_random_bits(&random);
    if (sampling->bootstrap) {
        /* The Poisson(1) distribution function, in 256ths. */
        for (size_t i = 0; i < HBK_SAMPLE_BLOCK; i++) {
            const uint8_t draw = bits.bytes[i];
            times[i] = (draw >= 94) + (draw >= 188) + (draw >= 235) + (draw >= 251) + (draw >= 255);
        }
        return;
    }
    const uint16_t most = (uint16_t)(sampling->share * UINT16_MAX);
    for (size_t i = 0; i < HBK_SAMPLE_BLOCK; i++)
        times[i] = bits.shorts[i] <= most;
}

static void weigh_block(const hbk_bins *bins, size_t start, const uint8_t *restrict times,
                        hbk_derived *restrict block) {
    const size_t count = block->count;
    const float *weights = bins->weights;
    for (size_t i = 0; i < count; i++)
        block->weights[i] = (weights ? weights[start + i] : 1) * (times ? (float)times[i] : 1);
    for (size_t i = count; i % 16; i++)
        block->weights[i] = block->gradients[i] = block->hessians[i] = 0;
}

static void number_rows(uint32_t *numbers, size_t count, uint32_t first) {
    for (size_t i = 0; i < count; i++)
        numbers[i] = first + (uint32_t)i;
}

static void offset_rows(uint32_t *numbers, size_t count, uint32_t offset) {
    for (size_t i = 0; i < count; i++)
        numbers[i] += offset;
}

/* Moves a block's rows that were never drawn to the shard's list of those; returns how many stay.
 */
static size_t set_aside(hbk_isa isa, hbk_shard *shard, hbk_rows rows, size_t start,
                        const uint8_t *times) {
    static const hbk_bin_set drawn = {{~1U}};
    const hbk_rows aside = {shard->left_out.numbers + shard->left_out.count, shard->spare.pairs};
    number_rows(rows.numbers, rows.count, 0);
    const size_t kept =
        HBK_CHOOSE(isa, hbk_partition_rows)(rows, (hbk_cells){times, 1}, &drawn, aside);
    offset_rows(rows.numbers, kept, (uint32_t)start);
    offset_rows(aside.numbers, rows.count - kept, (uint32_t)start);
    shard->left_out.count += rows.count - kept;
    return kept;
}

static hbk_status draw_shard(void *shared, size_t index, size_t worker, hbk_error *error) {
    (void)worker, (void)error;
    hbk_sample *sample = ((drawing *)shared)->sample;
    const hbk_sampling *sampling = ((drawing *)shared)->sampling;
    const hbk_isa isa = hbk_context_isa(sample->context);
    const bool by_chance = sampling->bootstrap || sampling->share < 1;
    hbk_shard shard = sample->shards[index];
    shard.drawn.count = shard.left_out.count = shard.total = 0;
    hbk_derived block;
    block.copies = sample->bins->weighting.copies;
    block.classes = sampling->classes;
    uint8_t times[HBK_SAMPLE_BLOCK + HBK_ALIGNMENT] = {0};
    for (size_t start = shard.start; start < shard.end; start += HBK_SAMPLE_BLOCK) {
        block.count = HBK_MIN(HBK_SAMPLE_BLOCK, shard.end - start);
        hbk_rows rows = hbk_rows_part(shard.drawn, shard.drawn.count, block.count);
        sampling->derive(sampling->source, start, block.count, block.gradients, block.hessians);
        if (by_chance)
            draw_times(sampling, start / HBK_SAMPLE_BLOCK, times);
        weigh_block(sample->bins, start, by_chance ? times : NULL, &block);
        hbk_pair *pairs = rows.pairs ? rows.pairs : sample->pairs_by_row + start;
        sample->block_moments[start / HBK_SAMPLE_BLOCK] =
            HBK_CHOOSE(isa, hbk_round_pairs)(&block, sample->scale, pairs, &shard.total);
        if (by_chance)
            rows.count = set_aside(isa, &shard, rows, start, times);
        else
            number_rows(rows.numbers, rows.count, (uint32_t)start);
        shard.drawn.count += rows.count;
    }
    sample->shards[index] = shard;
    return HBK_OK;
}

static void add_up(hbk_sample *sample) {
    hbk_moments sums = {0};
    for (size_t block = 0; block < blocks_for(sample->bins->rows); block++) {
        sums.weight += sample->block_moments[block].weight;
        sums.hessian += sample->block_moments[block].hessian;
        sums.magnitude += sample->block_moments[block].magnitude;
        sums.square += sample->block_moments[block].square;
    }
    sample->moments = sums;
    sample->total = 0;
    for (size_t shard = 0; shard < sample->shard_count; shard++)
        sample->total += sample->shards[shard].total;
}

/* Takes a sum of magnitudes to about 2^30, which leaves room for rounding. */
static float scale_for(double total) {
    return (float)HBK_MIN(0x1p29 / hbk_power_of_two_near(total), 0x1p90);
}

/* The scale is known only once the rows are summed, but it is nearly always the last tree's. */
hbk_status hbk_sample_draw(hbk_sample *sample, const hbk_sampling *sampling, hbk_error *error) {
    drawing self = {sample, sampling};
    HBK_TRY(hbk_sample_share(sample, sample->bins->rows, draw_shard, &self, error));
    add_up(sample);
    if (sample->moments.weight == 0) {
        hbk_sampling whole = *sampling;
        whole.bootstrap = false;
        whole.share = 1;
        return hbk_sample_draw(sample, &whole, error);
    }
    const float hessian = scale_for(sample->moments.hessian);
    const float gradient = sampling->classes ? hessian : scale_for(sample->moments.magnitude);
    if (gradient == sample->scale.gradient && hessian == sample->scale.hessian)
        return HBK_OK;
    sample->scale = (hbk_pair_scale){gradient, hessian};
    return hbk_sample_draw(sample, sampling, error);
}
