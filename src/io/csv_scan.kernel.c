/* Each kind of byte is a 64-bit mask, and the parity of the quotes so far says which bytes are
 * quoted (Langdale and Lemire 2019).
 *
 * Each step is a loop of its own, because one long chain of them would leave the core waiting. */
#include "io/csv_scan.h"

#include "base/vector/text.h"

enum {
    LANES = HBK_LANES(uint64_t),
    BLOCKS = 64 /* of 64 bytes, at a time */
};

/* Entry 0 is the block before these, and `quotes` has the first bit of the one after. */
typedef struct masks {
    uint64_t quotes[BLOCKS + 2], quoted[BLOCKS + 1];
    uint64_t separators[BLOCKS + 1], feeds[BLOCKS + 1], returns[BLOCKS + 1];
} masks;

typedef struct marks {
    uint64_t before_cell[BLOCKS], after_cell[BLOCKS], line_ends[BLOCKS];
    hbk_vu64 irregular, escapes, breaks_in_quotes;
} marks;

/* As if it were all line feeds. */
HBK_INLINE void set_blank(masks *found, size_t block) {
    found->quotes[block] = found->quoted[block] = 0;
    found->separators[block] = found->returns[block] = 0;
    found->feeds[block] = UINT64_MAX;
}

HBK_INLINE void find_bytes(const char *text, size_t blocks, char separator, masks *found) {
    uint64_t quoted = found->quoted[0];
    for (size_t block = 1; block <= blocks; block++, text += 64) {
        const uint64_t quotes = found->quotes[block] = hbk_find_in_64(text, '"');
        found->quoted[block] = quoted =
            hbk_running_parity(quotes) ^ (uint64_t)((int64_t)quoted >> 63);
        found->separators[block] = hbk_find_in_64(text, separator);
        found->feeds[block] = hbk_find_in_64(text, '\n');
        found->returns[block] = hbk_find_in_64(text, '\r');
    }
    for (size_t block = blocks + 1; block <= BLOCKS; block++)
        set_blank(found, block);
    found->quotes[BLOCKS + 1] = *text == '"';
}

/* The bytes that matter outside quotes. */
typedef struct structure {
    hbk_vu64 closers, returns, boundaries;
} structure;

HBK_INLINE structure structure_at(const masks *found, size_t block) {
    const hbk_vu64 outside = ~hbk_load_u64(found->quoted + block);
    return (structure){
        hbk_load_u64(found->quotes + block) & outside,
        hbk_load_u64(found->returns + block) & outside,
        (hbk_load_u64(found->separators + block) | hbk_load_u64(found->feeds + block)) & outside};
}

HBK_INLINE void mark_cells(const masks *found, size_t block, marks *marked) {
    const structure before = structure_at(found, block), now = structure_at(found, block + 1);
    const hbk_vu64 after_boundary = now.boundaries << 1 | before.boundaries >> 63;
    const hbk_vu64 after_closer = now.closers << 1 | before.closers >> 63;
    const hbk_vu64 after_return = now.returns << 1 | before.returns >> 63;
    const hbk_vu64 quotes = hbk_load_u64(found->quotes + block + 1), openers = quotes ^ now.closers;
    const hbk_vu64 before_quote = quotes >> 1 | hbk_load_u64(found->quotes + block + 2) << 63;
    const hbk_vu64 feeds = hbk_load_u64(found->feeds + block + 1);

    marked->irregular |= (after_return & ~feeds) | (openers & ~(after_boundary | after_closer)) |
                         (after_closer & ~(now.boundaries | now.returns | openers));
    marked->escapes |= after_closer & openers;
    marked->breaks_in_quotes |= feeds & ~now.boundaries;
    hbk_store_u64(marked->before_cell + block,
                  (now.boundaries & ~before_quote) | (openers & after_boundary));
    hbk_store_u64(marked->after_cell + block,
                  (now.closers & ~before_quote) |
                      ((now.boundaries | now.returns) & ~(after_return | after_closer)));
    hbk_store_u64(marked->line_ends + block, feeds & now.boundaries);
}

HBK_INLINE uint32_t *list_marks(uint32_t *out, uint64_t *bits, size_t length, uint32_t base) {
    if (length % 64)
        bits[length / 64] &= (1ULL << length % 64) - 1;
    for (uint32_t at = 0; at < length; at += 64)
        out = hbk_list_bits(out, bits[at / 64], base + at);
    return out;
}

hbk_csv_scan HBK_KERNEL(hbk_scan_csv)(hbk_chunk *chunk, char separator) {
    uint32_t *starts = chunk->starts, *ends = chunk->ends, *line_ends = chunk->line_ends;
    *starts = 0;
    starts += chunk->text[0] != '"';
    masks found;
    marks marked = {0};
    set_blank(&found, 0);
    for (uint32_t at = 0; at < chunk->length; at += BLOCKS * 64) {
        const size_t length = HBK_MIN(chunk->length - at, BLOCKS * 64);
        find_bytes(chunk->text + at, (length + 63) / 64, separator, &found);
        for (size_t block = 0; block < BLOCKS; block += LANES)
            mark_cells(&found, block, &marked);
        starts = list_marks(starts, marked.before_cell, length, at + 1);
        ends = list_marks(ends, marked.after_cell, length, at);
        line_ends = list_marks(line_ends, marked.line_ends, length, at);
        found.quotes[0] = found.quotes[BLOCKS];
        found.quoted[0] = found.quoted[BLOCKS];
        found.separators[0] = found.separators[BLOCKS];
        found.feeds[0] = found.feeds[BLOCKS];
        found.returns[0] = found.returns[BLOCKS];
    }
    *starts = UINT32_MAX;
    return (hbk_csv_scan){.cells = (size_t)(ends - chunk->ends),
                          .lines = (size_t)(line_ends - chunk->line_ends),
                          .irregular = hbk_nonzero_words(marked.irregular),
                          .has_escapes = hbk_nonzero_words(marked.escapes),
                          .has_breaks_in_quotes = hbk_nonzero_words(marked.breaks_in_quotes)};
}
