/* The levels of a category: distinct texts, numbered from 0 in the order in which they came. */
#ifndef HBK_TABLE_DICTIONARY_H
#define HBK_TABLE_DICTIONARY_H

#include "base/arena.h"
#include "base/text.h"

#include <stdint.h>

enum {
    HBK_MISSING_CODE = -1
};

/* Zeroed, it is empty. Its memory is in the arena that `hbk_dictionary_add` is given. */
typedef struct hbk_dictionary {
    size_t count;
    char *bytes;     /* each level, then a terminator */
    size_t *offsets; /* count + 1 of them */
    size_t bytes_capacity, offsets_capacity;
    struct hbk_dictionary_slot *slots;
    size_t slot_count;
} hbk_dictionary;

/* The level's code, or HBK_MISSING_CODE. Allocates nothing. */
int32_t hbk_dictionary_find(const hbk_dictionary *dictionary, hbk_text level);

/* The level's code, a new one if need be. */
HBK_MUST_USE hbk_status hbk_dictionary_add(hbk_dictionary *dictionary, hbk_arena *arena,
                                           hbk_text level, int32_t *code, hbk_error *error);

/* Its bytes are followed by a terminator, and stay put until the next level is added. */
static inline hbk_text hbk_dictionary_level(const hbk_dictionary *dictionary, int32_t code) {
    const size_t start = dictionary->offsets[code];
    return (hbk_text){dictionary->bytes + start, dictionary->offsets[code + 1] - start - 1};
}

#endif
