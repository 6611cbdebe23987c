/* Adding columns to a table that is about to be written. */
#ifndef HBK_TABLE_APPEND_H
#define HBK_TABLE_APPEND_H

#include "table/table.h"

/* Gives `table` these columns after its own, without copying cells. Fails if a name is taken. */
HBK_MUST_USE hbk_status hbk_table_append(hbk_table *table, const hbk_column *columns, size_t count,
                                         hbk_arena *arena, hbk_error *error);

#endif
