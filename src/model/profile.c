#include "model/profile.h"

#include "base/sort.h"
#include "table/canonical.h"

#include <stdlib.h>

enum {
    FINGERPRINT_SIZE = 512, /* or more, to hold one row in ROWS_PER_HASH */
    ROWS_PER_HASH = 512,
    MOST_INPUTS_HASHED = 24,
    BLOCK = 256,
    MOST_ROWS_COMPARED = 16384
};

static uint64_t mix(uint64_t bits) {
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

/* So that a file and a float32 frame of the same rows agree; -0 is 0, and every NaN is one. */
static uint32_t float_bits(float value) {
    uint32_t bits;
    value += 0.0F;
    memcpy(&bits, &value, sizeof bits);
    return value == value ? bits : UINT32_MAX;
}

static uint64_t cell_bits(hbk_type type, const hbk_column *column, size_t row) {
    if (type == HBK_NUMBER)
        return float_bits((float)hbk_number_at(column, row));
    if (type == HBK_CATEGORY)
        return (uint32_t)HBK_MAX(column->codes[row], HBK_MISSING_CODE);
    return type == HBK_TIME ? hbk_sort_key(column->numbers[row])
                            : hbk_level_key(hbk_trim(hbk_text_at(column, row)));
}

/* Model files hold these hashes, so they must not change. */
static void hash_rows(const hbk_featurizer *featurizer, const hbk_table *inputs, size_t start,
                      size_t count, uint64_t *restrict hashes) {
    memset(hashes, 0, count * sizeof *hashes);
    for (size_t i = 0; i < HBK_MIN(featurizer->input_count, MOST_INPUTS_HASHED); i++) {
        const hbk_column column = hbk_column_from(&inputs->columns[i], start);
        const hbk_type type = featurizer->inputs[i].type;
        for (size_t row = 0; row < count; row++)
            hashes[row] = (hashes[row] ^ hashes[row] >> 29 ^ cell_bits(type, &column, row)) *
                          0x9e3779b97f4a7c15;
    }
    for (size_t row = 0; row < count; row++)
        hashes[row] = mix(hashes[row]);
}

static hbk_status take_fingerprint(const hbk_featurizer *featurizer, const hbk_table *inputs,
                                   const double *weights, hbk_arena *arena, hbk_profile *profile,
                                   hbk_error *error) {
    const size_t wanted = HBK_MAX(FINGERPRINT_SIZE, profile->rows / ROWS_PER_HASH);
    const uint64_t bound =
        wanted >= profile->rows ? UINT64_MAX : UINT64_MAX / profile->rows * wanted;
    uint64_t *kept = NULL, hashes[BLOCK];
    size_t count = 0, capacity = 0, distinct = 0;
    for (size_t start = 0; start < inputs->rows; start += BLOCK) {
        const size_t rows = HBK_MIN(BLOCK, inputs->rows - start);
        HBK_TRY(HBK_RESERVE(arena, kept, capacity, count + rows, error));
        hash_rows(featurizer, inputs, start, rows, hashes);
        for (size_t row = 0; row < rows; row++)
            if (hashes[row] <= bound && (!weights || weights[start + row] > 0))
                kept[count++] = hashes[row];
    }
    HBK_TRY(hbk_sort_keys(kept, NULL, count, error));
    for (size_t i = 0; i < count; i++)
        if (i == 0 || kept[i] != kept[distinct - 1])
            kept[distinct++] = kept[i];
    profile->fingerprint = kept;
    profile->fingerprint_count =
        distinct * 5 >= count * 4 && distinct * 2 >= HBK_MIN(wanted, profile->rows) ? distinct : 0;
    return HBK_OK;
}

/* Evenly spaced among the rows that have weight. */
typedef struct sample {
    uint32_t rows[HBK_PROFILE_SAMPLE], present[HBK_PROFILE_SAMPLE];
    uint64_t keys[HBK_PROFILE_SAMPLE];
    size_t count;
} sample;

static double weight_of(const double *weights, size_t row) {
    return weights ? weights[row] : 1;
}

static void find_ranks(const sample *drawn, size_t count, const double *weights, double total,
                       hbk_input_profile *profile) {
    double passed = 0;
    for (size_t q = 0, i = 0; count && q < HBK_PROFILE_QUANTILES; q++) {
        const uint64_t key = hbk_sort_key(profile->quantiles[q]);
        const bool tied = q > 0 && profile->quantiles[q] == profile->quantiles[q - 1];
        while (i < count && drawn->keys[i] < key)
            passed += weight_of(weights, drawn->present[i++]);
        profile->below[q] = tied ? profile->below[q - 1] : passed / total;
        while (i < count && drawn->keys[i] == key)
            passed += weight_of(weights, drawn->present[i++]);
        profile->at_most[q] = passed / total;
    }
}

static hbk_status find_quantiles(const hbk_column *column, const double *weights, sample *drawn,
                                 hbk_input_profile *profile, hbk_error *error) {
    size_t count = 0;
    double present = 0, missing = 0;
    for (size_t i = 0; i < drawn->count; i++) {
        const double value = hbk_number_at(column, drawn->rows[i]);
        *(isnan(value) ? &missing : &present) += weight_of(weights, drawn->rows[i]);
        drawn->keys[count] = hbk_sort_key(value);
        drawn->present[count] = drawn->rows[i];
        count += !isnan(value);
    }
    profile->missing = missing / (missing + present);
    HBK_TRY(hbk_sort_keys(drawn->keys, drawn->present, count, error));
    double below = 0;
    for (size_t q = 0, i = 0; count && q < HBK_PROFILE_QUANTILES; q++) {
        const double rank = present * (double)q / (HBK_PROFILE_QUANTILES - 1);
        while (i + 1 < count && below + weight_of(weights, drawn->present[i]) <= rank)
            below += weight_of(weights, drawn->present[i++]);
        profile->quantiles[q] = hbk_sort_key_value(drawn->keys[i]);
    }
    find_ranks(drawn, count, weights, present, profile);
    return HBK_OK;
}

static hbk_status find_shares(const hbk_input *input, const hbk_column *column, size_t rows,
                              const double *weights, hbk_arena *arena, hbk_input_profile *profile,
                              hbk_error *error) {
    const size_t levels = input->levels ? input->levels->count : 0;
    double *shares, total = 0, missing = 0;
    HBK_TRY(HBK_NEW(arena, shares, levels, error));
    for (size_t row = 0; row < rows; row++) {
        const double weight = weight_of(weights, row);
        total += weight;
        if (input->levels ? column->codes[row] < 0 : hbk_text_at(column, row).length == 0)
            missing += weight;
        else if (input->levels)
            shares[column->codes[row]] += weight;
    }
    for (size_t i = 0; i < levels; i++)
        shares[i] /= total;
    profile->missing = missing / total;
    profile->shares = input->levels ? shares : NULL;
    return HBK_OK;
}

hbk_status hbk_profile_make(const hbk_featurizer *featurizer, const hbk_table *table,
                            const double *weights, hbk_arena *arena, hbk_profile *profile,
                            hbk_error *error) {
    hbk_table inputs;
    hbk_input_profile *each;
    sample *drawn;
    HBK_TRY(hbk_featurizer_bind(featurizer, table, arena, &inputs, error));
    HBK_TRY(HBK_NEW(arena, each, featurizer->input_count, error));
    HBK_TRY(HBK_NEW(arena, drawn, 1, error));
    *profile = (hbk_profile){.inputs = each};
    double total = 0, squares = 0;
    for (size_t row = 0; row < table->rows; row++) {
        const double weight = weight_of(weights, row);
        profile->rows += weight > 0;
        total += weight;
        squares += weight * weight;
    }
    profile->effective_rows = squares > 0 ? total * total / squares : 0;
    for (size_t row = 0, seen = 0; row < table->rows; row++)
        if (weight_of(weights, row) > 0 &&
            seen++ * HBK_PROFILE_SAMPLE >= drawn->count * profile->rows)
            drawn->rows[drawn->count++] = (uint32_t)row;

    for (size_t i = 0; i < featurizer->input_count; i++) {
        const hbk_input *input = &featurizer->inputs[i];
        for (size_t q = 0; q < HBK_PROFILE_QUANTILES; q++)
            each[i].quantiles[q] = NAN;
        if (input->type == HBK_NUMBER || input->type == HBK_TIME)
            HBK_TRY(find_quantiles(&inputs.columns[i], weights, drawn, &each[i], error));
        else
            HBK_TRY(find_shares(input, &inputs.columns[i], table->rows, weights, arena, &each[i],
                                error));
    }
    hbk_arena_release(arena, drawn);
    return take_fingerprint(featurizer, &inputs, weights, arena, profile, error);
}

static int compare_hashes(const void *a, const void *b) {
    const uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;
    return (first > second) - (first < second);
}

/* The fingerprint holds every training hash up to its last, so for a row that hashes that low it
 * says for certain whether the row was trained on. Those rows are a random sample. */
void hbk_overlap_add(hbk_overlap *overlap, const hbk_featurizer *featurizer,
                     const hbk_profile *profile, const hbk_table *inputs) {
    const size_t count = profile->fingerprint_count;
    uint64_t hashes[BLOCK];
    for (size_t start = 0; count && start < inputs->rows && overlap->rows < MOST_ROWS_COMPARED;
         start += BLOCK) {
        const size_t rows =
            HBK_MIN(HBK_MIN(BLOCK, inputs->rows - start), MOST_ROWS_COMPARED - overlap->rows);
        hash_rows(featurizer, inputs, start, rows, hashes);
        overlap->rows += rows;
        for (size_t row = 0; row < rows; row++) {
            if (hashes[row] > profile->fingerprint[count - 1])
                continue;
            overlap->sampled++;
            overlap->matched += bsearch(&hashes[row], profile->fingerprint, count, sizeof *hashes,
                                        compare_hashes) != NULL;
        }
    }
}

/* Up to a fifth of the training rows repeat one another, so as many new rows may too. */
bool hbk_overlap_is_large(const hbk_overlap *overlap) {
    return overlap->matched >= 3 && overlap->matched * 5 >= overlap->sampled * 2;
}

void hbk_overlap_report(const hbk_overlap *overlap, hbk_result *result) {
    if (!hbk_overlap_is_large(overlap))
        return;
    hbk_finding(result, "training_rows", HBK_WARNING, NULL,
                "%s of these rows were in the model's training data, so their scores look better "
                "than new rows' will; `holdback cv -o FILE` scores each with a model that never "
                "saw it",
                overlap->matched * 10 >= overlap->sampled * 9 ? "all or most" : "many");
}
