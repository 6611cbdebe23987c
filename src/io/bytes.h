/* A file's bytes, decompressed and in UTF-8. One thread reads at a time; it may be a task's. */
#ifndef HBK_IO_BYTES_H
#define HBK_IO_BYTES_H

#include "base/context.h"

#include <stdbool.h>

typedef struct hbk_bytes hbk_bytes;

/* UTF-8 text that is made as it is read, in place of a file's. */
typedef struct hbk_text_maker {
    void *self;
    hbk_status (*read)(void *self, char *buffer, size_t size, size_t *count, hbk_error *error);
    void (*rewind)(void *self);
} hbk_text_maker;

HBK_MUST_USE hbk_status hbk_bytes_produce(hbk_text_maker producer, hbk_bytes **bytes,
                                          hbk_error *error);

/* `path` is "-" for standard input, `origin` is for messages, and `encoding` may be NULL. gzip and
 * zstd are known by their first bytes. Close it even if this fails. */
HBK_MUST_USE hbk_status hbk_bytes_open(hbk_context *context, const char *path, const char *origin,
                                       const char *encoding, hbk_bytes **bytes, hbk_error *error);
void hbk_bytes_close(hbk_bytes *bytes);

/* `*count` is below `size` only at the end. */
HBK_MUST_USE hbk_status hbk_bytes_read(hbk_bytes *bytes, char *buffer, size_t size, size_t *count,
                                       hbk_error *error);

/* Starts again. To allow it, what a pipe gave is kept in memory until `hbk_bytes_never_rewind`. */
void hbk_bytes_rewind(hbk_bytes *bytes);
void hbk_bytes_never_rewind(hbk_bytes *bytes);

/* How much of the file has been read, from 0 to 1; negative for a pipe. */
double hbk_bytes_fraction(const hbk_bytes *bytes);

#endif
