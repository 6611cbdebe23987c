/* How the rows were sampled: the columns that say so, and what the user should know of it. */
#ifndef HBK_ESTIMATE_DESIGN_H
#define HBK_ESTIMATE_DESIGN_H

#include "estimate/bounds.h"
#include "table/roles.h"

/* The place of a role that was not given. */
#define HBK_NO_COLUMN SIZE_MAX

/* Adds a column to the scope, unless `name` is NULL. */
HBK_MUST_USE hbk_status hbk_want_role(hbk_scope *scope, const char *name, hbk_type type,
                                      size_t *column, hbk_error *error);

/* Fails if the cell is missing; leaves `value` as it is for HBK_NO_COLUMN. */
HBK_MUST_USE hbk_status hbk_read_present(const hbk_table *batch, size_t column, size_t row,
                                         double *value, hbk_error *error);

/* Sets each row's weight from a column, or to 1. Fails on one that is missing or negative. */
HBK_MUST_USE hbk_status hbk_read_weights(const hbk_table *batch, size_t column, double *weights,
                                         hbk_error *error);

/* Fails unless the cell is a probability above 0 by which a weight can be divided. */
HBK_MUST_USE hbk_status hbk_read_propensity(const hbk_table *batch, size_t column, size_t row,
                                            double *propensity, hbk_error *error);

typedef struct hbk_design {
    size_t weight, group, strata, population;
} hbk_design;

HBK_MUST_USE hbk_status hbk_design_want(const hbk_roles *roles, const char *population,
                                        hbk_scope *scope, hbk_design *design, hbk_error *error);

/* A batch as the tally takes it, but for its arguments. */
hbk_tally_rows hbk_design_rows(const hbk_design *design, const hbk_table *batch,
                               const double *weights);

/* Adds `rows`, `groups`, `strata`, `interval`, `level` and findings on the design. */
void hbk_design_report(const hbk_design *design, const hbk_bounds_request *request, size_t rows,
                       hbk_result *result);

/* An estimate with its `se`. */
hbk_value *hbk_put_bounded(hbk_value *parent, const char *key, const hbk_bounded *bounded);

#endif
