/* The --time and --gap of a split. */
#ifndef HBK_WORKFLOW_GAP_H
#define HBK_WORKFLOW_GAP_H

#include "base/options.h"
#include "split/split.h"
#include "table/table.h"

/* The entry for the table of a struct with the member `const char *gap`. */
#define HBK_GAP(options_type)                                                                      \
    {                                                                                              \
        "gap", HBK_OPTION_TEXT, offsetof(options_type, gap), "7d|N",                               \
            "leave out this much --time between training rows and held-out ones"                   \
    }

/* Reads a duration; or a plain number, if the times are plain numbers too. `text` may be NULL, for
 * no gap. `time` is the column as its own type, or NULL if there is none. */
HBK_MUST_USE hbk_status hbk_read_gap(const char *text, const hbk_column *time, double *gap,
                                     hbk_error *error);

/* Whether the gap, which may be NULL, is a length of time such as 7d. */
bool hbk_gap_is_duration(const char *text);

/* Fails, naming the place, if one of these rows has no time. */
HBK_MUST_USE hbk_status hbk_require_times(const hbk_table *table, const char *column,
                                          const double *times, hbk_subset rows, hbk_error *error);

#endif
