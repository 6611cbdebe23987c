#include "base/random.h"

#include <Random123/philox.h>
#include <math.h>
#include <string.h>
#include <xxhash.h>

hbk_random hbk_random_stream(uint64_t seed, const char *purpose, uint64_t index) {
    return (hbk_random){.key = {seed, XXH3_64bits(purpose, strlen(purpose))}, .index = index};
}

void hbk_random_refill(hbk_random *random) {
    const philox4x64_ctr_t counter = {{random->counter++, random->index, 0, 0}};
    const philox4x64_key_t key = {{random->key[0], random->key[1]}};
    const philox4x64_ctr_t bits = philox4x64(counter, key);
    memcpy(random->buffer, bits.v, sizeof random->buffer);
    random->left = 4;
}

double hbk_random_normal(hbk_random *random) {
    const double radius = sqrt(2 * hbk_random_exponential(random));
    return radius * cos(2 * M_PI * hbk_random_uniform(random));
}

double hbk_random_exponential(hbk_random *random) {
    return -log(hbk_random_uniform(random));
}

void hbk_random_shuffle(hbk_random *random, uint32_t *items, size_t count) {
    for (; count > 1; count--) {
        const uint64_t chosen = hbk_random_below(random, count);
        const uint32_t last = items[count - 1];
        items[count - 1] = items[chosen];
        items[chosen] = last;
    }
}
