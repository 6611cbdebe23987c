#include "table/append.h"

hbk_status hbk_table_append(hbk_table *table, const hbk_column *columns, size_t count,
                            hbk_arena *arena, hbk_error *error) {
    hbk_column *all;
    HBK_TRY(HBK_NEW(arena, all, table->column_count + count, error));
    for (size_t own = 0; own < table->column_count; own++) {
        all[own] = table->columns[own];
        for (size_t i = 0; i < count; i++)
            if (strcmp(all[own].name, columns[i].name) == 0)
                return HBK_FAIL(error, HBK_BAD_DATA,
                                "%s already has a column '%s', and the output needs that name",
                                table->origin, columns[i].name);
    }
    memcpy(all + table->column_count, columns, count * sizeof *all);
    table->columns = all;
    table->column_count += count;
    return HBK_OK;
}
