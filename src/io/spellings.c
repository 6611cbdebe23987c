#include "io/spellings.h"

#include "table/canonical.h"

#include <math.h>
#include <stdbool.h>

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
    LEAST_ENTRIES = 1024,
    ENTRIES_IN_CORE = 1024,
    MOST_RECENT = 1 << 14
};

static inline uint64_t load(const char *bytes, size_t size) {
    uint64_t word = 0;
    memcpy(&word, bytes, size);
    return word;
}

/* With the length, the words determine the cell. Only a span may be read past its end. */
static inline recent pack(hbk_text cell, bool is_span) {
    static const char ones_then_zeros[2 * LONGEST_RECENT] = {[0 ... LONGEST_RECENT - 1] = -1};
    const char *first = cell.bytes, *end = first + cell.length;
    recent packed = {.length_plus_one = (uint32_t)cell.length + 1};
    if (is_span) {
        const char *mask = ones_then_zeros + LONGEST_RECENT - cell.length;
        packed.words[0] = load(first, 8) & load(mask, 8);
        packed.words[1] = load(first + 8, 8) & load(mask + 8, 8);
    } else if (cell.length >= 8) {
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

static inline size_t home_of(const recent *packed, size_t size) {
    const uint64_t mixed =
        (packed->words[0] ^ packed->words[0] >> 29 ^ packed->words[1] * 0xC2B2AE3D27D4EB4FU) *
        0x9E3779B97F4A7C15U;
    return (mixed >> 32) * size >> 32;
}

/* The spelling's entry, or the free one where it would go. */
static inline recent *probe(recent *entries, size_t size, const recent *packed) {
    for (size_t at = home_of(packed, size);; at = (at + 1) & (size - 1)) {
        recent *entry = &entries[at];
        if (!((entry->words[0] ^ packed->words[0]) | (entry->words[1] ^ packed->words[1]) |
              (entry->length_plus_one ^ packed->length_plus_one)) ||
            !entry->length_plus_one)
            return entry;
    }
}

static hbk_status grow_cache(hbk_spellings *spellings, hbk_arena *arena, hbk_error *error) {
    const size_t size = spellings->recent_size ? spellings->recent_size * 4 : LEAST_ENTRIES;
    recent *entries;
    HBK_TRY(HBK_NEW(arena, entries, size, error));
    for (size_t i = 0; spellings->recent && i < spellings->recent_size; i++)
        if (spellings->recent[i].length_plus_one)
            *probe(entries, size, &spellings->recent[i]) = spellings->recent[i];
    hbk_arena_release(arena, spellings->recent);
    spellings->recent = entries;
    spellings->recent_size = size;
    return HBK_OK;
}

static hbk_status number_uncached(hbk_spellings *spellings, hbk_arena *arena, hbk_text cell,
                                  bool is_span, int32_t *number, hbk_error *error) {
    HBK_TRY(hbk_dictionary_add(&spellings->all, arena, cell, number, error));
    if (cell.length > LONGEST_RECENT || spellings->all.count > MOST_RECENT)
        return HBK_OK;
    if (spellings->all.count * ENTRIES_EACH > spellings->recent_size)
        HBK_TRY(grow_cache(spellings, arena, error));
    recent packed = pack(cell, is_span);
    packed.number = *number;
    *probe(spellings->recent, spellings->recent_size, &packed) = packed;
    return HBK_OK;
}

/* Numbers cells from `row` on, up to the first that is not cached, and returns its row. */
static inline size_t number_cached(recent *entries, size_t size, hbk_cells cells, size_t row,
                                   int32_t *numbers) {
    for (; row < cells.count; row++) {
        const hbk_text cell = hbk_cells_at(&cells, row);
        if (cell.length > LONGEST_RECENT)
            break;
        const recent packed = pack(cell, !cells.texts);
        const recent *entry = probe(entries, size, &packed);
        if (!entry->length_plus_one)
            break;
        numbers[row] = entry->number;
    }
    return row;
}

/* Between two chunks a large cache leaves the core's, and each miss would stall the loop above. */
__attribute__((always_inline)) static inline void prefetch(const recent *entries, size_t size,
                                                           hbk_cells cells) {
    for (size_t row = 0; row < cells.count; row++) {
        const hbk_text cell = hbk_cells_at(&cells, row);
        if (cell.length <= LONGEST_RECENT) {
            const recent packed = pack(cell, !cells.texts);
            __builtin_prefetch(&entries[home_of(&packed, size)], 0, 2);
        }
    }
}

hbk_status hbk_spellings_number(hbk_spellings *spellings, hbk_arena *arena, const hbk_cells *cells,
                                int32_t *numbers, hbk_error *error) {
    if (!spellings->recent)
        HBK_TRY(grow_cache(spellings, arena, error));
    if (spellings->recent_size > ENTRIES_IN_CORE)
        prefetch(spellings->recent, spellings->recent_size, *cells);
    for (size_t row = 0;; row++) {
        row = number_cached(spellings->recent, spellings->recent_size, *cells, row, numbers);
        if (row == cells->count)
            return HBK_OK;
        HBK_TRY(number_uncached(spellings, arena, hbk_cells_at(cells, row), !cells->texts,
                                &numbers[row], error));
    }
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
            const hbk_text cell = isnan(values[row]) ? hbk_text_of(HBK_NULL_LEVEL)
                                                     : hbk_canonical_number(values[row], &buffer);
            HBK_TRY(hbk_dictionary_add(&spellings->all, arena, cell, &numbers[row], error));
            *entry = (recent_value){bits, numbers[row] + 1};
        }
        numbers[row] = entry->number_plus_one - 1;
    }
    return HBK_OK;
}
