/* Bins for a category. New rows bring some new levels even when nothing has changed: as many as the
 * reference has rows whose level it holds only once (Good 1953). So those rows are the reference's
 * own share of new levels. */
#include "drift/bins.h"

#include "base/sort.h"

/* Noise in rarer levels would widen the interval by more than they can tell. */
#define LEAST_ROWS_FOR_A_BIN 20

typedef struct level {
    hbk_text name;
    double earlier, later; /* rows in the reference, and in the data */
    uint64_t group;        /* of its first row in the reference */
    bool repeated;         /* in the reference, beyond one row or group */
    uint8_t bin;
} level;

/* The reference's levels, then those that only the data have. */
typedef struct census {
    level *levels;
    size_t count;
    uint32_t *of_data; /* by the data's codes */
} census;

static void take_reference(const hbk_study *study, const hbk_column_sides *column, census *all) {
    const hbk_study_side *side = &study->reference;
    for (size_t code = 0; column->profile && code < all->count; code++) {
        all->levels[code].earlier = column->profile->shares[code] * (double)study->profile->rows;
        all->levels[code].repeated = all->levels[code].earlier > 1.5;
    }
    for (size_t row = 0; column->reference && row < side->table.rows; row++) {
        if (column->reference->codes[row] < 0 || (side->weights && side->weights[row] == 0))
            continue;
        level *met = &all->levels[column->reference->codes[row]];
        const uint64_t group = side->groups ? side->groups[row] : 0;
        if (met->earlier++ == 0)
            met->group = group;
        else
            met->repeated |= !group || group != met->group;
    }
}

static hbk_status take_census(const hbk_study *study, const hbk_column_sides *column,
                              hbk_arena *scratch, census *all, hbk_error *error) {
    static const hbk_dictionary none;
    const hbk_dictionary *later = column->data->levels;
    const hbk_dictionary *earlier = column->profile     ? column->input->levels
                                    : column->reference ? column->reference->levels
                                                        : &none;
    HBK_TRY(HBK_NEW(scratch, all->levels, earlier->count + later->count, error));
    HBK_TRY(HBK_NEW(scratch, all->of_data, later->count, error));
    for (all->count = 0; all->count < earlier->count; all->count++)
        all->levels[all->count].name = hbk_dictionary_level(earlier, (int32_t)all->count);
    take_reference(study, column, all);
    for (size_t code = 0; code < later->count; code++) {
        const hbk_text name = hbk_dictionary_level(later, (int32_t)code);
        const int32_t known = hbk_dictionary_find(earlier, name);
        all->of_data[code] = known < 0 ? (uint32_t)all->count++ : (uint32_t)known;
        all->levels[all->of_data[code]].name = name;
    }
    for (size_t row = 0; row < study->data.table.rows; row++)
        if (column->data->codes[row] >= 0)
            all->levels[all->of_data[column->data->codes[row]]].later++;
    return HBK_OK;
}

/* By the rows of both sides, since a level picked for being common on one would seem to fall. */
static hbk_status assign_bins(const hbk_study *study, census *all, hbk_arena *scratch,
                              hbk_bins *bins, hbk_error *error) {
    double *rarity;
    uint32_t *order;
    HBK_TRY(HBK_NEW_UNSET(scratch, rarity, all->count, error));
    HBK_TRY(HBK_NEW_UNSET(scratch, order, all->count, error));
    for (size_t i = 0; i < all->count; i++)
        rarity[i] = -all->levels[i].earlier - all->levels[i].later;
    HBK_TRY(hbk_order_by(rarity, all->count, order, error));
    for (size_t i = 0, next = HBK_BIN_FIRST; i < all->count; i++) {
        level *each = &all->levels[order[i]];
        if (hbk_study_has_reference(study) && each->earlier == 0) {
            each->bin = HBK_BIN_NEW;
            if (each->later > 0 && !bins->new_levels++)
                bins->levels[HBK_BIN_NEW] = each->name;
        } else if (next < HBK_BIN_RARE &&
                   (all->count < HBK_BINS / 4 || -rarity[order[i]] >= LEAST_ROWS_FOR_A_BIN)) {
            bins->levels[next] = each->name;
            each->bin = (uint8_t)next++;
        } else {
            each->bin = HBK_BIN_RARE;
        }
    }
    return HBK_OK;
}

static size_t earlier_bin(const level *each) {
    return each->repeated ? each->bin : HBK_BIN_NEW;
}

hbk_status hbk_count_levels(const hbk_study *study, const hbk_column_sides *column,
                            hbk_arena *scratch, hbk_bins *bins, hbk_histogram *histograms,
                            hbk_error *error) {
    census all;
    HBK_TRY(take_census(study, column, scratch, &all, error));
    HBK_TRY(assign_bins(study, &all, scratch, bins, error));
    if (column->profile) {
        histograms[0].weight[HBK_BIN_MISSING] = column->profile->missing;
        for (size_t code = 0; code < column->input->levels->count; code++)
            histograms[0].weight[earlier_bin(&all.levels[code])] += column->profile->shares[code];
    }
    for (size_t row = 0; column->reference && row < study->reference.table.rows; row++) {
        const int32_t code = column->reference->codes[row];
        hbk_count_row(study, &study->reference, row,
                      code < 0 ? HBK_BIN_MISSING : earlier_bin(&all.levels[code]), histograms);
    }
    for (size_t row = 0; row < study->data.table.rows; row++) {
        const int32_t code = column->data->codes[row];
        hbk_count_row(study, &study->data, row,
                      code < 0 ? HBK_BIN_MISSING : all.levels[all.of_data[code]].bin, histograms);
    }
    return HBK_OK;
}
