/* The one table: columns whose value buffers are laid out as Arrow's are. A missing value is marked
 * in the value itself, not in a bitmap, so that no loop can forget to look. A table is a view: its
 * memory belongs to an arena, a source or the caller. */
#ifndef HBK_TABLE_TABLE_H
#define HBK_TABLE_TABLE_H

#include "table/dictionary.h"

#include <stdbool.h>

/* Rows held in memory at once are indexed by uint32_t. Streams have no limit. */
#define HBK_MOST_ROWS ((size_t)INT32_MAX)

typedef enum hbk_type {
    HBK_NUMBER,   /* `numbers`: finite, or NaN for missing */
    HBK_CATEGORY, /* `codes` into `levels`; HBK_MISSING_CODE for missing */
    HBK_TEXT,     /* `offsets` into `bytes`; empty for missing */
    HBK_TIME,     /* `numbers`: seconds since 1970 in UTC */
    HBK_KEY,      /* `keys`: a hash of what the level would be; 0 for missing */
    HBK_ANY,      /* only in a request: whichever of the first four suits the whole column */
} hbk_type;

typedef struct hbk_column {
    const char *name;
    hbk_type type;
    double *numbers;
    int32_t *codes;
    const hbk_dictionary *levels;
    int64_t *offsets; /* one more than there are rows */
    char *bytes;
    uint64_t *keys;

    /* In place of `numbers`, only for a reader that asked with `floats_allowed`, or a sink: row i
     * is `floats[i * stride]`. This is how float32 data avoid a copy. */
    const float *floats;
    size_t stride;
} hbk_column;

typedef struct hbk_table {
    size_t rows, column_count;
    hbk_column *columns;

    /* For messages. */
    const char *origin;
    size_t first_row;     /* how many rows of the origin came before these */
    const int64_t *lines; /* each row's line in a file, or NULL */
} hbk_table;

static inline double hbk_number_at(const hbk_column *column, size_t row) {
    return column->floats ? column->floats[row * column->stride] : column->numbers[row];
}

/* A cell of a text or category column. */
static inline hbk_text hbk_text_at(const hbk_column *column, size_t row) {
    if (column->type == HBK_CATEGORY)
        return column->codes[row] < 0 ? (hbk_text){"", 0}
                                      : hbk_dictionary_level(column->levels, column->codes[row]);
    return (hbk_text){column->bytes + column->offsets[row],
                      (size_t)(column->offsets[row + 1] - column->offsets[row])};
}

const char *hbk_type_name(hbk_type type);

/* Fails with "FILE, line 12, column 'p': ..."; `column` may be NULL. */
#define HBK_FAIL_AT(error, table, row, column, ...)                                                \
    (hbk_error_set((error), __VA_ARGS__), hbk_error_place(error, table, row, column), HBK_BAD_DATA)

void hbk_error_place(hbk_error *error, const hbk_table *table, size_t row, const char *column);

/* A view of a column from `start` on. */
hbk_column hbk_column_from(const hbk_column *column, size_t start);

/* Copies cells into a text column in `arena`. */
HBK_MUST_USE hbk_status hbk_column_of_texts(const char *name, const hbk_text *cells, size_t count,
                                            hbk_arena *arena, hbk_column *column, hbk_error *error);

/* Copy the given rows, in the given order, into `arena`. Names and levels are shared. */
HBK_MUST_USE hbk_status hbk_column_take(const hbk_column *column, const uint32_t *rows,
                                        size_t count, hbk_arena *arena, hbk_column *taken,
                                        hbk_error *error);
HBK_MUST_USE hbk_status hbk_table_take(const hbk_table *table, const uint32_t *rows, size_t count,
                                       hbk_arena *arena, hbk_table *taken, hbk_error *error);

#endif
