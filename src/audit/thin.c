#include "audit/thin.h"

#include "base/random.h"
#include "stats/key_index.h"

size_t hbk_count_weighted(const double *weights, size_t rows) {
    size_t count = weights ? 0 : rows;
    for (size_t row = 0; weights && row < rows; row++)
        count += weights[row] > 0;
    return count;
}

static double total_of(const double *weights, size_t rows) {
    double total = weights ? 0 : (double)rows;
    for (size_t row = 0; weights && row < rows; row++)
        total += weights[row];
    return total;
}

double hbk_effective_size(const double *weights, size_t rows) {
    const double total = total_of(weights, rows);
    if (!weights || total == 0)
        return total;
    double squares = 0;
    for (size_t row = 0; row < rows; row++)
        squares += (weights[row] / total) * (weights[row] / total);
    return 1 / squares;
}

hbk_status hbk_thin(const hbk_job *job, const char *purpose, const double *weights, size_t rows,
                    size_t most, hbk_thinned *thinned, hbk_error *error) {
    const size_t available = hbk_count_weighted(weights, rows);
    /* A row of this weight or more is always kept. */
    const double certain = available > most ? total_of(weights, rows) / (double)most : 0;
    hbk_random random = hbk_random_stream(job->seed, purpose, 0);
    const uint64_t start = hbk_random_bits(&random);
    *thinned = (hbk_thinned){0};
    HBK_TRY(HBK_NEW_UNSET(job->arena, thinned->rows, available, error));
    for (uint32_t row = 0; row < rows; row++) {
        const uint64_t bits = hbk_scramble(start + row * 0x9e3779b97f4a7c15U);
        if ((double)(int64_t)(bits >> 11) * 0x1p-53 * certain < (weights ? weights[row] : 1))
            thinned->rows[thinned->count++] = row;
    }
    HBK_TRY(HBK_NEW_UNSET(job->arena, thinned->weights, thinned->count, error));
    for (size_t i = 0; i < thinned->count; i++)
        thinned->weights[i] = HBK_MAX(weights ? weights[thinned->rows[i]] : 1, certain);
    return HBK_OK;
}
