#include "table/table.h"

#include <stdio.h>

const char *hbk_type_name(hbk_type type) {
    static const char *const names[] = {"number", "category", "text", "time", "key", "any"};
    return names[type];
}

static int64_t line_of(const hbk_table *table, size_t row) {
    return table->lines ? table->lines[row] : -(int64_t)(table->first_row + row + 1);
}

void hbk_error_place(hbk_error *error, const hbk_table *table, size_t row, const char *column) {
    /* A negative line is the number of a row that did not come from a file. */
    const long long line = line_of(table, row);
    hbk_error_set(error, "%s, %s %lld%s%s%s: %s", table->origin ? table->origin : "data",
                  line < 0 ? "row" : "line", line < 0 ? -line : line, column ? ", column '" : "",
                  column ? column : "", column ? "'" : "", error->message);
}

hbk_column hbk_column_from(const hbk_column *column, size_t start) {
    hbk_column view = *column;
    view.numbers = view.numbers ? view.numbers + start : NULL;
    view.codes = view.codes ? view.codes + start : NULL;
    view.offsets = view.offsets ? view.offsets + start : NULL;
    view.keys = view.keys ? view.keys + start : NULL;
    view.floats = view.floats ? view.floats + start * view.stride : NULL;
    return view;
}

hbk_status hbk_column_of_texts(const char *name, const hbk_text *cells, size_t count,
                               hbk_arena *arena, hbk_column *column, hbk_error *error) {
    *column = (hbk_column){.name = name, .type = HBK_TEXT};
    HBK_TRY(HBK_NEW(arena, column->offsets, count + 1, error));
    for (size_t i = 0; i < count; i++)
        column->offsets[i + 1] = column->offsets[i] + (int64_t)cells[i].length;
    HBK_TRY(HBK_NEW_UNSET(arena, column->bytes, (size_t)column->offsets[count], error));
    for (size_t i = 0; i < count; i++)
        if (cells[i].length)
            memcpy(column->bytes + column->offsets[i], cells[i].bytes, cells[i].length);
    return HBK_OK;
}

#define GATHER(to, value)                                                                          \
    HBK_TRY(HBK_NEW_UNSET(arena, to, count, error));                                               \
    for (size_t i = 0; i < count; i++)                                                             \
    (to)[i] = (value)

hbk_status hbk_column_take(const hbk_column *column, const uint32_t *rows, size_t count,
                           hbk_arena *arena, hbk_column *taken, hbk_error *error) {
    *taken = (hbk_column){.name = column->name, .type = column->type, .levels = column->levels};
    if (column->type == HBK_TEXT) {
        hbk_text *cells;
        GATHER(cells, hbk_text_at(column, rows[i]));
        HBK_TRY(hbk_column_of_texts(column->name, cells, count, arena, taken, error));
        hbk_arena_release(arena, cells);
    } else if (column->type == HBK_CATEGORY) {
        GATHER(taken->codes, column->codes[rows[i]]);
    } else if (column->type == HBK_KEY) {
        GATHER(taken->keys, column->keys[rows[i]]);
    } else if (column->floats) {
        float *floats;
        GATHER(floats, column->floats[rows[i] * column->stride]);
        taken->floats = floats;
        taken->stride = 1;
    } else {
        GATHER(taken->numbers, column->numbers[rows[i]]);
    }
    return HBK_OK;
}

hbk_status hbk_table_take(const hbk_table *table, const uint32_t *rows, size_t count,
                          hbk_arena *arena, hbk_table *taken, hbk_error *error) {
    int64_t *lines;
    GATHER(lines, line_of(table, rows[i]));
    hbk_column *columns;
    HBK_TRY(HBK_NEW(arena, columns, table->column_count, error));
    for (size_t c = 0; c < table->column_count; c++)
        HBK_TRY(hbk_column_take(&table->columns[c], rows, count, arena, &columns[c], error));
    *taken = (hbk_table){.rows = count,
                         .column_count = table->column_count,
                         .columns = columns,
                         .origin = table->origin,
                         .lines = lines};
    return HBK_OK;
}
