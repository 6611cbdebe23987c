/* --fail-on, which makes a command a gate for continuous integration. */
#ifndef HBK_AUDIT_GATE_H
#define HBK_AUDIT_GATE_H

#include "base/options.h"
#include "base/result.h"

extern const hbk_option hbk_gate_declared[];

/* The entry for the table of a struct with the member `int fail_on`. */
#define HBK_GATE(options_type)                                                                     \
    { "Gate", .offset = offsetof(options_type, fail_on), .members = hbk_gate_declared }

/* Call it after the last finding. Unless `fail_on` is HBK_UNSET, it adds `gate` to the result, and
 * `hbk_result_passed` is then false if some finding is that severe or more. */
void hbk_apply_gate(hbk_result *result, int fail_on);

#endif
