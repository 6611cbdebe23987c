/* Deciding what a column is good for, from its name and its rows with weight. */
#ifndef HBK_LEARN_COLUMN_KIND_H
#define HBK_LEARN_COLUMN_KIND_H

#include "table/table.h"

typedef enum hbk_column_kind {
    HBK_COLUMN_USABLE,
    HBK_COLUMN_FREE_TEXT, /* a category whose levels hardly repeat, but whose words may */
    HBK_COLUMN_CONSTANT,
    HBK_COLUMN_IDENTIFIER,
} hbk_column_kind;

HBK_MUST_USE hbk_status hbk_column_kind_of(const hbk_column *column, const uint32_t *rows,
                                           size_t count, hbk_column_kind *kind, hbk_error *error);

/* Such as `id`, `order_no`, `customerID` and `RowNumber`, or pandas's `Unnamed: 0`. */
bool hbk_is_named_as_identifier(const char *name);

#endif
