#include "base/buffer.h"

#include "base/number.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <utf8proc.h>

void hbk_buffer_add(hbk_buffer *buffer, hbk_text text) {
    if (buffer->length + text.length >= buffer->capacity) {
        const size_t capacity = 2 * (buffer->length + text.length) + 256;
        char *grown = buffer->failed ? NULL : realloc(buffer->bytes, capacity);
        buffer->failed = !grown;
        if (!grown)
            return;
        buffer->bytes = grown;
        buffer->capacity = capacity;
    }
    memcpy(buffer->bytes + buffer->length, text.bytes, text.length);
    buffer->length += text.length;
    buffer->bytes[buffer->length] = '\0';
}

/* Adds the character at the start of `text`, and returns its length. */
static size_t add_escaped(hbk_buffer *buffer, hbk_text text) {
    utf8proc_int32_t code;
    const utf8proc_ssize_t length = utf8proc_iterate((const utf8proc_uint8_t *)text.bytes,
                                                     (utf8proc_ssize_t)text.length, &code);
    char escape[16];
    if (code == '"' || code == '\\')
        snprintf(escape, sizeof escape, "\\%c", code);
    else if (code < 0xa0)
        snprintf(escape, sizeof escape, "\\u%04x", code < 0 ? 0xfffdU : (unsigned)code);
    else
        snprintf(escape, sizeof escape, "%.*s", (int)length, text.bytes);
    hbk_buffer_put(buffer, escape);
    return length > 0 ? (size_t)length : 1;
}

static bool is_plain(unsigned char byte) {
    return byte >= ' ' && byte < 0x7f && byte != '"' && byte != '\\';
}

void hbk_buffer_json_text(hbk_buffer *buffer, hbk_text text) {
    hbk_buffer_put(buffer, "\"");
    for (size_t at = 0; at < text.length;) {
        const size_t start = at;
        while (at < text.length && is_plain((unsigned char)text.bytes[at]))
            at++;
        hbk_buffer_add(buffer, (hbk_text){text.bytes + start, at - start});
        if (at < text.length)
            at += add_escaped(buffer, (hbk_text){text.bytes + at, text.length - at});
    }
    hbk_buffer_put(buffer, "\"");
}

void hbk_buffer_json_number(hbk_buffer *buffer, double number) {
    char digits[HBK_NUMBER_SIZE];
    hbk_buffer_add(buffer, isfinite(number) ? (hbk_text){digits, hbk_print_number(number, digits)}
                                            : hbk_text_of("null"));
}

void hbk_buffer_json_key(hbk_buffer *buffer, hbk_text key) {
    if (buffer->length && buffer->bytes[buffer->length - 1] != '{')
        hbk_buffer_put(buffer, ",");
    hbk_buffer_json_text(buffer, key);
    hbk_buffer_put(buffer, ":");
}

hbk_status hbk_buffer_check(const hbk_buffer *buffer, hbk_error *error) {
    return buffer->failed ? HBK_OUT_OF_MEMORY(error) : HBK_OK;
}

hbk_status hbk_buffer_take(hbk_buffer *buffer, hbk_arena *arena, hbk_text *text, hbk_error *error) {
    *text = (hbk_text){buffer->failed ? NULL : hbk_arena_text(arena, buffer->bytes, buffer->length),
                       buffer->length};
    buffer->length = 0;
    buffer->failed = false;
    return text->bytes ? HBK_OK : HBK_OUT_OF_MEMORY(error);
}

void hbk_buffer_free(hbk_buffer *buffer) {
    free(buffer->bytes);
    *buffer = (hbk_buffer){0};
}
