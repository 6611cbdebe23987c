#include "stats/marks.h"

#include <string.h>

#define EACH_BYTE 0x0101010101010101U

enum {
    WORD = 64,
    AT_ONCE = 4
};

/* A bit for each of 64 marks that is to be listed. */
static uint64_t listed_among(const uint8_t *marks, uint64_t usual, uint64_t bits) {
    uint64_t listed = 0;
    for (size_t i = 0; i < WORD; i += sizeof(uint64_t)) {
        uint64_t eight;
        memcpy(&eight, marks + i, sizeof eight);
        eight = (eight ^ usual) & bits;
        const uint64_t tops =
            (((eight & 0x7f * EACH_BYTE) + 0x7f * EACH_BYTE) | eight) & 0x80 * EACH_BYTE;
        listed |= (tops * 0x0002040810204081U) >> 56 << i;
    }
    return listed;
}

static size_t list_stretch(const hbk_marked *marked, size_t end, uint32_t *restrict list) {
    const uint8_t *marks = marked->rows->marks, usual = marked->usual, bits = marked->bits;
    size_t row = marked->scanned, count = 0;
    for (; row + WORD <= end; row += WORD) {
        uint64_t listed = listed_among(marks + row, usual * EACH_BYTE, bits * EACH_BYTE);
        do {
            for (size_t i = 0; i < AT_ONCE; i++) {
                list[count] = (uint32_t)row + (uint32_t)__builtin_ctzll(listed | 1ULL << 63);
                count += listed != 0;
                listed &= listed - 1;
            }
        } while (listed);
    }
    for (; row < end; row++) {
        list[count] = (uint32_t)row;
        count += ((marks[row] ^ usual) & bits) != 0;
    }
    return count;
}

bool hbk_list_marked(hbk_marked *marked) {
    marked->taken = marked->count = 0;
    while (!marked->count && marked->scanned < marked->rows->count) {
        const size_t end = HBK_MIN(marked->scanned + HBK_MARKED_STRETCH, marked->rows->count);
        marked->count = list_stretch(marked, end, marked->list);
        marked->scanned = end;
    }
    return marked->count;
}
