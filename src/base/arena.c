#include "base/arena.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* Stands just before the memory that is handed out. */
struct hbk_block {
    struct hbk_block *older, *newer;
    void *allocation;
};

enum {
    OVERHEAD = sizeof(struct hbk_block) + 2 * (size_t)HBK_ALIGNMENT,
    HUGE_PAGE = 2 << 20
};

static char *align_up(char *address, size_t alignment) {
    return address + (-(uintptr_t)address & (alignment - 1));
}

/* Faulting in 4 kB pages costs more than most passes over a fresh column do. */
static void prefer_huge_pages(char *memory, size_t bytes) {
    if (bytes < 2 * (size_t)HUGE_PAGE)
        return;
    char *start = align_up(memory, HUGE_PAGE);
    madvise(start, (size_t)(memory + bytes - start) & -(size_t)HUGE_PAGE, MADV_HUGEPAGE);
}

static void *allocate(hbk_arena *arena, size_t count, size_t size, int zeroed) {
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX - OVERHEAD)
        return NULL;
    char *allocation = zeroed ? calloc(bytes + OVERHEAD, 1) : malloc(bytes + OVERHEAD);
    if (!allocation)
        return NULL;
    char *memory = align_up(allocation + sizeof(struct hbk_block), HBK_ALIGNMENT);
    prefer_huge_pages(memory, bytes);
    struct hbk_block *block = (struct hbk_block *)memory - 1;
    *block = (struct hbk_block){.older = arena->newest, .allocation = allocation};
    if (arena->newest)
        arena->newest->newer = block;
    arena->newest = block;
    return memory;
}

void *hbk_arena_zeroed(hbk_arena *arena, size_t count, size_t size) {
    return allocate(arena, count, size, 1);
}

void *hbk_arena_unset(hbk_arena *arena, size_t count, size_t size) {
    return allocate(arena, count, size, 0);
}

char *hbk_arena_text(hbk_arena *arena, const char *text, size_t length) {
    char *copy = hbk_arena_zeroed(arena, length + 1, 1);
    return copy && length ? memcpy(copy, text, length) : copy;
}

char *hbk_arena_format(hbk_arena *arena, const char *format, ...) {
    char *text;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        return NULL;
    char *copy = hbk_arena_text(arena, text, (size_t)length);
    free(text);
    return copy;
}

hbk_status hbk_arena_reserve(hbk_arena *arena, void *array_address, size_t *capacity, size_t needed,
                             size_t size, hbk_error *error) {
    void *array;
    memcpy(&array, array_address, sizeof array);
    const size_t larger = HBK_MAX(needed, *capacity * 2 + 8);
    void *grown = hbk_arena_unset(arena, larger, size);
    if (!grown)
        return HBK_OUT_OF_MEMORY(error);
    if (array)
        memcpy(grown, array, *capacity * size);
    hbk_arena_release(arena, array);
    memcpy(array_address, &grown, sizeof grown);
    *capacity = larger;
    return HBK_OK;
}

void hbk_arena_release(hbk_arena *arena, const void *memory) {
    if (!memory)
        return;
    const struct hbk_block *block = (const struct hbk_block *)memory - 1;
    if (block->older)
        block->older->newer = block->newer;
    if (block->newer)
        block->newer->older = block->older;
    else
        arena->newest = block->older;
    free(block->allocation);
}

void hbk_arena_adopt(hbk_arena *arena, hbk_arena *other) {
    struct hbk_block *oldest = other->newest;
    if (!oldest)
        return;
    while (oldest->older)
        oldest = oldest->older;
    oldest->older = arena->newest;
    if (arena->newest)
        arena->newest->newer = oldest;
    arena->newest = other->newest;
    other->newest = NULL;
}

void hbk_arena_free(hbk_arena *arena) {
    /* Cleared first, because an arena may live in one of its own blocks. */
    struct hbk_block *block = arena->newest;
    arena->newest = NULL;
    while (block) {
        struct hbk_block *older = block->older;
        free(block->allocation);
        block = older;
    }
}
