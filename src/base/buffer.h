/* Text that grows. If memory runs out, later additions do nothing and `hbk_buffer_check` fails, so
 * their callers need not check. */
#ifndef HBK_BASE_BUFFER_H
#define HBK_BASE_BUFFER_H

#include "base/arena.h"
#include "base/text.h"

#include <stdbool.h>

/* Zeroed, it is empty. Setting `length` to 0 empties it again. */
typedef struct hbk_buffer {
    char *bytes; /* followed by a terminator, once something is added */
    size_t length, capacity;
    bool failed;
} hbk_buffer;

void hbk_buffer_add(hbk_buffer *buffer, hbk_text text);

static inline void hbk_buffer_put(hbk_buffer *buffer, const char *string) {
    hbk_buffer_add(buffer, hbk_text_of(string));
}

/* As JSON: a quoted string, with U+FFFD for each invalid byte; a number, or null if not finite. */
void hbk_buffer_json_text(hbk_buffer *buffer, hbk_text text);
void hbk_buffer_json_number(hbk_buffer *buffer, double number);

/* Starts a member of an object, with a comma unless it is the first. */
void hbk_buffer_json_key(hbk_buffer *buffer, hbk_text key);

HBK_MUST_USE hbk_status hbk_buffer_check(const hbk_buffer *buffer, hbk_error *error);

/* Copies the text into `arena`, and empties the buffer even if that fails. */
HBK_MUST_USE hbk_status hbk_buffer_take(hbk_buffer *buffer, hbk_arena *arena, hbk_text *text,
                                        hbk_error *error);

void hbk_buffer_free(hbk_buffer *buffer);

#endif
