#include "base/isa.h"

#include <stdlib.h>
#include <string.h>

hbk_isa hbk_isa_best(void) {
#if defined(__x86_64__)
    if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512vbmi") &&
        __builtin_cpu_supports("avx512vbmi2"))
        return HBK_ISA_AVX512;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
        __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("pclmul"))
        return HBK_ISA_AVX2;
#endif
    return HBK_ISA_BASELINE;
}

hbk_status hbk_isa_choose(hbk_isa *isa, hbk_error *error) {
    static const char *const names[] = {"baseline", "avx2", "avx512"};
    const char *forced = getenv("HOLDBACK_ISA");
    *isa = hbk_isa_best();
    if (!forced || !*forced)
        return HBK_OK;
    for (size_t i = 0; i < HBK_COUNT(names); i++) {
        if (strcmp(forced, names[i]) != 0)
            continue;
        if (i > (size_t)*isa)
            return HBK_FAIL(error, HBK_BAD_USAGE, "HOLDBACK_ISA: this processor lacks %s", forced);
        *isa = (hbk_isa)i;
        return HBK_OK;
    }
    return HBK_FAIL(error, HBK_BAD_USAGE, "HOLDBACK_ISA: '%s' is not baseline, avx2 or avx512",
                    forced);
}
