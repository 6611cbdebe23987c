/* Sorting by a numeric key. A radix sort: `qsort` is ten times slower on the sizes met here. */
#ifndef HBK_BASE_SORT_H
#define HBK_BASE_SORT_H

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* An integer that orders as the double does, with -0 equal to 0 and NaN last. */
static inline uint64_t hbk_sort_key(double value) {
    uint64_t bits;
    value += 0.0;
    memcpy(&bits, &value, sizeof bits);
    return value != value ? UINT64_MAX : bits >> 63 ? ~bits : bits | 1ULL << 63;
}

static inline double hbk_sort_key_value(uint64_t key) {
    double value;
    key = key >> 63 ? key ^ 1ULL << 63 : ~key;
    memcpy(&value, &key, sizeof value);
    return value;
}

/* Sorts `keys` upward and moves `items`, which may be NULL, with them. Stable. O(count). */
HBK_MUST_USE hbk_status hbk_sort_keys(uint64_t *keys, uint32_t *items, size_t count,
                                      hbk_error *error);

/* Sorts in place, NaN last. */
HBK_MUST_USE hbk_status hbk_sort_numbers(double *values, size_t count, hbk_error *error);

/* Sets `order` to the indices of `values` from least to greatest; ties keep their order. */
HBK_MUST_USE hbk_status hbk_order_by(const double *values, size_t count, uint32_t *order,
                                     hbk_error *error);

#endif
