#include "io/json_lines.h"

#include "io/json_row.h"
#include "io/turns.h"
#include "table/canonical.h"

enum {
    ROUND_CHUNKS = 64,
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

/* The keys of one chunk, in the order in which they came. */
typedef struct chunk_keys {
    hbk_dictionary keys;
    hbk_arena arena;
} chunk_keys;

typedef struct key_search {
    hbk_chunker *chunker;
    hbk_chunk *chunks; /* one for each worker */
    hbk_turns turns;
    bool failed;
    chunk_keys found[ROUND_CHUNKS];
} key_search;

static hbk_status take_chunk(key_search *search, hbk_chunk *chunk, hbk_error *error) {
    chunk->rows = 0;
    if (search->failed || hbk_chunker_ended(search->chunker))
        return HBK_OK;
    HBK_TRY(hbk_chunker_load(search->chunker, chunk, HBK_CHUNK_SIZE, hbk_json_lines_split,
                             &(hbk_json_lines){0}, error));
    return hbk_chunker_advance(search->chunker, chunk, true, error);
}

static hbk_status search_chunk(void *shared, size_t index, size_t worker, hbk_error *error) {
    key_search *search = shared;
    hbk_chunk *chunk = &search->chunks[worker];
    HBK_TRY(hbk_await_turn(&search->turns, index, search->chunker->context, error));
    const hbk_status status = take_chunk(search, chunk, error);
    search->failed |= status != HBK_OK;
    hbk_pass_turn(&search->turns);
    HBK_TRY(status);
    chunk_keys *found = &search->found[index];
    for (size_t row = 0; row < chunk->rows; row++)
        HBK_TRY(add_keys(&found->keys, chunk, row, &found->arena, error));
    return HBK_OK;
}

static hbk_status search_round(hbk_json_lines *json, hbk_chunker *chunker, hbk_chunk *chunks,
                               hbk_arena *arena, hbk_error *error) {
    HBK_TRY(hbk_progress(chunker->context, "reading", hbk_bytes_fraction(chunker->bytes), error));
    key_search search = {chunker, chunks, HBK_TURNS_START};
    hbk_status status = hbk_parallel(chunker->context, NULL, chunker->drained ? 1 : ROUND_CHUNKS,
                                     search_chunk, &search, error);
    for (chunk_keys *found = search.found; found < search.found + ROUND_CHUNKS; found++) {
        for (int32_t i = 0, column; status == HBK_OK && (size_t)i < found->keys.count; i++)
            status = hbk_dictionary_add(&json->keys, arena, hbk_dictionary_level(&found->keys, i),
                                        &column, error);
        hbk_arena_free(&found->arena);
    }
    return status;
}

hbk_status hbk_json_lines_find_keys(hbk_json_lines *json, hbk_chunker *chunker, size_t most,
                                    hbk_arena *arena, hbk_error *error) {
    const hbk_chunker_place start = chunker->place;
    const size_t enough = hbk_bytes_fraction(chunker->bytes) < 0 ? PIPE_SAMPLE : SIZE_MAX;
    const size_t workers = hbk_threads(chunker->context);
    hbk_chunk *chunks;
    HBK_TRY(HBK_NEW(arena, chunks, workers, error));
    hbk_status status = HBK_OK;
    while (status == HBK_OK && !hbk_chunker_ended(chunker) && chunker->place.offset < enough &&
           json->keys.count <= most)
        status = search_round(json, chunker, chunks, arena, error);
    for (size_t i = 0; i < workers; i++)
        hbk_arena_free(&chunks[i].arena);
    HBK_TRY(status);
    if (json->keys.count > most)
        return HBK_FAIL(error, HBK_BAD_DATA, "%s has more than %zu keys, the limit",
                        chunker->origin, most);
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
