/* Where rows go: a CSV file, or an Arrow stream for the caller. */
#ifndef HBK_TABLE_SINK_H
#define HBK_TABLE_SINK_H

#include "table/table.h"

typedef struct hbk_sink hbk_sink;

/* The first member of each kind of sink. */
struct hbk_sink {
    /* The first batch, which may have no rows, fixes the columns. */
    hbk_status (*write)(hbk_sink *sink, const hbk_table *batch, hbk_error *error);

    /* Makes the rows appear. A sink that is closed without it leaves nothing behind. */
    hbk_status (*commit)(hbk_sink *sink, hbk_error *error);
    void (*close)(hbk_sink *sink);
};

#endif
