#include "learn/tree/cuts.h"

#include "base/random.h"
#include "base/sort.h"

#include <float.h>
#include <math.h>

enum {
    MOST_SORTED = 200000, /* rows; of more, a sample is sorted */
    SAMPLE_SIZE = 1 << 16,
    LEAST_LEVEL_WEIGHT = 2 /* a level seen once can only be memorised */
};

typedef struct cutting {
    const hbk_table *table;
    const hbk_bins *bins;
    size_t most_bins;
    uint32_t *sample; /* the rows whose numbers are sorted */
    size_t sample_size;
    hbk_binning *binnings;
} cutting;

/* The distinct values of a column, in order. */
typedef struct tally {
    uint64_t *keys;
    double *weights;
    size_t count;
    double total;
} tally;

static hbk_status tally_numbers(const cutting *self, const hbk_column *column, hbk_arena *arena,
                                tally *values, hbk_error *error) {
    uint32_t *rows = NULL;
    *values = (tally){0};
    HBK_TRY(HBK_NEW_UNSET(arena, values->keys, self->sample_size, error));
    HBK_TRY(HBK_NEW_UNSET(arena, values->weights, self->sample_size, error));
    if (self->bins->weights) {
        HBK_TRY(HBK_NEW_UNSET(arena, rows, self->sample_size, error));
        memcpy(rows, self->sample, self->sample_size * sizeof *rows);
    }
    for (size_t i = 0; i < self->sample_size; i++)
        values->keys[i] =
            hbk_sort_key(hbk_number_at(column, hbk_bins_origin(self->bins, self->sample[i])));
    HBK_TRY(hbk_sort_keys(values->keys, rows, self->sample_size, error));
    const uint64_t missing = hbk_sort_key(NAN);
    for (size_t i = 0; i < self->sample_size && values->keys[i] != missing; i++) {
        if (values->count == 0 || values->keys[i] != values->keys[values->count - 1]) {
            values->keys[values->count] = values->keys[i];
            values->weights[values->count++] = 0;
        }
        const double weight = rows ? hbk_bins_weight(self->bins, rows[i]) : 1;
        values->weights[values->count - 1] += weight;
        values->total += weight;
    }
    return HBK_OK;
}

static double between(double low, double high) {
    const double middle = low / 2 + high / 2;
    return middle >= low && middle < high ? middle : low;
}

/* A value that outweighs a bin gets its own, and the others share the rest evenly. */
static void cut_numbers(const tally *values, size_t most_bins, hbk_binning *binning) {
    const double heavy = values->total / (double)most_bins;
    double light_weight = 0, held = 0;
    size_t heavy_left = 0, bin = 1;
    for (size_t i = 0; i < values->count; i++) {
        heavy_left += values->weights[i] >= heavy;
        light_weight += values->weights[i] >= heavy ? 0 : values->weights[i];
    }
    for (size_t i = 0; i + 1 < values->count && bin < most_bins; i++) {
        const bool is_heavy = values->weights[i] >= heavy;
        heavy_left -= is_heavy;
        held += is_heavy ? 0 : values->weights[i];
        const size_t bins_left = most_bins - bin + 1;
        const double share =
            light_weight / (double)(bins_left - HBK_MIN(heavy_left, bins_left - 1));
        const double next = values->weights[i + 1];
        if (is_heavy || values->count - i <= bins_left || held + next / 2 >= share) {
            binning->ends[bin++] = between(hbk_sort_key_value(values->keys[i]),
                                           hbk_sort_key_value(values->keys[i + 1]));
            light_weight -= held;
            held = 0;
        }
    }
    binning->count = (uint32_t)bin + 1;
    for (; bin < HBK_MOST_BINS; bin++)
        binning->ends[bin] = DBL_MAX;
}

static hbk_status choose_numbers(const cutting *self, size_t feature, hbk_arena *arena,
                                 hbk_error *error) {
    tally values;
    HBK_TRY(tally_numbers(self, &self->table->columns[feature], arena, &values, error));
    cut_numbers(&values, self->most_bins, &self->binnings[feature]);
    return HBK_OK;
}

/* Ties go to the level seen first, since codes may depend on rows that are left out. */
static hbk_status choose_levels(const cutting *self, size_t feature, hbk_arena *arena,
                                hbk_error *error) {
    const hbk_column *column = &self->table->columns[feature];
    double *weights;
    uint32_t *seen;
    uint64_t *keys;
    size_t seen_count = 0;
    HBK_TRY(HBK_NEW(arena, weights, column->levels->count, error));
    HBK_TRY(HBK_NEW(arena, seen, column->levels->count, error));
    HBK_TRY(HBK_NEW(arena, keys, column->levels->count, error));
    for (size_t row = 0; row < self->bins->rows; row++) {
        const int32_t code = column->codes[hbk_bins_origin(self->bins, row)];
        if (code < 0)
            continue;
        if (weights[code] == 0)
            seen[seen_count++] = (uint32_t)code;
        weights[code] += hbk_bins_weight(self->bins, row);
    }
    for (size_t i = 0; i < seen_count; i++)
        keys[i] = hbk_sort_key(-weights[seen[i]]);
    HBK_TRY(hbk_sort_keys(keys, seen, seen_count, error));
    hbk_binning *binning = &self->binnings[feature];
    binning->category = true;
    binning->count = 1;
    const bool few = seen_count < HBK_MOST_BINS / 8;
    for (size_t i = 0; i < seen_count && binning->count < HBK_MOST_BINS; i++)
        if (few || weights[seen[i]] >= LEAST_LEVEL_WEIGHT)
            binning->codes[binning->count++] = (int32_t)seen[i];
    return HBK_OK;
}

static hbk_status choose_for_feature(void *shared, size_t feature, size_t worker,
                                     hbk_error *error) {
    (void)worker;
    const cutting *self = shared;
    hbk_arena arena = {0};
    const hbk_status status = self->table->columns[feature].type == HBK_CATEGORY
                                  ? choose_levels(self, feature, &arena, error)
                                  : choose_numbers(self, feature, &arena, error);
    hbk_arena_free(&arena);
    return status;
}

hbk_status hbk_choose_cuts(const hbk_job *job, const hbk_table *table, size_t most_bins,
                           hbk_bins *bins, hbk_error *error) {
    cutting self = {.table = table,
                    .bins = bins,
                    .most_bins = most_bins,
                    .sample_size = bins->rows <= MOST_SORTED ? bins->rows : SAMPLE_SIZE};
    HBK_TRY(HBK_NEW(job->arena, self.binnings, bins->features, error));
    HBK_TRY(HBK_NEW_UNSET(job->arena, self.sample, self.sample_size, error));
    /* One row from each stretch, at random so that a period in the table cannot hide values. */
    hbk_random random = hbk_random_stream(job->seed, "bins", 0);
    for (size_t i = 0; i < self.sample_size; i++) {
        const size_t start = i * bins->rows / self.sample_size;
        const size_t end = (i + 1) * bins->rows / self.sample_size;
        self.sample[i] = (uint32_t)(start + hbk_random_below(&random, end - start));
    }
    bins->binnings = self.binnings;
    return hbk_parallel(job->context, NULL, bins->features, choose_for_feature, &self, error);
}
