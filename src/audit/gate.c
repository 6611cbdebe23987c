#include "audit/gate.h"

#include <string.h>

static const char *const severities[] = {HBK_SEVERITY_NAMES, NULL};

const hbk_option hbk_gate_declared[] = {
    {"fail-on", HBK_OPTION_CHOICE, 0, NULL,
     "exit with status 3 if a finding is this severe or more", .choices = severities},
    {0},
};

void hbk_apply_gate(hbk_result *result, int fail_on) {
    if (fail_on == HBK_UNSET || result->incomplete)
        return;
    size_t count = 0;
    for (const hbk_value *finding = result->findings.first; finding; finding = finding->next)
        for (int severity = fail_on; severities[severity]; severity++)
            count += strcmp(hbk_member(finding, "severity")->text, severities[severity]) == 0;
    hbk_value *gate = hbk_detail(hbk_put_object(&result->root, "gate"));
    hbk_put_text(gate, "fail_on", severities[fail_on]);
    hbk_put_count(gate, "findings", count);
    hbk_put_flag(gate, "passed", count == 0);
    if (count)
        hbk_summarise(result, "The gate failed: %zu finding%s --fail-on %s.", count,
                      count == 1 ? " reaches" : "s reach", severities[fail_on]);
    else
        hbk_summarise(result, "The gate held: no finding reaches --fail-on %s.",
                      severities[fail_on]);
}
