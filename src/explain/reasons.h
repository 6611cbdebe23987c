/* Each row's largest effects, as columns that people can read. */
#ifndef HBK_EXPLAIN_REASONS_H
#define HBK_EXPLAIN_REASONS_H

#include "explain/explainer.h"

enum {
    HBK_REASON_COLUMNS = 3 /* reason_N, value_N and effect_N */
};

/* Fills those for each of the `top` effects that are largest in size, and then `others`, the sum of
 * the rest. The levels of `names` are the inputs' names, and `top` is at most their number. An
 * effect of 0 is no reason: its name and value are empty. */
HBK_MUST_USE hbk_status hbk_top_reasons(const hbk_table *inputs, const hbk_dictionary *names,
                                        const double *effects, size_t top, hbk_arena *arena,
                                        hbk_column *columns, hbk_error *error);

#endif
