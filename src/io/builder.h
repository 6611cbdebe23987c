/* Turning cells into a column of the wanted type. Any thread may fill any piece of the rows, and
 * the result, a category's codes included, is as if one thread had gone through them in order. */
#ifndef HBK_IO_BUILDER_H
#define HBK_IO_BUILDER_H

#include "base/job.h"
#include "io/infer.h"
#include "table/source.h"

#include <stdatomic.h>

#define HBK_FAIL_TOO_MANY_ROWS(error, source)                                                      \
    HBK_FAIL(error, HBK_BAD_DATA,                                                                  \
             "%s has more than %zu rows, the most that are held in memory at once",                \
             (source)->origin, HBK_MOST_ROWS)

/* Rows that one worker filled. A worker fills its pieces in rising order. */
typedef struct hbk_piece {
    size_t worker, first_row, rows;
} hbk_piece;

typedef struct hbk_builder {
    hbk_want want;
    const hbk_spelling *spelling;
    hbk_isa isa;
    hbk_column column;

    /* If the type is only a guess, a cell that does not suit it is no error, but refutes it. */
    bool guessed;
    atomic_bool refuted;
    atomic_size_t infinite; /* cells that were read as missing for it */

    bool unit_checked; /* on the first rows, as later ones may pass through any range */
    hbk_dictionary *levels;
    hbk_na_meaning na;
    size_t bytes_capacity, worker_count;
    struct hbk_builder_share *shares; /* one for each worker */
    hbk_arena arena;
} hbk_builder;

/* The builders of a table's columns. Zeroed, it is empty. */
typedef struct hbk_builders {
    hbk_builder *each;
    size_t count, capacity; /* of rows */
    size_t size;
    char *values; /* one block for all, so that it can lie in huge pages */
    hbk_arena arena;
} hbk_builders;

/* A want of HBK_ANY starts as a category; until rows are reserved, its type may be changed.
 * If the builders were in use, a category that is wanted again keeps its codes. */
HBK_MUST_USE hbk_status hbk_builders_start(hbk_builders *builders, const hbk_job *job,
                                           const hbk_spelling *spelling, const hbk_want *wants,
                                           size_t count, hbk_error *error);

/* Settles, before rows are reserved, what the first cells settle: the guess at a type that is left
 * open, and what NA means in a key. */
void hbk_builder_preview(hbk_builder *builder, const hbk_cells *first_cells);

/* Makes room for `capacity` rows, and keeps the first `kept`. */
HBK_MUST_USE hbk_status hbk_builders_reserve(hbk_builders *builders, size_t capacity, size_t kept,
                                             hbk_error *error);

/* Has the threads share the work of mapping the room, for rows that will surely come. Otherwise
 * those that fill neighbouring pieces all clear the same huge page. */
HBK_MUST_USE hbk_status hbk_builders_touch(hbk_builders *builders, hbk_context *context,
                                           hbk_error *error);

/* Fills the piece's rows. `place` says where they came from, for messages. */
HBK_MUST_USE hbk_status hbk_builder_fill(hbk_builder *builder, hbk_piece piece,
                                         const hbk_cells *cells, const hbk_table *place,
                                         hbk_error *error);

/* The same for a category or a key, from numbers that are finite or NaN. */
HBK_MUST_USE hbk_status hbk_builder_fill_from_numbers(hbk_builder *builder, hbk_piece piece,
                                                      const double *numbers, hbk_error *error);

/* Replaces infinite numbers, and those that `--missing` names. */
void hbk_builder_screen(hbk_builder *builder, double *numbers, size_t count);

/* Completes the column from pieces that cover its rows in order. It can then be filled anew. */
HBK_MUST_USE hbk_status hbk_builder_finish(hbk_builder *builder, const hbk_piece *pieces,
                                           size_t count, const char *origin, hbk_error *error);

/* Adds findings on what was met, if there is a result. Call it once, after the last row. */
void hbk_builders_report(const hbk_builders *builders, hbk_result *result);

void hbk_builders_free(hbk_builders *builders);

#endif
