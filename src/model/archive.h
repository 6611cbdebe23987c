/* Passing values to or from a model file. One function describes each part of the file, and runs in
 * either direction, so that the writer and the reader cannot disagree.
 *
 * A failure is kept, and makes every later call read zeros and NULLs; so check once, at the end. */
#ifndef HBK_MODEL_ARCHIVE_H
#define HBK_MODEL_ARCHIVE_H

#include "table/dictionary.h"

#include <stdbool.h>

typedef struct hbk_archive {
    bool reading;
    char *bytes;    /* NULL to measure what would be written */
    size_t at, end; /* `end` bounds reading */
    hbk_arena *arena;
    hbk_status status; /* HBK_BAD_DATA where what is read runs past `end`, or makes no sense */
} hbk_archive;

/* Any integer, enum or flag, as 8 bytes. Reading fails if it is above `most`. */
#define HBK_PASS(archive, field, most)                                                             \
    ((field) = (__typeof__(field))hbk_pass_integer((archive), (field), (most)))

/* `count` elements, as they lie in memory. Reading points `field` into the file's bytes. */
#define HBK_PASS_ARRAY(archive, field, count)                                                      \
    ((field) = hbk_pass_array((archive), (field), (count), sizeof *(field)))

/* Starts on `count` elements that the caller passes one by one, and gives them to it to change:
 * zeroed when reading, and a copy when writing. NULL after a failure. */
#define HBK_PASS_EACH(archive, field, count)                                                       \
    ((void *)((field) = hbk_pass_each((archive), (field), (count), sizeof(__typeof__(*(field))))))

uint64_t hbk_pass_integer(hbk_archive *archive, uint64_t value, uint64_t most);
const void *hbk_pass_array(hbk_archive *archive, const void *items, size_t count, size_t size);
void *hbk_pass_each(hbk_archive *archive, const void *items, size_t count, size_t size);

void hbk_pass_number(hbk_archive *archive, double *number);
void hbk_pass_text(hbk_archive *archive, const char **text);
void hbk_pass_optional_text(hbk_archive *archive, const char **text);
void hbk_pass_dictionary(hbk_archive *archive, const hbk_dictionary **dictionary);

#endif
