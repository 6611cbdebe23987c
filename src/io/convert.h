/* Making a table of the wanted types from stretches of slabs. */
#ifndef HBK_IO_CONVERT_H
#define HBK_IO_CONVERT_H

#include "io/array.h"
#include "io/builder.h"

/* Rows of one slab. */
typedef struct hbk_stretch {
    const hbk_array *arrays;
    size_t start, rows;
} hbk_stretch;

/* Set the first two members, and leave the rest zeroed. */
typedef struct hbk_converter {
    const hbk_job *job;
    hbk_spelling spelling;

    hbk_selection selection;
    hbk_builders builders;
    bool previewed;
    bool *lent;
    hbk_stretch *parts; /* the stretches, cut to a size for one task */
    hbk_piece *pieces;  /* and where each goes */
    size_t parts_capacity, pieces_capacity;
    struct hbk_convert_scratch *scratch;
    hbk_arena arena;
} hbk_converter;

HBK_MUST_USE hbk_status hbk_converter_select(hbk_converter *converter, hbk_selection selection,
                                             hbk_error *error);

/* Fills `table->columns` with the `table->rows` rows of the stretches. They last until the next
 * call, and may point into the slabs. */
HBK_MUST_USE hbk_status hbk_convert(hbk_converter *converter, const hbk_stretch *stretches,
                                    size_t count, hbk_table *table, hbk_error *error);

void hbk_converter_free(hbk_converter *converter);

#endif
