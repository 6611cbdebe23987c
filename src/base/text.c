#include "base/text.h"

#include "base/error.h"

#include <ctype.h>
#include <utf8proc.h>

/* The length of the character at `text`; an invalid byte gives length 1 and a negative code. */
static size_t decode(const char *text, utf8proc_int32_t *code) {
    const utf8proc_ssize_t length =
        utf8proc_iterate((const utf8proc_uint8_t *)text, (utf8proc_ssize_t)strnlen(text, 4), code);
    return length > 0 ? (size_t)length : 1;
}

bool hbk_is_utf8(hbk_text text) {
    const utf8proc_uint8_t *at = (const utf8proc_uint8_t *)text.bytes;
    for (size_t left = text.length; left;) {
        utf8proc_int32_t code = *at;
        const utf8proc_ssize_t length =
            code < 0x80 ? 1 : utf8proc_iterate(at, (utf8proc_ssize_t)left, &code);
        if (code <= 0)
            return false;
        at += length;
        left -= (size_t)length;
    }
    return true;
}

void hbk_make_printable(char *text) {
    while (*text) {
        utf8proc_int32_t code;
        const size_t length = decode(text, &code);
        if (code < 0 || utf8proc_category(code) == UTF8PROC_CATEGORY_CC)
            memset(text, isspace((unsigned char)*text) ? ' ' : '?', length);
        text += length;
    }
}

size_t hbk_display_width(const char *text) {
    size_t width = 0;
    while (*text) {
        utf8proc_int32_t code;
        text += decode(text, &code);
        width += code < 0 ? 1 : (size_t)utf8proc_charwidth(code);
    }
    return width;
}

enum {
    LONGEST_COMPARED = 64
};

/* Levenshtein's distance, without regard to letter case. */
static size_t edit_distance(const char *a, const char *b) {
    const size_t length = strnlen(b, LONGEST_COMPARED);
    size_t row[LONGEST_COMPARED + 1];
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (size_t i = 0; a[i] && i < LONGEST_COMPARED; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            const size_t replaced =
                diagonal + (tolower((unsigned char)a[i]) != tolower((unsigned char)b[j - 1]));
            const size_t inserted = HBK_MIN(row[j], row[j - 1]) + 1;
            diagonal = row[j];
            row[j] = HBK_MIN(replaced, inserted);
        }
    }
    return row[length];
}

void hbk_suggestion_offer(hbk_suggestion *suggestion, const char *candidate) {
    const size_t distance = edit_distance(suggestion->typed, candidate);
    if (distance <= (strlen(suggestion->typed) + 1) / 3 &&
        (!suggestion->best || distance < suggestion->distance)) {
        suggestion->best = candidate;
        suggestion->distance = distance;
    }
}

locale_t hbk_locale_enter(void) {
    return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

void hbk_locale_leave(locale_t previous) {
    const locale_t entered = uselocale(previous);
    if (entered != previous)
        freelocale(entered);
}
