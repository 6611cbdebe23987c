/* The rows that one tree is grown on, each with its pair. They are held in shards, stretches of the
 * table that threads work on side by side. No result depends on how many shards there are. */
#ifndef HBK_LEARN_TREE_SAMPLE_H
#define HBK_LEARN_TREE_SAMPLE_H

#include "base/random.h"
#include "learn/tree/rows.h"

enum {
    HBK_SAMPLE_BLOCK = 1024
};

/* Gives the gradient and hessian of `count` rows of weight 1. It may fill up to the next multiple
 * of 16, with finite values. */
typedef void hbk_derive(const void *source, size_t start, size_t count, float *gradients,
                        float *hessians);

typedef struct hbk_sampling {
    hbk_derive *derive;
    const void *source;
    bool classes;   /* the gradients are classes, and are not scaled */
    bool bootstrap; /* each row is drawn a Poisson(1) number of times */
    double share;   /* or else once, with this probability */
    hbk_random random;
} hbk_sampling;

typedef struct hbk_shard {
    size_t start, end; /* in the table */
    hbk_rows drawn, left_out, spare;
    hbk_pair total;
} hbk_shard;

/* Weighted sums over the rows drawn. */
typedef struct hbk_moments {
    double weight, hessian, magnitude, square; /* the last two of the gradient */
} hbk_moments;

typedef struct hbk_sample {
    hbk_context *context;
    const hbk_bins *bins;
    size_t shard_count;
    hbk_shard *shards;
    hbk_moments *block_moments;
    hbk_pair *pairs_by_row; /* NULL where rows carry their pairs */

    hbk_moments moments;
    hbk_pair_scale scale;
    hbk_pair total;
} hbk_sample;

/* Makes at most `threads` shards. Rows that `carry` their pairs are slower to partition and quicker
 * to sum, which suits trees that sum every node. */
HBK_MUST_USE hbk_status hbk_sample_open(const hbk_job *job, const hbk_bins *bins, size_t threads,
                                        bool carry, hbk_sample *sample, hbk_error *error);

/* Draws every row if chance would leave none. */
HBK_MUST_USE hbk_status hbk_sample_draw(hbk_sample *sample, const hbk_sampling *sampling,
                                        hbk_error *error);

/* Runs `task` for each shard: on threads, if `rows` rows of work repay waking them. */
HBK_MUST_USE hbk_status hbk_sample_share(const hbk_sample *sample, size_t rows, hbk_task *task,
                                         void *shared, hbk_error *error);

/* One block of rows, padded with weight 0 to a multiple of 16. */
typedef struct hbk_derived {
    float gradients[HBK_SAMPLE_BLOCK], hessians[HBK_SAMPLE_BLOCK], weights[HBK_SAMPLE_BLOCK];
    size_t count;
    bool copies, classes;
} hbk_derived;

/* Rounds a block to pairs, adds them to `total` and sums its moments. Copies of a row are rounded
 * as the row is. */
HBK_DECLARE_KERNEL(hbk_moments, hbk_round_pairs,
                   (const hbk_derived *block, hbk_pair_scale scale, hbk_pair *pairs,
                    hbk_pair *total));

#endif
