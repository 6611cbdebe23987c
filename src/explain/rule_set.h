/* Short rules that describe which rows a model flags. */
#ifndef HBK_EXPLAIN_RULE_SET_H
#define HBK_EXPLAIN_RULE_SET_H

#include "explain/inquiry.h"

/* Finds `inquiry->rules` on two thirds of the reference rows, measures them on the rest, and
 * reports both. The widest rule that is precise enough is taken, its rows are set aside, and so on
 * (sequential covering; Fürnkranz 1999). */
HBK_MUST_USE hbk_status hbk_find_rules(hbk_inquiry *inquiry, hbk_error *error);

#endif
