/* Objects side by side that hold only cells are a table, in the terminal and on the page. */
#ifndef HBK_REPORT_GRID_H
#define HBK_REPORT_GRID_H

#include "report/cell.h"

enum {
    HBK_MOST_GRID_COLUMNS = 32
};

typedef struct hbk_grid {
    const hbk_value
        *examples[HBK_MOST_GRID_COLUMNS]; /* of each column; NULL for the rows' titles */
    size_t count;
} hbk_grid;

/* False unless everything that `parent` shows is an object of cells. */
bool hbk_grid_of(const hbk_value *parent, hbk_grid *grid);

/* A NULL row is the heading. */
hbk_cell hbk_grid_cell(const hbk_grid *grid, const hbk_value *row, size_t column);

static inline bool hbk_grid_is_numeric(const hbk_grid *grid, size_t column) {
    return grid->examples[column] && grid->examples[column]->type <= HBK_VALUE_NUMBER;
}

#endif
