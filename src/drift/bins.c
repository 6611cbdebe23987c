#include "drift/bins.h"

#include "base/sort.h"
#include "stats/key_index.h"

enum {
    EDGE_SAMPLE = 4096,
    BLOCK = 256
};

/* To a float's 24 bits, so that a float32 frame and a file of the same values tie. */
static inline double rounded(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    bits = (bits + (1ULL << 28)) & ~((1ULL << 29) - 1);
    memcpy(&value, &bits, sizeof bits);
    return value;
}

static inline double value_at(hbk_reading reading, const hbk_column *column, size_t row) {
    if (reading == HBK_AS_NUMBERS)
        return hbk_number_at(column, row);
    if (hbk_cell_is_missing(column, row))
        return NAN;
    return reading == HBK_AS_LENGTHS ? (double)hbk_text_at(column, row).length : 0;
}

static void add_edge(hbk_bins *bins, double value) {
    if (!isnan(value) && (!bins->edge_count || rounded(value) > bins->edges[bins->edge_count - 1]))
        bins->edges[bins->edge_count++] = rounded(value);
}

/* Each row is drawn from a stretch of its own, at a place that no cycle in the rows can follow. */
static hbk_status find_edges(const hbk_column *column, size_t rows, hbk_bins *bins,
                             hbk_error *error) {
    double values[EDGE_SAMPLE];
    size_t count = 0;
    for (size_t i = 0, stretches = HBK_MIN(rows, EDGE_SAMPLE); i < stretches; i++) {
        const size_t start = i * rows / stretches, end = (i + 1) * rows / stretches;
        for (size_t tried = 0; tried < end - start; tried++) {
            values[count] = value_at(bins->reading, column,
                                     start + (hbk_scramble(i) / 2 + tried) % (end - start));
            if (!isnan(values[count])) {
                count++;
                break;
            }
        }
    }
    HBK_TRY(hbk_sort_numbers(values, count, error));
    for (size_t q = 0; count && q < HBK_PROFILE_QUANTILES; q++)
        add_edge(bins, values[q * (count - 1) / (HBK_PROFILE_QUANTILES - 1)]);
    return HBK_OK;
}

static inline size_t bin_of(const double *edges, double value) {
    const double level = rounded(value);
    size_t below = 0;
    for (size_t step = HBK_EDGE_ROOM / 2; step; step /= 2)
        below += (size_t)(edges[below + step - 1] < level) * step;
    return isnan(value) ? HBK_BIN_MISSING : HBK_BIN_FIRST + 2 * below + (edges[below] == level);
}

static void count_values(const hbk_study *study, const hbk_study_side *side,
                         const hbk_column *column, const hbk_bins *bins,
                         hbk_histogram *histograms) {
    double values[BLOCK];
    uint8_t found[BLOCK];
    for (size_t start = 0; start < side->table.rows; start += BLOCK) {
        const size_t count = HBK_MIN(BLOCK, side->table.rows - start);
        for (size_t i = 0; i < count; i++)
            values[i] = value_at(bins->reading, column, start + i);
        for (size_t i = 0; i < count; i++)
            found[i] = (uint8_t)bin_of(bins->edges, values[i]);
        for (size_t i = 0; i < count; i++)
            hbk_count_row(study, side, start + i, found[i], histograms);
    }
}

/* Without ranks in the file, a quantile's place is known only to within one step. */
static void count_profile(const hbk_profile *whole, const hbk_input_profile *profile,
                          hbk_bins *bins, hbk_histogram *histogram) {
    const double step = 1.0 / (HBK_PROFILE_QUANTILES - 1), present = 1 - profile->missing;
    const bool ranked = whole->effective_rows > 0;
    double passed = 0;
    for (size_t q = 0; bins->reading == HBK_AS_NUMBERS && q < HBK_PROFILE_QUANTILES; q++) {
        const size_t known = bins->edge_count;
        add_edge(bins, profile->quantiles[q]);
        if (!bins->edge_count)
            continue;
        const double below = fmax(passed, ranked ? profile->below[q] : (double)q * step);
        const double at_most = fmax(below, ranked ? profile->at_most[q] : below);
        const size_t at = HBK_BIN_FIRST + 2 * bins->edge_count - 1;
        histogram->weight[at - (bins->edge_count > known)] += present * (below - passed);
        histogram->weight[at] += present * (at_most - below);
        passed = at_most;
    }
    if (!bins->edge_count)
        histogram->weight[HBK_BIN_FIRST] = present;
    histogram->weight[HBK_BIN_MISSING] = profile->missing;
    bins->slack = ranked ? 0 : step;
}

static void spread_profile(const hbk_profile *profile, hbk_type type, hbk_histogram *histogram) {
    const double rows = (double)profile->rows;
    const double sampled = type == HBK_NUMBER || type == HBK_TIME ? HBK_PROFILE_SAMPLE : rows;
    const double effective =
        (profile->effective_rows > 0 ? profile->effective_rows : rows) * fmin(1, sampled / rows);
    for (size_t bin = 0; bin < HBK_BINS; bin++)
        histogram->spread[bin] = histogram->weight[bin] / effective;
}

static hbk_status count_numbers(const hbk_study *study, const hbk_column_sides *column,
                                hbk_bins *bins, hbk_histogram *histograms, hbk_error *error) {
    if (column->profile)
        count_profile(study->profile, column->profile, bins, &histograms[0]);
    else if (column->reference)
        HBK_TRY(find_edges(column->reference, study->reference.table.rows, bins, error));
    else
        HBK_TRY(find_edges(column->data, study->data.table.rows, bins, error));
    for (size_t i = bins->edge_count; i < HBK_EDGE_ROOM; i++)
        bins->edges[i] = NAN; /* neither below nor equal to any value */
    if (column->reference)
        count_values(study, &study->reference, column->reference, bins, histograms);
    count_values(study, &study->data, column->data, bins, histograms);
    return HBK_OK;
}

hbk_status hbk_count_column(const hbk_study *study, const hbk_column_sides *column,
                            hbk_arena *scratch, hbk_bins *bins, hbk_histogram *histograms,
                            hbk_error *error) {
    HBK_TRY(bins->reading == HBK_AS_LEVELS
                ? hbk_count_levels(study, column, scratch, bins, histograms, error)
                : count_numbers(study, column, bins, histograms, error));
    if (column->profile)
        spread_profile(study->profile, column->input->type, &histograms[0]);
    return HBK_OK;
}
