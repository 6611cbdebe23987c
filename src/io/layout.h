/* What a text file's first lines say about it: its format, its columns, and where its rows start.
 */
#ifndef HBK_IO_LAYOUT_H
#define HBK_IO_LAYOUT_H

#include "base/job.h"
#include "io/csv.h"
#include "io/json_lines.h"
#include "io/options.h"

enum {
    HBK_MOST_COLUMNS = 1000000
};

typedef struct hbk_layout {
    bool is_json;
    hbk_csv csv;
    hbk_json_lines json;
    size_t hidden; /* cells before the first column: 1 for unnamed row numbers */
    size_t column_count;
    const char **names;
    hbk_chunker_place first_row;
    hbk_chunk sample; /* the first rows, in cells */
    hbk_arena arena;
} hbk_layout;

/* Leaves `chunker` at the first row. Free the zeroed `layout` even if this fails. */
HBK_MUST_USE hbk_status hbk_layout_read(const hbk_job *job, hbk_chunker *chunker,
                                        const hbk_read_options *options,
                                        const hbk_spelling *spelling, hbk_layout *layout,
                                        hbk_error *error);
void hbk_layout_free(hbk_layout *layout);

/* Loads the next rows; `hbk_chunker_advance` must follow. */
HBK_MUST_USE hbk_status hbk_layout_load(hbk_layout *layout, hbk_chunker *chunker, hbk_chunk *chunk,
                                        hbk_error *error);

/* Makes a loaded chunk's cells ready, which changes its text. Threads may do so at once. */
HBK_MUST_USE hbk_status hbk_layout_decode(const hbk_layout *layout, hbk_chunk *chunk,
                                          hbk_error *error);

#endif
