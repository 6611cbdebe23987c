/* Some of one column's cells, as text. */
#ifndef HBK_IO_CELLS_H
#define HBK_IO_CELLS_H

#include "base/text.h"

#include <stdint.h>

/* So many bytes before and after a span may be read. */
enum {
    HBK_SPAN_MARGIN = 64
};

/* Stands for a null among levels, where the empty text may be one of a model's. */
#define HBK_NULL_LEVEL "\\N"

typedef struct hbk_cells {
    size_t count;
    const hbk_text *texts;

    /* If `texts` is NULL, cell i spans `bytes` from `starts[i * stride]` to `ends[i * stride]`. */
    const char *bytes;
    const uint32_t *starts, *ends;
    size_t stride;
} hbk_cells;

static inline hbk_text hbk_cells_at(const hbk_cells *cells, size_t index) {
    if (cells->texts)
        return cells->texts[index];
    const uint32_t start = cells->starts[index * cells->stride];
    return (hbk_text){cells->bytes + start, cells->ends[index * cells->stride] - start};
}

#endif
