#include "split/units.h"

#include "base/sort.h"

#include <math.h>
#include <stdbool.h>

/* A unit above this share of the smallest part is dealt first, while the rest can even it out. */
static const double LARGE_SHARE = 0.1;

static uint32_t root_of(uint32_t *parents, uint32_t position) {
    while (parents[position] != position)
        position = parents[position] = parents[parents[position]];
    return position;
}

/* Each set's root is its first position. */
static hbk_status join_equal_keys(const uint64_t *keys, hbk_subset subset, uint32_t *parents,
                                  hbk_arena *arena, hbk_error *error) {
    uint64_t *sorted;
    uint32_t *positions;
    HBK_TRY(HBK_NEW_UNSET(arena, sorted, subset.count, error));
    HBK_TRY(HBK_NEW_UNSET(arena, positions, subset.count, error));
    for (uint32_t i = 0; i < subset.count; i++) {
        sorted[i] = keys[subset.rows[i]];
        positions[i] = i;
    }
    HBK_TRY(hbk_sort_keys(sorted, positions, subset.count, error));
    for (size_t i = 1; i < subset.count; i++) {
        if (sorted[i] == 0 || sorted[i] != sorted[i - 1])
            continue;
        const uint32_t a = root_of(parents, positions[i - 1]), b = root_of(parents, positions[i]);
        parents[HBK_MAX(a, b)] = HBK_MIN(a, b);
    }
    hbk_arena_release(arena, sorted);
    hbk_arena_release(arena, positions);
    return HBK_OK;
}

hbk_status hbk_units_find(const hbk_split_rules *rules, hbk_subset subset, hbk_arena *arena,
                          hbk_units *units, hbk_error *error) {
    uint32_t *unit_of;
    HBK_TRY(HBK_NEW_UNSET(arena, unit_of, subset.count, error));
    for (uint32_t i = 0; i < subset.count; i++)
        unit_of[i] = i;
    if (rules->groups)
        HBK_TRY(join_equal_keys(rules->groups, subset, unit_of, arena, error));
    if (rules->draws)
        HBK_TRY(join_equal_keys(rules->draws, subset, unit_of, arena, error));

    /* A parent comes before its child, so one pass turns parents into units. */
    *units = (hbk_units){0};
    for (uint32_t i = 0; i < subset.count; i++)
        unit_of[i] = unit_of[i] == i ? (uint32_t)units->count++ : unit_of[unit_of[i]];

    HBK_TRY(HBK_NEW(arena, units->starts, units->count + 2, error));
    HBK_TRY(HBK_NEW_UNSET(arena, units->members, subset.count, error));
    for (size_t i = 0; i < subset.count; i++)
        units->starts[unit_of[i] + 2]++;
    for (size_t unit = 0; unit < units->count; unit++)
        units->starts[unit + 2] += units->starts[unit + 1];
    for (uint32_t i = 0; i < subset.count; i++)
        units->members[units->starts[unit_of[i] + 1]++] = i;
    hbk_arena_release(arena, unit_of);
    return HBK_OK;
}

typedef struct dealer {
    const hbk_split_rules *rules;
    hbk_subset subset;
    const hbk_units *units;
    const double *shares;
    size_t part_count;
    double *stratum_rows;
    double *held;    /* rows of each stratum, for each part */
    double *in_hand; /* rows of each stratum in the unit being dealt */
    double part_rows[HBK_MOST_FOLDS];
} dealer;

static uint32_t stratum_at(const dealer *deal, uint32_t position) {
    return deal->rules->strata ? deal->rules->strata[deal->subset.rows[position]] : 0;
}

/* The part that is furthest below its share of the unit's strata, by Sainte-Lague's rule; of
 * equals, the one that is furthest below its share of all rows. */
static size_t neediest_part(const dealer *deal, const uint32_t *members, size_t size,
                            bool empty_only) {
    size_t best = 0;
    double least = INFINITY, least_rows = INFINITY;
    for (size_t part = 0; part < deal->part_count; part++) {
        if (empty_only && deal->part_rows[part] > 0)
            continue;
        double fullness = 0;
        for (size_t i = 0; i < size; i++) {
            const uint32_t stratum = stratum_at(deal, members[i]);
            const double rows = deal->stratum_rows[stratum];
            fullness +=
                (deal->held[stratum * deal->part_count + part] + deal->in_hand[stratum] / 2) /
                (rows * rows);
        }
        fullness /= deal->shares[part];
        const double rows = deal->part_rows[part] / deal->shares[part];
        if (fullness < least || (fullness == least && rows < least_rows)) {
            best = part;
            least = fullness;
            least_rows = rows;
        }
    }
    return best;
}

static void deal_unit(dealer *deal, uint32_t unit, size_t units_left, uint8_t *parts) {
    const uint32_t *members = deal->units->members + deal->units->starts[unit];
    const size_t size = deal->units->starts[unit + 1] - deal->units->starts[unit];
    size_t empty_parts = 0;
    for (size_t part = 0; units_left <= deal->part_count && part < deal->part_count; part++)
        empty_parts += deal->part_rows[part] == 0;
    for (size_t i = 0; i < size; i++)
        deal->in_hand[stratum_at(deal, members[i])]++;
    const size_t part = neediest_part(deal, members, size, units_left <= empty_parts);
    for (size_t i = 0; i < size; i++) {
        const uint32_t stratum = stratum_at(deal, members[i]);
        deal->in_hand[stratum] = 0;
        deal->held[stratum * deal->part_count + part]++;
        parts[members[i]] = (uint8_t)part;
    }
    deal->part_rows[part] += (double)size;
}

/* At random, but for the large units, which come first and largest first. */
static hbk_status order_units(const dealer *deal, hbk_random *random, hbk_arena *scratch,
                              uint32_t *order, hbk_error *error) {
    const hbk_units *units = deal->units;
    for (uint32_t unit = 0; unit < units->count; unit++)
        order[unit] = unit;
    hbk_random_shuffle(random, order, units->count);
    if (units->count == deal->subset.count)
        return HBK_OK;

    double large = INFINITY;
    for (size_t part = 0; part < deal->part_count; part++)
        large = fmin(large, LARGE_SHARE * deal->shares[part] * (double)deal->subset.count);
    uint64_t *keys;
    HBK_TRY(HBK_NEW_UNSET(scratch, keys, units->count, error));
    for (size_t i = 0; i < units->count; i++) {
        const uint32_t size = units->starts[order[i] + 1] - units->starts[order[i]];
        keys[i] = size > large ? UINT32_MAX - size : UINT32_MAX;
    }
    return hbk_sort_keys(keys, order, units->count, error);
}

hbk_status hbk_units_deal(const hbk_split_rules *rules, hbk_subset subset, const hbk_units *units,
                          const double *shares, size_t part_count, hbk_random *random,
                          hbk_arena *scratch, uint8_t *parts, hbk_error *error) {
    dealer deal = {rules, subset, units, shares, part_count};
    const size_t strata = rules->strata ? rules->stratum_count : 1;
    uint32_t *order;
    HBK_TRY(HBK_NEW(scratch, deal.stratum_rows, strata, error));
    HBK_TRY(HBK_NEW(scratch, deal.in_hand, strata, error));
    HBK_TRY(HBK_NEW(scratch, deal.held, strata * part_count, error));
    HBK_TRY(HBK_NEW_UNSET(scratch, order, units->count, error));
    for (uint32_t i = 0; i < subset.count; i++)
        deal.stratum_rows[stratum_at(&deal, i)]++;
    HBK_TRY(order_units(&deal, random, scratch, order, error));
    for (size_t i = 0; i < units->count; i++)
        deal_unit(&deal, order[i], units->count - i, parts);
    return HBK_OK;
}
