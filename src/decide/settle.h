/* The part of a decision that needs the log: the switch, the caps, and whether the id is new. */
#ifndef HBK_DECIDE_SETTLE_H
#define HBK_DECIDE_SETTLE_H

#include "decide/case.h"

/* Settles and logs a case, inside a transaction. `*layout` starts as 0 and is passed from case to
 * case, until something is rolled back. */
HBK_MUST_USE hbk_status hbk_settle_case(hbk_log *log, hbk_case *opened, uint64_t *layout,
                                        hbk_error *error);

/* Settles the cases in a transaction of their own. `*failed` is set to the index of the case that
 * was at fault, or else to `count`. */
HBK_MUST_USE hbk_status hbk_commit_cases(hbk_decider *decider, hbk_case *cases, size_t count,
                                         size_t *failed, hbk_error *error);

/* Fails unless the decider has a policy and a log. */
HBK_MUST_USE hbk_status hbk_require_log(const hbk_decider *decider, hbk_error *error);

#endif
