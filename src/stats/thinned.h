/* An evenly spaced sample of a stream of any length, for choosing where to cut it. */
#ifndef HBK_STATS_THINNED_H
#define HBK_STATS_THINNED_H

#include "base/arena.h"

#include <stdbool.h>

/* Holds the whole stream until it is full, and from then on at least half as much as it can. */
typedef struct hbk_thinned {
    double *values, *weights;
    size_t count, capacity; /* an even number */
    size_t stride, offered;
} hbk_thinned;

HBK_MUST_USE static inline hbk_status hbk_thinned_start(hbk_thinned *sample, size_t capacity,
                                                        hbk_arena *arena, hbk_error *error) {
    *sample = (hbk_thinned){.capacity = capacity, .stride = 1};
    HBK_TRY(HBK_NEW_UNSET(arena, sample->values, capacity, error));
    return HBK_NEW_UNSET(arena, sample->weights, capacity, error);
}

/* Call it for each item of the stream, and add those that it wants. */
static inline bool hbk_thinned_wants(hbk_thinned *sample) {
    return !(sample->offered++ & (sample->stride - 1));
}

static inline void hbk_thinned_add(hbk_thinned *sample, double value, double weight) {
    if (sample->count == sample->capacity) {
        sample->count /= 2;
        sample->stride *= 2;
        for (size_t i = 0; i < sample->count; i++) {
            sample->values[i] = sample->values[2 * i];
            sample->weights[i] = sample->weights[2 * i];
        }
    }
    sample->values[sample->count] = value;
    sample->weights[sample->count++] = weight;
}

#endif
