/* Writing a file so that it appears whole or not at all, and reading a small one. */
#ifndef HBK_BASE_FILE_H
#define HBK_BASE_FILE_H

#include "base/arena.h"
#include "base/context.h"
#include "base/text.h"

#include <stdbool.h>

/* Zeroed, it is closed. */
typedef struct hbk_file {
    const char *name; /* for messages */
    int descriptor;
    bool owned;
    const char *target, *temporary; /* NULL where bytes go straight out, as to a pipe */
    hbk_context *context; /* if set, asked whether to stop when a signal breaks off a write */
    hbk_arena arena;
} hbk_file;

/* Starts a file beside `path`, which stays as it is until the commit. A link is followed, an old
 * file's permissions are kept, and a device or a pipe is written directly. */
HBK_MUST_USE hbk_status hbk_file_create(hbk_file *file, const char *path, hbk_error *error);

/* Writes to a descriptor that stays open. */
hbk_file hbk_file_borrow(int descriptor, const char *name);

HBK_MUST_USE hbk_status hbk_file_write(hbk_file *file, const void *bytes, size_t length,
                                       hbk_error *error);

/* Flushes to the disk, and renames into place. */
HBK_MUST_USE hbk_status hbk_file_commit(hbk_file *file, hbk_error *error);

/* Always call it. What was not committed is removed. */
void hbk_file_close(hbk_file *file);

/* Makes a file that only its owner can read. If another process makes it first, that one stays. */
HBK_MUST_USE hbk_status hbk_file_create_private(const char *path, const void *bytes, size_t length,
                                                hbk_error *error);

/* Reads a whole file of at most `limit` bytes into `arena`, with a terminator after it. */
HBK_MUST_USE hbk_status hbk_file_read(const char *path, size_t limit, hbk_arena *arena,
                                      hbk_text *text, hbk_error *error);

#endif
