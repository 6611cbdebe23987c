/* Counter-based random streams (Philox; Salmon et al. 2011). A stream is a pure function of its
 * key, so results do not depend on which thread draws from it, or when. */
#ifndef HBK_BASE_RANDOM_H
#define HBK_BASE_RANDOM_H

#include <stddef.h>
#include <stdint.h>

typedef struct hbk_random {
    uint64_t key[2], index, counter;
    uint64_t buffer[4];
    unsigned left;
} hbk_random;

/* `purpose`, such as "bootstrap", keeps apart the uses of one seed; `index` is the tree, the
 * replicate or the like. */
hbk_random hbk_random_stream(uint64_t seed, const char *purpose, uint64_t index);

/* The stream of the same seed and purpose at another index. */
static inline hbk_random hbk_random_at(const hbk_random *stream, uint64_t index) {
    return (hbk_random){.key = {stream->key[0], stream->key[1]}, .index = index};
}

void hbk_random_refill(hbk_random *random);

static inline uint64_t hbk_random_bits(hbk_random *random) {
    if (random->left == 0)
        hbk_random_refill(random);
    return random->buffer[--random->left];
}

/* In (0, 1), ends excluded. */
static inline double hbk_random_uniform(hbk_random *random) {
    return ((double)(hbk_random_bits(random) >> 12) + 0.5) * 0x1p-52;
}

/* From 0 to `bound` - 1. */
static inline uint64_t hbk_random_below(hbk_random *random, uint64_t bound) {
    return (uint64_t)(((__uint128_t)hbk_random_bits(random) * bound) >> 64);
}

double hbk_random_normal(hbk_random *random);
double hbk_random_exponential(hbk_random *random);
void hbk_random_shuffle(hbk_random *random, uint32_t *items, size_t count);

#endif
