/* Each kind of byte is a 64-bit mask, and the parity of the quotes so far says which bytes are
 * quoted (Langdale and Lemire 2019). */
#include "io/csv_scan.h"

#include "base/vector/text.h"

/* The bytes that follow those in `now`, given the block before. */
HBK_INLINE uint64_t after(uint64_t now, uint64_t *before) {
    const uint64_t following = now << 1 | *before >> 63;
    *before = now;
    return following;
}

hbk_csv_scan HBK_KERNEL(hbk_scan_csv)(hbk_chunk *chunk, char separator) {
    const char *text = chunk->text;
    const uint32_t length = (uint32_t)chunk->length;
    uint32_t *starts = chunk->starts, *ends = chunk->ends, *line_ends = chunk->line_ends;
    *starts = 0;
    starts += text[0] != '"';
    uint64_t quoted = 0, last_boundaries = UINT64_MAX, last_closers = 0, last_returns = 0;
    uint64_t irregular = 0, escapes = 0, breaks_in_quotes = 0;
    for (uint32_t at = 0; at < length; at += 64) {
        const uint64_t present = length - at >= 64 ? UINT64_MAX : (1ULL << (length - at)) - 1;
        const uint64_t quotes = hbk_find_in_64(text + at, '"');
        const uint64_t before_quote = quotes >> 1 | (uint64_t)(text[at + 64] == '"') << 63;
        quoted = hbk_running_parity(quotes) ^ (uint64_t)((int64_t)quoted >> 63);
        const uint64_t openers = quotes & quoted, closers = quotes & ~quoted;
        const uint64_t feeds = hbk_find_in_64(text + at, '\n');
        const uint64_t returns = hbk_find_in_64(text + at, '\r') & ~quoted;
        const uint64_t boundaries = (hbk_find_in_64(text + at, separator) | feeds) & ~quoted;

        const uint64_t after_boundary = after(boundaries, &last_boundaries);
        const uint64_t after_closer = after(closers, &last_closers);
        const uint64_t after_return = after(returns, &last_returns);
        irregular |= (after_return & ~feeds) | (openers & ~(after_boundary | after_closer)) |
                     (after_closer & ~(boundaries | returns | openers));
        escapes |= after_closer & openers;
        breaks_in_quotes |= feeds & quoted;

        const uint64_t before_cell = (boundaries & ~before_quote) | (openers & after_boundary);
        const uint64_t after_cell =
            (closers & ~before_quote) | ((boundaries | returns) & ~(after_return | after_closer));
        starts = hbk_list_bits(starts, before_cell & present, at + 1);
        ends = hbk_list_bits(ends, after_cell & present, at);
        line_ends = hbk_list_bits(line_ends, feeds & ~quoted & present, at);
    }
    *starts = UINT32_MAX;
    return (hbk_csv_scan){.cells = (size_t)(ends - chunk->ends),
                          .lines = (size_t)(line_ends - chunk->line_ends),
                          .irregular = irregular,
                          .has_escapes = escapes,
                          .has_breaks_in_quotes = breaks_in_quotes};
}
