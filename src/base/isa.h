/* Choosing a kernel at run time.
 *
 * A file named NAME.kernel.c is compiled once for each instruction set. It defines
 * `HBK_KERNEL(hbk_rank_values)`, its header says `HBK_DECLARE_KERNEL(void, hbk_rank_values, (...))`
 * and a caller writes `HBK_CHOOSE(isa, hbk_rank_values)(...)`. */
#ifndef HBK_BASE_ISA_H
#define HBK_BASE_ISA_H

#include "base/error.h"

typedef enum hbk_isa {
    HBK_ISA_BASELINE, /* SSE2 or NEON */
    HBK_ISA_AVX2,     /* with FMA, BMI2 and PCLMUL */
    HBK_ISA_AVX512,   /* with BW, DQ, VL, VBMI and VBMI2: Ice Lake, Zen 4 and later */
} hbk_isa;

/* The best that this processor runs. */
hbk_isa hbk_isa_best(void);

/* The best, or the one that HOLDBACK_ISA forces. */
HBK_MUST_USE hbk_status hbk_isa_choose(hbk_isa *isa, hbk_error *error);

#if defined(__x86_64__)
#define HBK_DECLARE_KERNEL(returned, name, parameters)                                             \
    returned name##_baseline parameters;                                                           \
    returned name##_avx2 parameters;                                                               \
    returned name##_avx512 parameters
#define HBK_CHOOSE(isa, name)                                                                      \
    ((isa) == HBK_ISA_AVX512 ? name##_avx512                                                       \
     : (isa) == HBK_ISA_AVX2 ? name##_avx2                                                         \
                             : name##_baseline)
#else
#define HBK_DECLARE_KERNEL(returned, name, parameters) returned name##_baseline parameters
#define HBK_CHOOSE(isa, name) ((void)(isa), name##_baseline)
#endif

#if defined(HBK_FOR_AVX512)
#define HBK_KERNEL(name) name##_avx512
#elif defined(HBK_FOR_AVX2)
#define HBK_KERNEL(name) name##_avx2
#else
#define HBK_KERNEL(name) name##_baseline
#endif

#endif
