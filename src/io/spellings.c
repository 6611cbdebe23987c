#include "io/spellings.h"

#include "table/canonical.h"

#include <math.h>

/* A cell of up to 16 bytes is two words, which are compared without following a pointer. */
typedef struct hbk_recent_spelling {
    uint64_t words[2];
    uint32_t length_plus_one; /* 0 where the entry is free */
    int32_t number;
} recent;

typedef struct hbk_recent_value {
    uint64_t bits;
    int32_t number_plus_one; /* 0 where the entry is free */
} recent_value;

enum {
    RECENT_VALUE_BITS = 10,
    LONGEST_RECENT = 16,
    ENTRIES_EACH = 4,
    MOST_RECENT = 1 << 14
};

static inline uint64_t load(const char *bytes, size_t size) {
    uint64_t word = 0;
    memcpy(&word, bytes, size);
    return word;
}

/* With the length, the words determine the cell. Nothing outside it is read. */
static inline recent pack(hbk_text cell) {
    const char *first = cell.bytes, *end = first + cell.length;
    recent packed = {.length_plus_one = (uint32_t)cell.length + 1};
    if (cell.length >= 8) {
        packed.words[0] = load(first, 8);
        packed.words[1] = load(end - 8, 8);
    } else if (cell.length >= 4) {
        packed.words[0] = load(first, 4) | load(end - 4, 4) << 32;
    } else if (cell.length) {
        packed.words[0] =
            load(first, 1) | load(first + cell.length / 2, 1) << 8 | load(end - 1, 1) << 16;
    }
    return packed;
}

static inline recent *entry_for(const hbk_spellings *spellings, const recent *packed) {
    const uint64_t mixed = (packed->words[0] ^ packed->words[0] >> 29) * 0x9E3779B97F4A7C15U +
                           packed->words[1] * 0xC2B2AE3D27D4EB4FU;
    return &spellings
                ->recent[(mixed >> 48 ^ packed->length_plus_one) & (spellings->recent_count - 1)];
}

static hbk_status size_cache(hbk_spellings *spellings, hbk_arena *arena, hbk_error *error) {
    size_t count = 64;
    while (count < MOST_RECENT && count < spellings->all.count * ENTRIES_EACH)
        count *= 4;
    if (count == spellings->recent_count)
        return HBK_OK;
    recent *entries;
    HBK_TRY(HBK_NEW(arena, entries, count, error));
    hbk_arena_release(arena, spellings->recent);
    spellings->recent = entries;
    spellings->recent_count = count;
    return HBK_OK;
}

hbk_status hbk_spellings_number(hbk_spellings *spellings, hbk_arena *arena, const hbk_cells *cells,
                                int32_t *numbers, hbk_error *error) {
    HBK_TRY(size_cache(spellings, arena, error));
    const hbk_cells local = *cells;
    for (size_t row = 0; row < local.count; row++) {
        const hbk_text cell = hbk_cells_at(&local, row);
        if (cell.length > LONGEST_RECENT) {
            HBK_TRY(hbk_dictionary_add(&spellings->all, arena, cell, &numbers[row], error));
            continue;
        }
        const recent packed = pack(cell);
        recent *entry = entry_for(spellings, &packed);
        if (entry->words[0] != packed.words[0] || entry->words[1] != packed.words[1] ||
            entry->length_plus_one != packed.length_plus_one) {
            *entry = packed;
            HBK_TRY(hbk_dictionary_add(&spellings->all, arena, cell, &entry->number, error));
        }
        numbers[row] = entry->number;
    }
    return HBK_OK;
}

hbk_status hbk_spellings_number_values(hbk_spellings *spellings, hbk_arena *arena,
                                       const double *values, size_t count, int32_t *numbers,
                                       hbk_error *error) {
    if (!spellings->values)
        HBK_TRY(HBK_NEW(arena, spellings->values, 1 << RECENT_VALUE_BITS, error));
    recent_value *entries = spellings->values;
    for (size_t row = 0; row < count; row++) {
        const uint64_t bits = load((const char *)&values[row], sizeof bits);
        recent_value *entry =
            &entries[(bits ^ bits >> 32) * 0x9E3779B97F4A7C15U >> (64 - RECENT_VALUE_BITS)];
        if (entry->bits != bits || !entry->number_plus_one) {
            hbk_level_buffer buffer;
            const hbk_text cell =
                isnan(values[row]) ? hbk_text_of("") : hbk_canonical_number(values[row], &buffer);
            HBK_TRY(hbk_dictionary_add(&spellings->all, arena, cell, &numbers[row], error));
            *entry = (recent_value){bits, numbers[row] + 1};
        }
        numbers[row] = entry->number_plus_one - 1;
    }
    return HBK_OK;
}
