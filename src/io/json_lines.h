/* JSON Lines as a table: a row for each object, and a column for each key that any of them has. */
#ifndef HBK_IO_JSON_LINES_H
#define HBK_IO_JSON_LINES_H

#include "io/chunks.h"
#include "table/dictionary.h"

typedef struct hbk_json_lines {
    hbk_dictionary keys;
} hbk_json_lines;

/* Gathers the keys of a whole file, or of a pipe's first 32 MB, and rewinds. */
HBK_MUST_USE hbk_status hbk_json_lines_find_keys(hbk_json_lines *json, hbk_chunker *chunker,
                                                 size_t most, hbk_arena *arena, hbk_error *error);

/* An `hbk_splitter` for an `hbk_json_lines`. It finds only the rows. */
HBK_MUST_USE hbk_status hbk_json_lines_split(void *json, hbk_chunk *chunk, hbk_error *error);

/* Finds the rows' cells. */
HBK_MUST_USE hbk_status hbk_json_lines_decode(const hbk_json_lines *json, hbk_chunk *chunk,
                                              hbk_error *error);

#endif
