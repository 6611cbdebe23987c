#include "table/store.h"

typedef struct hbk_store_room {
    size_t values, bytes;
    float *floats;
} hbk_store_room;

typedef struct addition {
    hbk_store *store;
    const uint32_t *rows;
    size_t count;
} addition;

static hbk_status add_text(addition added, const hbk_column *from, hbk_column *to,
                           hbk_store_room *room, hbk_error *error) {
    hbk_arena *arena = &added.store->arena;
    const size_t held = added.store->table.rows;
    HBK_TRY(HBK_RESERVE(arena, to->offsets, room->values, held + added.count + 1, error));
    to->offsets[0] = 0;
    for (size_t i = 0; i < added.count; i++) {
        const hbk_text cell = hbk_text_at(from, added.rows ? added.rows[i] : i);
        const size_t start = (size_t)to->offsets[held + i];
        HBK_TRY(HBK_RESERVE(arena, to->bytes, room->bytes, start + cell.length, error));
        memcpy(to->bytes + start, cell.bytes, cell.length);
        to->offsets[held + i + 1] = (int64_t)(start + cell.length);
    }
    return HBK_OK;
}

#define APPEND(array, value)                                                                       \
    HBK_TRY(HBK_RESERVE(&added.store->arena, array, room->values, held + added.count, error));     \
    for (size_t i = 0; i < added.count; i++) {                                                     \
        const size_t row = added.rows ? added.rows[i] : i;                                         \
        (array)[held + i] = (value);                                                               \
    }

static hbk_status add_column(addition added, const hbk_column *from, hbk_column *to,
                             hbk_store_room *room, hbk_error *error) {
    const size_t held = added.store->table.rows;
    if (from->type == HBK_TEXT)
        return add_text(added, from, to, room, error);
    if (from->type == HBK_CATEGORY) {
        APPEND(to->codes, from->codes[row])
    } else if (from->type == HBK_KEY) {
        APPEND(to->keys, from->keys[row])
    } else if (to->stride) {
        APPEND(room->floats, (float)hbk_number_at(from, row))
        to->floats = room->floats;
    } else {
        APPEND(to->numbers, hbk_number_at(from, row))
    }
    return HBK_OK;
}

static hbk_status take_columns(hbk_store *store, const hbk_table *batch, hbk_error *error) {
    store->table = (hbk_table){.column_count = batch->column_count, .origin = batch->origin};
    HBK_TRY(HBK_NEW(&store->arena, store->table.columns, batch->column_count, error));
    for (size_t c = 0; c < batch->column_count; c++) {
        const hbk_column *from = &batch->columns[c];
        store->table.columns[c] = (hbk_column){from->name, from->type, .levels = from->levels,
                                               .stride = from->floats != NULL};
    }
    return HBK_NEW(&store->arena, store->rooms, batch->column_count, error);
}

hbk_status hbk_store_add(hbk_store *store, const hbk_table *batch, const uint32_t *rows,
                         size_t count, hbk_error *error) {
    if (count > HBK_MOST_ROWS - store->table.rows)
        return HBK_FAIL(error, HBK_BAD_DATA, "%s: at most %zu rows can be held in memory",
                        batch->origin, HBK_MOST_ROWS);
    if (!store->rooms)
        HBK_TRY(take_columns(store, batch, error));
    for (size_t c = 0; c < batch->column_count; c++)
        HBK_TRY(add_column((addition){store, rows, count}, &batch->columns[c],
                           &store->table.columns[c], &store->rooms[c], error));
    store->table.rows += count;
    return HBK_OK;
}
