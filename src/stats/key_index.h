/* Numbers distinct 64-bit keys from 0, in the order in which they come. */
#ifndef HBK_STATS_KEY_INDEX_H
#define HBK_STATS_KEY_INDEX_H

#include "base/arena.h"

#include <stdint.h>

/* Zeroed, it is empty. */
typedef struct hbk_key_index {
    size_t count, mask;
    struct hbk_key_slot {
        uint64_t key;
        size_t number; /* from 1; 0 in an empty slot */
    } * slots;
} hbk_key_index;

/* Spreads any keys, even consecutive ones, over all 64 bits: the finaliser of SplitMix64. */
static inline uint64_t hbk_scramble(uint64_t bits) {
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
}

static inline struct hbk_key_slot *hbk_key_slot_of(const hbk_key_index *index, uint64_t key) {
    size_t at = hbk_scramble(key) & index->mask;
    while (index->slots[at].number && index->slots[at].key != key)
        at = (at + 1) & index->mask;
    return &index->slots[at];
}

/* SIZE_MAX if the key was never added. */
static inline size_t hbk_key_find(const hbk_key_index *index, uint64_t key) {
    return index->slots ? hbk_key_slot_of(index, key)->number - 1 : SIZE_MAX;
}

/* Does nothing if the key is there. */
HBK_MUST_USE hbk_status hbk_key_add(hbk_key_index *index, hbk_arena *arena, uint64_t key,
                                    hbk_error *error);

#endif
