#include "stats/key_index.h"

/* A table that is mostly empty seldom probes twice, and so seldom mispredicts a branch. */
enum {
    FIRST_SLOTS = 1024,
    SLOTS_FOR_A_KEY = 4
};

static hbk_status grow(hbk_key_index *index, hbk_arena *arena, hbk_error *error) {
    hbk_key_index larger = {.count = index->count,
                            .mask = index->slots ? 2 * index->mask + 1 : FIRST_SLOTS - 1};
    HBK_TRY(HBK_NEW(arena, larger.slots, larger.mask + 1, error));
    for (size_t at = 0; index->slots && at <= index->mask; at++)
        if (index->slots[at].number)
            *hbk_key_slot_of(&larger, index->slots[at].key) = index->slots[at];
    hbk_arena_release(arena, index->slots);
    *index = larger;
    return HBK_OK;
}

hbk_status hbk_key_add(hbk_key_index *index, hbk_arena *arena, uint64_t key, hbk_error *error) {
    if (!index->slots || index->count * SLOTS_FOR_A_KEY > index->mask)
        HBK_TRY(grow(index, arena, error));
    struct hbk_key_slot *slot = hbk_key_slot_of(index, key);
    if (!slot->number)
        *slot = (struct hbk_key_slot){key, ++index->count};
    return HBK_OK;
}
