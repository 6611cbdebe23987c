#include "base/sort.h"

#include "base/arena.h"

enum {
    FEW = 32,
    MOST_BITS = 11
};

typedef struct run {
    uint64_t *keys;
    uint32_t *items;
} run;

static run skip(run whole, size_t count) {
    return (run){whole.keys + count, whole.items ? whole.items + count : NULL};
}

static void insertion_sort(run data, size_t count) {
    for (size_t i = 1; i < count; i++) {
        const uint64_t key = data.keys[i];
        const uint32_t item = data.items ? data.items[i] : 0;
        size_t j = i;
        for (; j > 0 && data.keys[j - 1] > key; j--) {
            data.keys[j] = data.keys[j - 1];
            if (data.items)
                data.items[j] = data.items[j - 1];
        }
        data.keys[j] = key;
        if (data.items)
            data.items[j] = item;
    }
}

/* Spreads the keys over buckets that divide their range evenly, then sorts each bucket. Every
 * level takes at least five bits of the range, which bounds the depth. */
static void sort_run(run data, run spare, size_t count) {
    if (count <= FEW) {
        insertion_sort(data, count);
        return;
    }
    uint64_t least = UINT64_MAX, greatest = 0;
    for (size_t i = 0; i < count; i++) {
        least = HBK_MIN(least, data.keys[i]);
        greatest = HBK_MAX(greatest, data.keys[i]);
    }
    if (least == greatest)
        return;
    const int bits = HBK_MIN(MOST_BITS, 64 - __builtin_clzll(count));
    const int shift = HBK_MAX(0, 64 - __builtin_clzll(greatest - least) - bits);
    const size_t buckets = (size_t)((greatest - least) >> shift) + 1;
    size_t ends[(1 << MOST_BITS) + 1];
    memset(ends, 0, (buckets + 1) * sizeof *ends);
    for (size_t i = 0; i < count; i++)
        ends[((data.keys[i] - least) >> shift) + 1]++;
    for (size_t bucket = 1; bucket < buckets; bucket++)
        ends[bucket] += ends[bucket - 1];
    for (size_t i = 0; i < count; i++) {
        const size_t to = ends[(data.keys[i] - least) >> shift]++;
        spare.keys[to] = data.keys[i];
        if (data.items)
            spare.items[to] = data.items[i];
    }
    memcpy(data.keys, spare.keys, count * sizeof *data.keys);
    if (data.items)
        memcpy(data.items, spare.items, count * sizeof *data.items);
    for (size_t bucket = 0, start = 0; bucket < buckets; start = ends[bucket++])
        if (ends[bucket] - start > 1)
            sort_run(skip(data, start), spare, ends[bucket] - start);
}

hbk_status hbk_sort_keys(uint64_t *keys, uint32_t *items, size_t count, hbk_error *error) {
    hbk_arena arena = {0};
    hbk_status status = HBK_OK;
    run spare = {0};
    if (count > FEW) {
        HBK_TRY_OR_CLEANUP(HBK_NEW_UNSET(&arena, spare.keys, count, error));
        HBK_TRY_OR_CLEANUP(HBK_NEW_UNSET(&arena, spare.items, items ? count : 0, error));
    }
    sort_run((run){keys, items}, spare, count);
cleanup:
    hbk_arena_free(&arena);
    return status;
}

/* Sorts the values' keys; fills `sorted` and `order` where they are not NULL. */
static hbk_status sort_values(const double *values, size_t count, double *sorted, uint32_t *order,
                              hbk_error *error) {
    hbk_arena arena = {0};
    uint64_t *keys;
    HBK_TRY(HBK_NEW_UNSET(&arena, keys, count, error));
    for (size_t i = 0; i < count; i++)
        keys[i] = hbk_sort_key(values[i]);
    for (size_t i = 0; order && i < count; i++)
        order[i] = (uint32_t)i;
    const hbk_status status = hbk_sort_keys(keys, order, count, error);
    for (size_t i = 0; sorted && i < count; i++)
        sorted[i] = hbk_sort_key_value(keys[i]);
    hbk_arena_free(&arena);
    return status;
}

hbk_status hbk_sort_numbers(double *values, size_t count, hbk_error *error) {
    return sort_values(values, count, values, NULL, error);
}

hbk_status hbk_order_by(const double *values, size_t count, uint32_t *order, hbk_error *error) {
    return sort_values(values, count, NULL, order, error);
}
