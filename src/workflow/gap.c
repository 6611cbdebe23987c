#include "workflow/gap.h"

#include "base/number.h"

#include <math.h>

hbk_status hbk_read_gap(const char *text, const hbk_column *time, double *gap, hbk_error *error) {
    *gap = 0;
    if (!text)
        return HBK_OK;
    if (!time)
        return HBK_FAIL(error, HBK_BAD_USAGE, "--gap needs --time");
    if (hbk_parse_number(text, gap) && (*gap == 0 || (*gap > 0 && time->type == HBK_NUMBER)))
        return HBK_OK;
    return hbk_error_within(error, hbk_parse_duration(text, gap, error), "gap");
}

bool hbk_gap_is_duration(const char *text) {
    return text && !hbk_parse_number(text, &(double){0});
}

hbk_status hbk_require_times(const hbk_table *table, const char *column, const double *times,
                             hbk_subset rows, hbk_error *error) {
    for (size_t i = 0; i < rows.count; i++)
        if (isnan(times[rows.rows[i]]))
            return HBK_FAIL_AT(error, table, rows.rows[i], column,
                               "a split by time needs every row's time, and this one is missing");
    return HBK_OK;
}
