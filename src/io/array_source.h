/* What every source over typed values shares: a producer yields slabs of rows as it stores them,
 * and this converts their columns to the types that are wanted, or lends them as they are. Text
 * means what it would in a CSV file. */
#ifndef HBK_IO_ARRAY_SOURCE_H
#define HBK_IO_ARRAY_SOURCE_H

#include "base/job.h"
#include "io/array.h"
#include "io/options.h"

/* Some rows, which stay as they are until `release(held)` is called, if that is set. */
typedef struct hbk_slab {
    size_t rows;
    hbk_array *arrays; /* one for each column; NULL after the last slab */
    void (*release)(void *held);
    void *held;
    hbk_arena arena; /* for the producer; freed after the release */
} hbk_slab;

typedef struct hbk_producer {
    const char *origin;
    size_t column_count;
    const char *const *names;
    const hbk_array *columns; /* how each is stored, without values */

    /* Fills a zeroed slab, which is disposed of even if this fails. */
    hbk_status (*fetch)(void *state, hbk_slab *slab, hbk_error *error);
    void (*close)(void *state); /* may be NULL */
    void *state;

    /* For messages about a producer with one slab, as in `hbk_table`. */
    size_t first_row;
    const int64_t *lines;
} hbk_producer;

/* Takes over `arena` and closes the producer, even if it fails. */
HBK_MUST_USE hbk_status hbk_array_source_open(const hbk_job *job, const hbk_producer *producer,
                                              hbk_arena *arena, hbk_source **source,
                                              hbk_error *error);

/* Applies the options that say how values are spelled, and `--type`. */
HBK_MUST_USE hbk_status hbk_array_source_configure(hbk_source *source,
                                                   const hbk_read_options *options,
                                                   hbk_error *error);

#endif
