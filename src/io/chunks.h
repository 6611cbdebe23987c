/* A file's text in chunks. A chunk is loaded, as much of it as makes whole rows is used, and the
 * rest is handed back to start the next. */
#ifndef HBK_IO_CHUNKS_H
#define HBK_IO_CHUNKS_H

#include "base/arena.h"
#include "io/bytes.h"
#include "io/cells.h"

enum {
    HBK_CHUNK_SIZE = 128 << 10,
    HBK_LONGEST_ROW = 32 << 20
};

/* Zeroed, it is empty. */
typedef struct hbk_chunk {
    const char *origin;
    char *text;            /* with a margin on both sides */
    size_t length;         /* of the text to be split; some more follows, unless it is the last */
    size_t loaded;         /* of all that came from the file */
    bool is_last;          /* if so it ends with a line feed, */
    bool lacked_line_feed; /* which may have been added */
    int64_t first_line;

    /* Set when it is split. Row r has its cells from `r * stride` on in `starts` and `ends`. */
    size_t used, rows, stride;
    int64_t next_line;
    int64_t *lines;
    uint32_t *starts, *ends;
    bool has_escapes;

    char *buffer;
    uint32_t *line_ends;
    size_t buffer_capacity, lines_capacity, starts_capacity, ends_capacity, line_ends_capacity;
    hbk_arena arena;
} hbk_chunk;

/* Where in the text a chunk starts. */
typedef struct hbk_chunker_place {
    size_t offset;
    int64_t line;
} hbk_chunker_place;

typedef struct hbk_chunker {
    hbk_context *context;
    hbk_bytes *bytes;
    const char *origin;
    hbk_chunker_place place;
    bool drained; /* `bytes` has no more */
    char *held;
    size_t held_count, held_capacity;
    hbk_arena arena;
} hbk_chunker;

static inline bool hbk_chunker_ended(const hbk_chunker *chunker) {
    return chunker->drained && !chunker->held_count;
}

/* Sets a loaded chunk's `used` and `next_line`, or leaves `used` 0 to ask for more text. */
typedef hbk_status hbk_splitter(void *user, hbk_chunk *chunk, hbk_error *error);

/* Loads at least `size` bytes, or what is left, and has them split; with more each time, until
 * something is used or the text ends. `hbk_chunker_advance` must follow. */
HBK_MUST_USE hbk_status hbk_chunker_load(hbk_chunker *chunker, hbk_chunk *chunk, size_t size,
                                         hbk_splitter *split, void *user, hbk_error *error);

/* Moves past what was used of the chunk, if `past`; or else stays, so that it comes again. */
HBK_MUST_USE hbk_status hbk_chunker_advance(hbk_chunker *chunker, const hbk_chunk *chunk, bool past,
                                            hbk_error *error);

/* Goes back to a place. */
HBK_MUST_USE hbk_status hbk_chunker_rewind(hbk_chunker *chunker, hbk_chunker_place place,
                                           hbk_error *error);

void hbk_chunker_close(hbk_chunker *chunker);

/* Room for so many cells and rows, keeping those that are there. */
HBK_MUST_USE hbk_status hbk_chunk_reserve(hbk_chunk *chunk, size_t cells, size_t rows,
                                          hbk_error *error);

/* Fails unless what was used is UTF-8 without a zero byte. */
HBK_MUST_USE hbk_status hbk_chunk_check_encoding(const hbk_chunk *chunk, hbk_error *error);

static inline hbk_text hbk_chunk_cell(const hbk_chunk *chunk, size_t index) {
    return (hbk_text){chunk->text + chunk->starts[index],
                      chunk->ends[index] - chunk->starts[index]};
}

static inline hbk_cells hbk_chunk_column(const hbk_chunk *chunk, size_t column) {
    return (hbk_cells){.count = chunk->rows,
                       .bytes = chunk->text,
                       .starts = chunk->starts + column,
                       .ends = chunk->ends + column,
                       .stride = chunk->stride};
}

/* Fails with "FILE, line 12: ...". */
#define HBK_FAIL_ON_LINE(error, chunk, line, format, ...)                                          \
    HBK_FAIL(error, HBK_BAD_DATA, "%s, line %lld: " format, (chunk)->origin, (long long)(line),    \
             ##__VA_ARGS__)

#endif
