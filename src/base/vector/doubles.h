/* What the compiler's operators lack for doubles. */
#ifndef HBK_BASE_VECTOR_DOUBLES_H
#define HBK_BASE_VECTOR_DOUBLES_H

#include "base/vector/core.h"

/* a * b + c. It rounds once where the instruction set can, so sets may differ in the last bit. */
HBK_INLINE hbk_vf64 hbk_multiply_add(hbk_vf64 a, hbk_vf64 b, hbk_vf64 c) {
#if defined(HBK_FOR_AVX512)
    return _mm512_fmadd_pd(a, b, c);
#elif defined(HBK_FOR_AVX2)
    return _mm256_fmadd_pd(a, b, c);
#else
    return a * b + c;
#endif
}

/* `chosen` in the lanes where a comparison gave `mask`, and `otherwise` elsewhere. */
HBK_INLINE hbk_vf64 hbk_choose_doubles(hbk_vi64 mask, hbk_vf64 chosen, hbk_vf64 otherwise) {
    return (hbk_vf64)((mask & (hbk_vi64)chosen) | (~mask & (hbk_vi64)otherwise));
}

#endif
