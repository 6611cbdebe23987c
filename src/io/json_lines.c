#include "io/json_lines.h"

#include "io/json_row.h"
#include "table/canonical.h"

enum {
    PIPE_SAMPLE = 32 << 20,
    MOST_CHUNK_CELLS = 1 << 22 /* rows with few of many keys make more cells than bytes */
};

hbk_status hbk_json_lines_split(void *user, hbk_chunk *chunk, hbk_error *error) {
    const hbk_json_lines *json = user;
    chunk->stride = json->keys.count;
    const char *end;
    while (chunk->rows * chunk->stride < MOST_CHUNK_CELLS &&
           (end = memchr(chunk->text + chunk->used, '\n', chunk->length - chunk->used))) {
        const size_t next = (size_t)(end + 1 - chunk->text);
        if (hbk_trim((hbk_text){chunk->text + chunk->used, next - chunk->used}).length) {
            HBK_TRY(hbk_chunk_reserve(chunk, 0, chunk->rows + 1, error));
            HBK_TRY(HBK_RESERVE(&chunk->arena, chunk->line_ends, chunk->line_ends_capacity,
                                chunk->rows + 1, error));
            chunk->line_ends[chunk->rows] = (uint32_t)next - 1;
            chunk->lines[chunk->rows++] = chunk->next_line;
        }
        chunk->next_line++;
        chunk->used = next;
    }
    return HBK_OK;
}

static hbk_json_row row_at(const hbk_chunk *chunk, size_t row) {
    return (hbk_json_row){.at = chunk->text + (row ? chunk->line_ends[row - 1] : 0),
                          .end = chunk->text + chunk->line_ends[row]};
}

/* Most rows have their keys in one order, so the key after the last is tried first. */
static int32_t find_key(const hbk_dictionary *keys, hbk_text key, int32_t last) {
    if ((size_t)last + 1 < keys->count && hbk_same_text(hbk_dictionary_level(keys, last + 1), key))
        return last + 1;
    return hbk_dictionary_find(keys, key);
}

static hbk_status next_member(const hbk_chunk *chunk, size_t row, hbk_json_row *scanner,
                              hbk_text *key, hbk_text *value, hbk_error *error) {
    if (hbk_json_row_next(scanner, key, value, error) == HBK_OK)
        return HBK_OK;
    return HBK_FAIL_ON_LINE(error, chunk, chunk->lines[row], "%s", error->message);
}

static hbk_status add_keys(hbk_dictionary *keys, const hbk_chunk *chunk, size_t row,
                           hbk_arena *arena, hbk_error *error) {
    hbk_json_row scanner = row_at(chunk, row);
    for (int32_t column = -1;;) {
        hbk_text key, value;
        HBK_TRY(next_member(chunk, row, &scanner, &key, &value, error));
        if (!key.bytes)
            return HBK_OK;
        if ((column = find_key(keys, key, column)) < 0)
            HBK_TRY(hbk_dictionary_add(keys, arena, key, &column, error));
    }
}

hbk_status hbk_json_lines_find_keys(hbk_json_lines *json, hbk_chunker *chunker, hbk_chunk *chunk,
                                    size_t most, hbk_arena *arena, hbk_error *error) {
    const hbk_chunker_place start = chunker->place;
    const bool is_pipe = hbk_bytes_fraction(chunker->bytes) < 0;
    while (!hbk_chunker_ended(chunker) && !(is_pipe && chunker->place.offset > PIPE_SAMPLE)) {
        HBK_TRY(
            hbk_progress(chunker->context, "reading", hbk_bytes_fraction(chunker->bytes), error));
        HBK_TRY(
            hbk_chunker_load(chunker, chunk, HBK_CHUNK_SIZE, hbk_json_lines_split, json, error));
        HBK_TRY(hbk_chunker_advance(chunker, chunk, true, error));
        for (size_t row = 0; row < chunk->rows; row++) {
            HBK_TRY(add_keys(&json->keys, chunk, row, arena, error));
            if (json->keys.count > most)
                return HBK_FAIL_ON_LINE(error, chunk, chunk->lines[row],
                                        "there are more than %zu keys, the limit", most);
        }
    }
    return hbk_chunker_rewind(chunker, start, error);
}

static hbk_status decode_row(const hbk_dictionary *keys, hbk_chunk *chunk, size_t row,
                             hbk_error *error) {
    uint32_t *starts = chunk->starts + row * chunk->stride;
    uint32_t *ends = chunk->ends + row * chunk->stride;
    memset(starts, 0, chunk->stride * sizeof *starts);
    memset(ends, 0, chunk->stride * sizeof *ends);
    hbk_json_row scanner = row_at(chunk, row);
    for (int32_t column = -1;;) {
        hbk_text key, value;
        HBK_TRY(next_member(chunk, row, &scanner, &key, &value, error));
        if (!key.bytes)
            return HBK_OK;
        if ((column = find_key(keys, key, column)) < 0)
            return HBK_FAIL_ON_LINE(error, chunk, chunk->lines[row],
                                    "the key '%.*s' is not in the first %d MB, which give a pipe's "
                                    "columns; read from a file",
                                    HBK_QUOTE(key), PIPE_SAMPLE >> 20);
        if (starts[column])
            return HBK_FAIL_ON_LINE(error, chunk, chunk->lines[row], "the key '%.*s' comes twice",
                                    HBK_QUOTE(key));
        starts[column] = (uint32_t)(value.bytes - chunk->text);
        ends[column] = starts[column] + (uint32_t)value.length;
    }
}

hbk_status hbk_json_lines_decode(const hbk_json_lines *json, hbk_chunk *chunk, hbk_error *error) {
    HBK_TRY(hbk_chunk_reserve(chunk, chunk->rows * chunk->stride, 0, error));
    for (size_t row = 0; row < chunk->rows; row++)
        HBK_TRY(decode_row(&json->keys, chunk, row, error));
    return HBK_OK;
}
