#include "report/grid.h"

#include <string.h>

static void add_column(hbk_grid *grid, const hbk_value *example) {
    for (size_t c = 0; c < grid->count; c++)
        if (grid->examples[c] && strcmp(grid->examples[c]->key, example->key) == 0)
            return;
    if (grid->count < HBK_MOST_GRID_COLUMNS)
        grid->examples[grid->count++] = example;
}

bool hbk_grid_of(const hbk_value *parent, hbk_grid *grid) {
    *grid = (hbk_grid){.count = parent->type == HBK_VALUE_OBJECT};
    size_t rows = 0;
    FOR_EACH_SHOWN (row, parent) {
        if (row->type != HBK_VALUE_OBJECT || hbk_is_cell(row))
            return false;
        FOR_EACH_SHOWN (cell, row) {
            if (!hbk_is_cell(cell))
                return false;
            add_column(grid, cell);
        }
        rows++;
    }
    return parent->type == HBK_VALUE_ARRAY || rows > 1;
}

hbk_cell hbk_grid_cell(const hbk_grid *grid, const hbk_value *row, size_t column) {
    const hbk_value *example = grid->examples[column];
    if (!example)
        return row ? hbk_title_of(row) : hbk_cell_of(NULL);
    return row ? hbk_cell_of(hbk_member(row, example->key)) : hbk_title_of(example);
}
