#include "model/archive.h"

enum {
    WORD = 8
};

static void *fail(hbk_archive *archive, hbk_status status) {
    if (archive->status == HBK_OK)
        archive->status = status;
    return NULL;
}

const void *hbk_pass_array(hbk_archive *archive, const void *items, size_t count, size_t size) {
    if (archive->status != HBK_OK)
        return NULL;
    if (archive->reading && count > (archive->end - archive->at) / size)
        return fail(archive, HBK_BAD_DATA);
    const size_t start = archive->at, length = count * size, padding = -length % WORD;
    archive->at += length + padding;
    if (archive->reading)
        return archive->bytes + start;
    if (archive->bytes && length) {
        memcpy(archive->bytes + start, items, length);
        memset(archive->bytes + start + length, 0, padding);
    }
    return items;
}

uint64_t hbk_pass_integer(hbk_archive *archive, uint64_t value, uint64_t most) {
    const uint64_t *passed = hbk_pass_array(archive, &value, 1, WORD);
    if (passed && *passed <= most)
        return *passed;
    fail(archive, HBK_BAD_DATA);
    return 0;
}

void hbk_pass_number(hbk_archive *archive, double *number) {
    uint64_t bits;
    memcpy(&bits, number, sizeof bits);
    bits = hbk_pass_integer(archive, bits, UINT64_MAX);
    memcpy(number, &bits, sizeof bits);
}

void *hbk_pass_each(hbk_archive *archive, const void *items, size_t count, size_t size) {
    /* Each takes a word at least, so a small file cannot ask for a great deal of memory. */
    if (archive->status != HBK_OK ||
        (archive->reading && count > (archive->end - archive->at) / WORD))
        return fail(archive, HBK_BAD_DATA);
    void *own = hbk_arena_zeroed(archive->arena, count, size);
    if (!own)
        return fail(archive, HBK_NO_MEMORY);
    return archive->reading || count == 0 ? own : memcpy(own, items, count * size);
}

/* With its terminator, so that it can be used where it lies. */
static hbk_text pass_bytes(hbk_archive *archive, hbk_text text) {
    HBK_PASS(archive, text.length, UINT32_MAX);
    text.bytes = hbk_pass_array(archive, text.bytes, text.length + 1, 1);
    if (text.bytes && text.bytes[text.length] == '\0')
        return text;
    fail(archive, HBK_BAD_DATA);
    return hbk_text_of("");
}

void hbk_pass_text(hbk_archive *archive, const char **text) {
    *text = pass_bytes(archive, hbk_text_of(*text ? *text : "")).bytes;
}

void hbk_pass_optional_text(hbk_archive *archive, const char **text) {
    if (hbk_pass_integer(archive, *text != NULL, 1))
        hbk_pass_text(archive, text);
}

void hbk_pass_dictionary(hbk_archive *archive, const hbk_dictionary **dictionary) {
    hbk_dictionary *own = HBK_PASS_EACH(archive, *dictionary, 1);
    if (!own)
        return;
    const size_t count = hbk_pass_integer(archive, own->count, INT32_MAX);
    for (int32_t i = 0; (size_t)i < count && archive->status == HBK_OK; i++) {
        if (!archive->reading) {
            pass_bytes(archive, hbk_dictionary_level(own, i));
            continue;
        }
        int32_t code;
        hbk_error ignored;
        const hbk_text level = pass_bytes(archive, (hbk_text){0});
        if (hbk_dictionary_add(own, archive->arena, level, &code, &ignored) != HBK_OK)
            fail(archive, HBK_NO_MEMORY);
        else if (code != i)
            fail(archive, HBK_BAD_DATA);
    }
}
