/* A table's rows as series in time. */
#ifndef HBK_FEATURE_SERIES_H
#define HBK_FEATURE_SERIES_H

#include "base/result.h"
#include "table/table.h"

/* Series s is the rows `order[starts[s]]` up to `order[starts[s + 1]]`, earliest first. */
typedef struct hbk_series {
    const hbk_column *time, *name; /* `name` is NULL for a single series */
    size_t count;
    uint32_t *order, *starts;
} hbk_series;

/* Set `time` and `name`, which are columns of `table`, first. Fails where a row lacks either, or
 * shares both with another. */
HBK_MUST_USE hbk_status hbk_series_arrange(const hbk_table *table, hbk_arena *arena,
                                           hbk_series *series, hbk_error *error);

/* Adds the finding `survivors`, if there are several series. */
void hbk_series_report(const hbk_series *series, hbk_result *result);

#endif
