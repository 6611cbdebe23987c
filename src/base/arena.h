/* Memory that is freed together. `hbk_arena arena = {0};` is ready for use, by one thread at a
 * time, and may be moved by assignment. Each block is an allocation of its own, so sanitizers see
 * overruns; allocate arrays, not cells. */
#ifndef HBK_BASE_ARENA_H
#define HBK_BASE_ARENA_H

#include "base/error.h"

#include <stddef.h>

typedef struct hbk_arena {
    struct hbk_block *newest;
} hbk_arena;

/* Blocks start on a cache line, and one vector may be read or written past their end. */
enum {
    HBK_ALIGNMENT = 64
};

/* Points `pointer` at `count` zeroed elements: `HBK_TRY(HBK_NEW(arena, sums, rows, error));` */
#define HBK_NEW(arena, pointer, count, error)                                                      \
    (((pointer) = hbk_arena_zeroed((arena), (count), sizeof(__typeof__(*(pointer)))))              \
         ? HBK_OK                                                                                  \
         : HBK_OUT_OF_MEMORY(error))

/* The same without zeroing, for large arrays that are filled at once. */
#define HBK_NEW_UNSET(arena, pointer, count, error)                                                \
    (((pointer) = hbk_arena_unset((arena), (count), sizeof(__typeof__(*(pointer)))))               \
         ? HBK_OK                                                                                  \
         : HBK_OUT_OF_MEMORY(error))

/* Grows the array `pointer` (NULL at first) of `capacity` elements (a size_t variable) to hold
 * `needed`. New elements are unset. On failure the array is as it was. */
#define HBK_RESERVE(arena, pointer, capacity, needed, error)                                       \
    ((size_t)(needed) <= (capacity) && (pointer)                                                   \
         ? HBK_OK                                                                                  \
         : hbk_arena_reserve((arena), &(pointer), &(capacity), (needed),                           \
                             sizeof(__typeof__(*(pointer))), (error)))

/* These return NULL if memory runs out or the size overflows. */
void *hbk_arena_zeroed(hbk_arena *arena, size_t count, size_t size);
void *hbk_arena_unset(hbk_arena *arena, size_t count, size_t size);
char *hbk_arena_text(hbk_arena *arena, const char *text, size_t length);
char *hbk_arena_format(hbk_arena *arena, const char *format, ...) HBK_PRINTF(2);

HBK_MUST_USE hbk_status hbk_arena_reserve(hbk_arena *arena, void *array_address, size_t *capacity,
                                          size_t needed, size_t size, hbk_error *error);

/* Frees one block early. O(1). */
void hbk_arena_release(hbk_arena *arena, const void *memory);

/* Hands all of `other`'s blocks to `arena`, and leaves `other` empty. */
void hbk_arena_adopt(hbk_arena *arena, hbk_arena *other);

/* Frees every block. The arena can be used again. */
void hbk_arena_free(hbk_arena *arena);

#endif
