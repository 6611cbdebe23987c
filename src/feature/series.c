#include "feature/series.h"

#include "base/sort.h"

#include <math.h>

static hbk_status check_cells(const hbk_table *table, const hbk_series *series, hbk_error *error) {
    if (series->time->type != HBK_NUMBER && series->time->type != HBK_TIME)
        return HBK_FAIL(error, HBK_BAD_DATA,
                        "%s: the column '%s' holds neither times nor numbers; --date-format says "
                        "how times are written",
                        table->origin, series->time->name);
    for (size_t row = 0; row < table->rows; row++) {
        if (isnan(hbk_number_at(series->time, row)))
            return HBK_FAIL_AT(error, table, row, series->time->name,
                               "a forecast needs every row's time");
        if (series->name && series->name->codes[row] < 0)
            return HBK_FAIL_AT(error, table, row, series->name->name,
                               "a forecast needs every row's series");
    }
    return HBK_OK;
}

hbk_status hbk_series_arrange(const hbk_table *table, hbk_arena *arena, hbk_series *series,
                              hbk_error *error) {
    const size_t rows = table->rows;
    uint64_t *keys;
    HBK_TRY(check_cells(table, series, error));
    HBK_TRY(HBK_NEW(arena, keys, rows, error));
    HBK_TRY(HBK_NEW(arena, series->order, rows, error));
    HBK_TRY(HBK_NEW(arena, series->starts, rows + 1, error));
    const uint32_t *order = series->order;
    HBK_TRY(hbk_order_by(series->time->numbers, rows, series->order, error));
    for (size_t i = 0; series->name && i < rows; i++)
        keys[i] = (uint64_t)series->name->codes[order[i]];
    HBK_TRY(hbk_sort_keys(keys, series->order, rows, error));

    series->count = 0;
    for (uint32_t i = 0; i < rows; i++) {
        if (i == 0 || keys[i] != keys[i - 1])
            series->starts[series->count++] = i;
        else if (series->time->numbers[order[i]] == series->time->numbers[order[i - 1]])
            return HBK_FAIL_AT(
                error, table, order[i], series->time->name,
                "another row %shas this time, and a series has one row a time%s",
                series->name ? "of its series " : "",
                series->name ? "" : "; --series names the column that tells series apart");
    }
    series->starts[series->count] = (uint32_t)rows;
    hbk_arena_release(arena, keys);
    return HBK_OK;
}

/* By more than any gap that it had while it ran. */
static bool stops_early(const hbk_series *series, size_t s, double end) {
    const double *times = series->time->numbers;
    const size_t last = series->starts[s + 1] - 1;
    double longest = 0;
    for (size_t i = series->starts[s]; i < last; i++)
        longest = fmax(longest, times[series->order[i + 1]] - times[series->order[i]]);
    return end - times[series->order[last]] > longest;
}

void hbk_series_report(const hbk_series *series, hbk_result *result) {
    if (series->count < 2)
        return;
    double end = -INFINITY;
    for (size_t s = 0; s < series->count; s++)
        end = fmax(end, series->time->numbers[series->order[series->starts[s + 1] - 1]]);
    size_t stopped = 0;
    hbk_text example = {""};
    for (size_t s = 0; s < series->count; s++)
        if (stops_early(series, s, end) && stopped++ == 0)
            example = hbk_text_at(series->name, series->order[series->starts[s]]);
    if (stopped)
        hbk_finding(
            result, "survivors", HBK_WARNING, series->name->name,
            "%zu of the %zu series, such as '%.*s', stop%s early; what came after is not in "
            "the data, so the model and its figures speak only for series that survive",
            stopped, series->count, HBK_QUOTE(example), stopped == 1 ? "s" : "");
    else
        hbk_finding(result, "possible_survivors", HBK_NOTE, series->name->name,
                    "all %zu series last to the end of the data; if those that ended earlier were "
                    "dropped from it, the model and its figures speak only for survivors",
                    series->count);
}
