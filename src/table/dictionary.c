#include "table/dictionary.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

/* Open addressing, at most half full. */
typedef struct hbk_dictionary_slot {
    uint32_t hash;
    int32_t code_plus_one; /* 0 where the slot is free */
} slot;

static uint32_t hash_of(hbk_text level) {
    return (uint32_t)XXH3_64bits(level.bytes, level.length);
}

static slot *probe(const hbk_dictionary *dictionary, hbk_text level, uint32_t hash) {
    for (size_t at = hash;; at++) {
        slot *candidate = &dictionary->slots[at & (dictionary->slot_count - 1)];
        if (!candidate->code_plus_one)
            return candidate;
        if (candidate->hash != hash)
            continue;
        const hbk_text held = hbk_dictionary_level(dictionary, candidate->code_plus_one - 1);
        if (held.length == level.length && memcmp(held.bytes, level.bytes, level.length) == 0)
            return candidate;
    }
}

int32_t hbk_dictionary_find(const hbk_dictionary *dictionary, hbk_text level) {
    return dictionary->count ? probe(dictionary, level, hash_of(level))->code_plus_one - 1
                             : HBK_MISSING_CODE;
}

static hbk_status double_slots(hbk_dictionary *dictionary, hbk_arena *arena, hbk_error *error) {
    const size_t count = dictionary->slot_count ? dictionary->slot_count * 2 : 32;
    if (count > (size_t)1 << 31)
        return HBK_FAIL(error, HBK_BAD_DATA, "a column has more than a billion distinct values");
    slot *slots;
    HBK_TRY(HBK_NEW(arena, slots, count, error));
    for (size_t i = 0; i < dictionary->slot_count; i++) {
        if (!dictionary->slots[i].code_plus_one)
            continue;
        size_t at = dictionary->slots[i].hash & (count - 1);
        while (slots[at].code_plus_one)
            at = (at + 1) & (count - 1);
        slots[at] = dictionary->slots[i];
    }
    hbk_arena_release(arena, dictionary->slots);
    dictionary->slots = slots;
    dictionary->slot_count = count;
    return HBK_OK;
}

static hbk_status append(hbk_dictionary *dictionary, hbk_arena *arena, hbk_text level,
                         hbk_error *error) {
    const size_t start = dictionary->count ? dictionary->offsets[dictionary->count] : 0;
    const size_t end = start + level.length + 1;
    HBK_TRY(HBK_RESERVE(arena, dictionary->bytes, dictionary->bytes_capacity, end, error));
    HBK_TRY(HBK_RESERVE(arena, dictionary->offsets, dictionary->offsets_capacity,
                        dictionary->count + 2, error));
    memcpy(dictionary->bytes + start, level.bytes, level.length);
    dictionary->bytes[end - 1] = '\0';
    dictionary->offsets[dictionary->count] = start;
    dictionary->offsets[++dictionary->count] = end;
    return HBK_OK;
}

hbk_status hbk_dictionary_add(hbk_dictionary *dictionary, hbk_arena *arena, hbk_text level,
                              int32_t *code, hbk_error *error) {
    if (dictionary->count * 2 >= dictionary->slot_count)
        HBK_TRY(double_slots(dictionary, arena, error));
    const uint32_t hash = hash_of(level);
    slot *found = probe(dictionary, level, hash);
    if (!found->code_plus_one) {
        HBK_TRY(append(dictionary, arena, level, error));
        *found = (slot){hash, (int32_t)dictionary->count};
    }
    *code = found->code_plus_one - 1;
    return HBK_OK;
}
