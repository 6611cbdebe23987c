/* A table that grows by rows of batches, for what must outlast its batch. */
#ifndef HBK_TABLE_STORE_H
#define HBK_TABLE_STORE_H

#include "table/table.h"

/* Zeroed, it is empty. Free its arena. */
typedef struct hbk_store {
    hbk_table table;
    struct hbk_store_room *rooms;
    hbk_arena arena;
} hbk_store;

/* Copies the given rows, or the first `count` if `rows` is NULL. The first batch fixes the columns;
 * names and levels are shared with it. */
HBK_MUST_USE hbk_status hbk_store_add(hbk_store *store, const hbk_table *batch,
                                      const uint32_t *rows, size_t count, hbk_error *error);

#endif
