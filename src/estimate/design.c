#include "estimate/design.h"

#include "report/cell.h"

#include <math.h>

enum {
    FEWEST_UNITS = 10
};

hbk_status hbk_want_role(hbk_scope *scope, const char *name, hbk_type type, size_t *column,
                         hbk_error *error) {
    *column = HBK_NO_COLUMN;
    return name ? hbk_scope_want(scope, name, type, column, error) : HBK_OK;
}

hbk_status hbk_read_present(const hbk_table *batch, size_t column, size_t row, double *value,
                            hbk_error *error) {
    if (column == HBK_NO_COLUMN)
        return HBK_OK;
    *value = batch->columns[column].numbers[row];
    return isnan(*value)
               ? HBK_FAIL_AT(error, batch, row, batch->columns[column].name, "the value is missing")
               : HBK_OK;
}

hbk_status hbk_read_weights(const hbk_table *batch, size_t column, double *weights,
                            hbk_error *error) {
    for (size_t row = 0; row < batch->rows; row++) {
        weights[row] = column == HBK_NO_COLUMN ? 1 : batch->columns[column].numbers[row];
        if (!(weights[row] >= 0 && weights[row] <= 1e30))
            return HBK_FAIL_AT(error, batch, row, batch->columns[column].name, "the weight is %s",
                               isnan(weights[row]) ? "missing"
                               : weights[row] < 0  ? "negative"
                                                   : "over 1e30");
    }
    return HBK_OK;
}

hbk_status hbk_read_propensity(const hbk_table *batch, size_t column, size_t row,
                               double *propensity, hbk_error *error) {
    *propensity = batch->columns[column].numbers[row];
    if (!(*propensity >= 1e-12 && *propensity <= 1))
        return HBK_FAIL_AT(error, batch, row, batch->columns[column].name,
                           "the outcome was seen, so the propensity must be from 1e-12 to 1, "
                           "not %s",
                           isnan(*propensity) ? "missing" : hbk_readable(*propensity).text);
    return HBK_OK;
}

hbk_status hbk_design_want(const hbk_roles *roles, const char *population, hbk_scope *scope,
                           hbk_design *design, hbk_error *error) {
    HBK_TRY(hbk_want_role(scope, roles->weight, HBK_NUMBER, &design->weight, error));
    HBK_TRY(hbk_want_role(scope, roles->group, HBK_KEY, &design->group, error));
    HBK_TRY(hbk_want_role(scope, roles->strata, HBK_CATEGORY, &design->strata, error));
    return hbk_want_role(scope, population, HBK_NUMBER, &design->population, error);
}

static const hbk_column *column_or_null(const hbk_table *batch, size_t column) {
    return column == HBK_NO_COLUMN ? NULL : &batch->columns[column];
}

hbk_tally_rows hbk_design_rows(const hbk_design *design, const hbk_table *batch,
                               const double *weights) {
    return (hbk_tally_rows){batch, .weights = weights,
                            .groups = column_or_null(batch, design->group),
                            .strata = column_or_null(batch, design->strata),
                            .population = column_or_null(batch, design->population)};
}

void hbk_design_report(const hbk_design *design, const hbk_bounds_request *request, size_t rows,
                       hbk_result *result) {
    const hbk_cells *cells = request->cells;
    const size_t units = (size_t)cells->totals[HBK_UNITS_TERM];
    const char *unit = design->group == HBK_NO_COLUMN ? "row" : "group";
    hbk_put_text(&result->root, "interval", hbk_interval_name(request->interval->method));
    hbk_detail(hbk_put_number(&result->root, "level", request->interval->level));
    hbk_put_count(&result->root, "rows", rows);
    if (design->group != HBK_NO_COLUMN)
        hbk_put_count(&result->root, "groups", units);
    if (design->strata != HBK_NO_COLUMN)
        hbk_put_count(&result->root, "strata", cells->stratum_count);
    if (units == 1)
        hbk_finding(result, "few_units", HBK_WARNING, NULL, "One %s gives no error bars.", unit);
    else if (units < FEWEST_UNITS)
        hbk_finding(result, "few_units", HBK_WARNING, NULL,
                    "With only %zu %ss, any interval is likely to be too narrow.", units, unit);
    if (cells->lone_strata && units > 1)
        hbk_finding(result, "lone_strata", HBK_NOTE, NULL,
                    "Strata with one %s show no variance and were merged with others: %zu of them.",
                    unit, cells->lone_strata);
}

hbk_value *hbk_put_bounded(hbk_value *parent, const char *key, const hbk_bounded *bounded) {
    hbk_value *value = hbk_put_estimate(parent, key, bounded->value);
    hbk_detail(hbk_put_number(value, "se", bounded->standard_error));
    return value;
}
