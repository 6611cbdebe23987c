/* The vector layer: one register of each element type, as wide as the instruction set that the
 * including kernel is compiled for. Arithmetic, comparison and indexing are the compiler's own
 * operators. Only the headers in this folder may test for an instruction set. */
#ifndef HBK_BASE_VECTOR_CORE_H
#define HBK_BASE_VECTOR_CORE_H

#include "base/isa.h"

#include <stdint.h>

#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#if defined(HBK_FOR_AVX512)
#define HBK_VECTOR_BYTES 64
#elif defined(HBK_FOR_AVX2)
#define HBK_VECTOR_BYTES 32
#else
#define HBK_VECTOR_BYTES 16
#endif

#define HBK_LANES(element) (HBK_VECTOR_BYTES / sizeof(element))
#define HBK_INLINE static inline __attribute__((always_inline))

/* Defines hbk_vNAME, with hbk_load_NAME, hbk_store_NAME (any alignment) and hbk_splat_NAME. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `element` is a type */
#define HBK_DEFINE_VECTOR(name, element)                                                           \
    typedef element hbk_v##name __attribute__((vector_size(HBK_VECTOR_BYTES)));                    \
    typedef hbk_v##name hbk_unaligned_##name __attribute__((aligned(1), may_alias));               \
    HBK_INLINE hbk_v##name hbk_load_##name(const void *from) {                                     \
        return *(const hbk_unaligned_##name *)from;                                                \
    }                                                                                              \
    HBK_INLINE void hbk_store_##name(void *to, hbk_v##name vector) {                               \
        *(hbk_unaligned_##name *)to = vector;                                                      \
    }                                                                                              \
    HBK_INLINE hbk_v##name hbk_splat_##name(element value) {                                       \
        return value - (hbk_v##name){0};                                                           \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

HBK_DEFINE_VECTOR(u8, uint8_t)
HBK_DEFINE_VECTOR(u16, uint16_t)
HBK_DEFINE_VECTOR(i32, int32_t)
HBK_DEFINE_VECTOR(u32, uint32_t)
HBK_DEFINE_VECTOR(i64, int64_t)
HBK_DEFINE_VECTOR(u64, uint64_t)
HBK_DEFINE_VECTOR(f32, float)
HBK_DEFINE_VECTOR(f64, double)

#endif
