/* The columns of logs that are read as a table, and the role of each. */
#ifndef HBK_LOG_COLUMNS_H
#define HBK_LOG_COLUMNS_H

#include "log/database.h"
#include "table/dictionary.h"

#include <holdback/operation.h>

/* In the table's order. The inputs follow. */
typedef enum hbk_log_column {
    HBK_LOG_ID,
    HBK_LOG_TIME,
    HBK_LOG_UNIT,
    HBK_LOG_SCORE,
    HBK_LOG_SHADOW_SCORE,
    HBK_LOG_INTENDED,
    HBK_LOG_ACTION,
    HBK_LOG_PROPENSITY,
    HBK_LOG_DRAW,
    HBK_LOG_REASON,
    HBK_LOG_MODEL,
    HBK_LOG_SHADOW,
    HBK_LOG_POLICY,
    HBK_LOG_OVERRIDE,
    HBK_LOG_OVERRIDE_NOTE,
    HBK_LOG_OBSERVED,
    HBK_LOG_LABEL,
    HBK_LOG_UNCOUNTED_LABEL,
    HBK_LOG_REPORTED,
    HBK_LOG_FEATURES,
    HBK_LOG_COLUMNS
} hbk_log_column;

typedef struct hbk_log_columns {
    const char *own[HBK_LOG_COLUMNS]; /* `log_` goes before a name that an input has taken */
    size_t own_count;
    hbk_dictionary inputs; /* less those that an own column repeats */
    hbk_argument *roles;   /* ends with a NULL name */
    size_t role_count, role_capacity;
} hbk_log_columns;

HBK_MUST_USE hbk_status hbk_log_columns_find(hbk_log *const *logs, size_t count, bool with_features,
                                             hbk_arena *arena, hbk_log_columns *columns,
                                             hbk_error *error);

#endif
