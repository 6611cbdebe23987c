/* Small jobs on UTF-8 text. */
#ifndef HBK_BASE_TEXT_H
#define HBK_BASE_TEXT_H

#include <locale.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>
#include <strings.h>

/* Bytes that something else owns, with no terminator. */
typedef struct hbk_text {
    const char *bytes;
    size_t length;
} hbk_text;

static inline hbk_text hbk_text_of(const char *string) {
    return (hbk_text){string, strlen(string)};
}

static inline bool hbk_text_is(hbk_text text, const char *string) {
    return text.length == strlen(string) && memcmp(text.bytes, string, text.length) == 0;
}

static inline bool hbk_text_is_any_case(hbk_text text, const char *string) {
    return text.length == strlen(string) && strncasecmp(text.bytes, string, text.length) == 0;
}

/* The arguments for "%.*s", cut to a length that suits a message. */
#define HBK_QUOTE(text) (int)((text).length < 60 ? (text).length : 60), (text).bytes

/* True for valid UTF-8 with no zero byte. */
bool hbk_is_utf8(hbk_text text);

/* Overwrites control characters and invalid bytes, so that a terminal shows the text as text. */
void hbk_make_printable(char *text);

/* Terminal cells that printable text takes. */
size_t hbk_display_width(const char *text);

/* Finds the likeliest meaning of a mistyped name: set `typed`, then offer each candidate. */
typedef struct hbk_suggestion {
    const char *typed;
    const char *best; /* NULL while no candidate is close */
    size_t distance;
} hbk_suggestion;

void hbk_suggestion_offer(hbk_suggestion *suggestion, const char *candidate);

/* Makes this thread print and compare as the C locale does, until the result is passed to
 * `hbk_locale_leave`. Entry points call it; everything below them may use printf freely. */
locale_t hbk_locale_enter(void);
void hbk_locale_leave(locale_t previous);

#endif
