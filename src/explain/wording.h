/* Reading the words that a user has chosen for a model's columns. */
#ifndef HBK_EXPLAIN_WORDING_H
#define HBK_EXPLAIN_WORDING_H

#include "base/options.h"
#include "model/annotations.h"

/* Finds an input as a table's column is found. The error names `option` and suggests a column. */
HBK_MUST_USE hbk_status hbk_input_named(const hbk_featurizer *featurizer, const char *option,
                                        const char *name, size_t *input, hbk_error *error);

/* Reads a table with the column `column`, and any of `value`, `name`, `code`, `sentence`, `hidden`
 * and `fixed`. What `wording` held is replaced, but a hidden or fixed column stays so. */
HBK_MUST_USE hbk_status hbk_wording_read(const hbk_featurizer *featurizer, hbk_source *source,
                                         hbk_arena *arena, hbk_wording *wording, hbk_error *error);

/* Marks more columns as hidden and as fixed. */
HBK_MUST_USE hbk_status hbk_wording_mark(const hbk_featurizer *featurizer, hbk_list hidden,
                                         hbk_list fixed, hbk_arena *arena, hbk_wording *wording,
                                         hbk_error *error);

#endif
