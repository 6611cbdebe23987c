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

/* Defines hbk_where_NAME(a, b, chosen, otherwise): `chosen` in the lanes where a `relation` b, and
 * `otherwise` elsewhere, which includes those where either is NaN. */
#if defined(HBK_FOR_AVX512)
#define HBK_DEFINE_WHERE(name, relation, predicate)                                                \
    HBK_INLINE hbk_vf64 hbk_where_##name(hbk_vf64 a, hbk_vf64 b, hbk_vf64 chosen,                  \
                                         hbk_vf64 otherwise) {                                     \
        return _mm512_mask_blend_pd(_mm512_cmp_pd_mask(a, b, predicate), otherwise, chosen);       \
    }
#else
#define HBK_DEFINE_WHERE(name, relation, predicate)                                                \
    HBK_INLINE hbk_vf64 hbk_where_##name(hbk_vf64 a, hbk_vf64 b, hbk_vf64 chosen,                  \
                                         hbk_vf64 otherwise) {                                     \
        const hbk_vi64 holds = (hbk_vi64)(a relation b);                                           \
        return (hbk_vf64)((holds & (hbk_vi64)chosen) | (~holds & (hbk_vi64)otherwise));            \
    }
#endif
HBK_DEFINE_WHERE(less, <, _CMP_LT_OQ)
HBK_DEFINE_WHERE(at_most, <=, _CMP_LE_OQ)

#endif
