/* Trees draw features, and break ties, by position. Grown on features in order of name, they do not
 * depend on the order of a table's columns. */
#ifndef HBK_LEARN_NAME_ORDER_H
#define HBK_LEARN_NAME_ORDER_H

#include "learn/learner.h"

/* Sets `(*order)[i]` to the column whose name comes i-th: shorter names first, so c2 before c10. */
HBK_MUST_USE hbk_status hbk_order_by_name(const hbk_table *features, hbk_arena *arena,
                                          uint32_t **order, hbk_error *error);

/* A view of `data` with its columns in that order. */
HBK_MUST_USE hbk_status hbk_dataset_in_order(const hbk_dataset *data, const uint32_t *order,
                                             hbk_arena *arena, hbk_dataset *ordered,
                                             hbk_error *error);

/* Makes trees that were grown on such a view, and their importance, refer to the table itself. */
HBK_MUST_USE hbk_status hbk_restore_order(const uint32_t *order, size_t count, hbk_arena *arena,
                                          hbk_fit *fit, hbk_error *error);

#endif
