#include "io/chunks.h"

#include <utf8proc.h>

/* Held back from every chunk but the last, so that the last row is known as such. */
enum {
    LOOKAHEAD = 256
};

static hbk_status fill(hbk_chunker *chunker, hbk_chunk *chunk, size_t size, hbk_error *error) {
    size = HBK_MAX(size, chunker->held_count + LOOKAHEAD);
    HBK_TRY(HBK_RESERVE(&chunk->arena, chunk->buffer, chunk->buffer_capacity,
                        size + 3 * (size_t)HBK_SPAN_MARGIN, error));
    chunk->text = chunk->buffer + HBK_SPAN_MARGIN;
    memset(chunk->buffer, '\n', HBK_SPAN_MARGIN);
    if (chunker->held_count)
        memcpy(chunk->text, chunker->held, chunker->held_count);
    size_t added = 0;
    if (!chunker->drained)
        HBK_TRY(hbk_bytes_read(chunker->bytes, chunk->text + chunker->held_count,
                               size - chunker->held_count, &added, error));
    chunk->loaded = chunker->held_count + added;
    memset(chunk->text + chunk->loaded, '\n', 2 * (size_t)HBK_SPAN_MARGIN);
    chunk->is_last = chunker->drained = chunk->loaded < size;
    chunk->lacked_line_feed = chunk->is_last && (chunk->text + chunk->loaded)[-1] != '\n';
    chunk->length = chunk->is_last ? chunk->loaded + chunk->lacked_line_feed : size - LOOKAHEAD;
    chunk->origin = chunker->origin;
    chunk->first_line = chunk->next_line = chunker->place.line;
    chunk->used = chunk->rows = 0;
    chunk->has_escapes = false;
    return HBK_OK;
}

hbk_status hbk_chunker_load(hbk_chunker *chunker, hbk_chunk *chunk, size_t size,
                            hbk_splitter *split, void *user, hbk_error *error) {
    for (;; size = HBK_MIN(chunk->loaded * 4, HBK_LONGEST_ROW + HBK_CHUNK_SIZE)) {
        HBK_TRY(fill(chunker, chunk, size, error));
        HBK_TRY(split(user, chunk, error));
        if (chunk->used || chunk->is_last)
            return HBK_OK;
        if (chunk->length > HBK_LONGEST_ROW)
            return HBK_FAIL_ON_LINE(error, chunk, chunk->first_line,
                                    "the row is longer than %d MB, the limit",
                                    HBK_LONGEST_ROW >> 20);
        HBK_TRY(hbk_chunker_advance(chunker, chunk, false, error));
    }
}

hbk_status hbk_chunker_advance(hbk_chunker *chunker, const hbk_chunk *chunk, bool past,
                               hbk_error *error) {
    const size_t used = past ? HBK_MIN(chunk->used, chunk->loaded) : 0;
    HBK_TRY(HBK_RESERVE(&chunker->arena, chunker->held, chunker->held_capacity,
                        chunk->loaded - used, error));
    chunker->held_count = chunk->loaded - used;
    memcpy(chunker->held, chunk->text + used, chunker->held_count);
    if (past)
        chunker->place = (hbk_chunker_place){chunker->place.offset + used, chunk->next_line};
    return HBK_OK;
}

hbk_status hbk_chunker_rewind(hbk_chunker *chunker, hbk_chunker_place place, hbk_error *error) {
    hbk_bytes_rewind(chunker->bytes);
    char passed[4096];
    for (size_t left = place.offset, count = 1; left && count; left -= count)
        HBK_TRY(
            hbk_bytes_read(chunker->bytes, passed, HBK_MIN(left, sizeof passed), &count, error));
    chunker->place = place;
    chunker->drained = false;
    chunker->held_count = 0;
    return HBK_OK;
}

void hbk_chunker_close(hbk_chunker *chunker) {
    hbk_bytes_close(chunker->bytes);
    hbk_arena_free(&chunker->arena);
}

hbk_status hbk_chunk_reserve(hbk_chunk *chunk, size_t cells, size_t rows, hbk_error *error) {
    HBK_TRY(HBK_RESERVE(&chunk->arena, chunk->starts, chunk->starts_capacity, cells, error));
    HBK_TRY(HBK_RESERVE(&chunk->arena, chunk->ends, chunk->ends_capacity, cells, error));
    return HBK_RESERVE(&chunk->arena, chunk->lines, chunk->lines_capacity, rows, error);
}

static bool is_ascii(const char *text, size_t length) {
    unsigned char seen = 0;
    for (size_t i = 0; i < length; i++)
        seen |= (unsigned char)(text[i] | (text[i] - 1));
    return seen < 0x80;
}

hbk_status hbk_chunk_check_encoding(const hbk_chunk *chunk, hbk_error *error) {
    enum {
        BLOCK = 256
    };
    const utf8proc_uint8_t *text = (const utf8proc_uint8_t *)chunk->text;
    utf8proc_int32_t code = 1;
    size_t at = 0;
    while (at < chunk->used && code > 0) {
        const size_t end = HBK_MIN(at + BLOCK, chunk->used);
        if (end - at == BLOCK && is_ascii(chunk->text + at, BLOCK))
            at = end;
        while (at < end && (code = text[at]) > 0) {
            const utf8proc_ssize_t length = code < 0x80 ? 1 : utf8proc_iterate(text + at, 4, &code);
            if (length < 0)
                break;
            at += (size_t)length;
        }
    }
    if (code > 0)
        return HBK_OK;
    int64_t line = chunk->first_line;
    for (size_t i = 0; i < at; i++)
        line += text[i] == '\n' || (text[i] == '\r' && text[i + 1] != '\n');
    return HBK_FAIL_ON_LINE(error, chunk, line,
                            "the byte 0x%02X is not UTF-8 text; if this is a table, name its "
                            "encoding, as in --encoding windows-1252 or --encoding utf-16",
                            text[at]);
}
