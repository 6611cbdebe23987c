#include "estimate/aggregate.h"

#include "base/sort.h"

#include <math.h>

/* Sums that differ by less than this share differ by rounding alone. */
static const double rounding = 1e-11;

size_t hbk_aggregate_terms(const hbk_aggregate *aggregate) {
    static const size_t terms[] = {[HBK_AGGREGATE_SUM] = 1,         [HBK_AGGREGATE_MEAN] = 2,
                                   [HBK_AGGREGATE_VARIANCE] = 3,    [HBK_AGGREGATE_DEVIATION] = 3,
                                   [HBK_AGGREGATE_CORRELATION] = 6, [HBK_AGGREGATE_QUANTILE] = 2};
    return terms[aggregate->kind];
}

static void observe(hbk_aggregate *aggregate, const double *x, const double *y,
                    const hbk_cell_rows *rows) {
    hbk_aggregate seen = *aggregate;
    for (size_t row = 0; row < rows->count; row++) {
        if (rows->weights[row] == 0)
            continue;
        if (isunordered(x[row], y[row])) {
            seen.missing++;
            continue;
        }
        if (seen.present++ == 0) {
            seen.least = seen.most = seen.origins[0] = x[row];
            seen.origins[1] = y[row];
        }
        seen.least = HBK_MIN(seen.least, x[row]);
        seen.most = HBK_MAX(seen.most, x[row]);
        seen.nonzero += x[row] != 0;
        seen.nonzero_sum += x[row];
    }
    *aggregate = seen;
}

/* Inlined with a constant `kind`, so that each kind has a loop without branches. */
static inline void add_terms(hbk_aggregate_kind kind, const hbk_aggregate *aggregate,
                             const double *x, const double *y, const hbk_cell_rows *rows) {
    const bool centred = kind > HBK_AGGREGATE_MEAN;
    const double origin_x = centred ? aggregate->origins[0] : 0, origin_y = aggregate->origins[1];
    for (size_t row = 0; row < rows->count; row++) {
        if (isunordered(x[row], y[row]))
            continue;
        double *terms = rows->sums + rows->cells[row] * rows->stride + aggregate->first_term;
        const double weight = rows->weights[row], a = x[row] - origin_x, b = y[row] - origin_y;
        if (kind != HBK_AGGREGATE_SUM)
            *terms++ += weight;
        terms[0] += weight * a;
        if (centred)
            terms[1] += weight * a * a;
        if (kind == HBK_AGGREGATE_CORRELATION) {
            terms[2] += weight * b;
            terms[3] += weight * b * b;
            terms[4] += weight * a * b;
        }
    }
}

hbk_status hbk_aggregate_add(hbk_aggregate *aggregate, const double *x, const double *y,
                             const hbk_cell_rows *rows, hbk_arena *arena, hbk_error *error) {
    size_t kept = aggregate->present;
    y = aggregate->kind == HBK_AGGREGATE_CORRELATION ? y : x;
    observe(aggregate, x, y, rows);
    if (aggregate->kind == HBK_AGGREGATE_SUM) {
        add_terms(HBK_AGGREGATE_SUM, aggregate, x, x, rows);
    } else if (aggregate->kind == HBK_AGGREGATE_MEAN) {
        add_terms(HBK_AGGREGATE_MEAN, aggregate, x, x, rows);
    } else if (aggregate->kind != HBK_AGGREGATE_QUANTILE) {
        add_terms(aggregate->kind, aggregate, x, y, rows);
    } else {
        if (aggregate->present > HBK_MOST_ROWS)
            return HBK_FAIL(error, HBK_BAD_DATA, "a quantile takes %zu rows at most",
                            HBK_MOST_ROWS);
        HBK_TRY(HBK_RESERVE(arena, aggregate->rows, aggregate->rows_capacity, aggregate->present,
                            error));
        for (size_t row = 0; row < rows->count; row++)
            if (rows->weights[row] != 0 && !isnan(x[row]))
                aggregate->rows[kept++] =
                    (hbk_ranked_row){x[row], rows->weights[row], rows->cells[row]};
    }
    return HBK_OK;
}

bool hbk_aggregate_unseen_values(const hbk_aggregate *aggregate, double values[2]) {
    values[0] = 0;
    values[1] = aggregate->nonzero ? aggregate->nonzero_sum / (double)aggregate->nonzero : 1;
    const bool all_ones = aggregate->least == 1 && aggregate->most == 1;
    return aggregate->kind <= HBK_AGGREGATE_MEAN && !aggregate->counts_rows &&
           (all_ones || aggregate->nonzero < aggregate->present);
}

void hbk_aggregate_set_row(const hbk_aggregate *aggregate, double value, double weight,
                           double *sums) {
    double *terms = sums + aggregate->first_term;
    if (aggregate->kind == HBK_AGGREGATE_MEAN)
        *terms++ = weight;
    *terms = weight * value;
}

static hbk_status sort_rows(hbk_aggregate *aggregate, hbk_arena *arena, hbk_error *error) {
    const size_t count = aggregate->present;
    uint64_t *keys;
    uint32_t *order;
    HBK_TRY(HBK_NEW_UNSET(arena, keys, count, error));
    HBK_TRY(HBK_NEW_UNSET(arena, order, count, error));
    for (size_t i = 0; i < count; i++) {
        keys[i] = hbk_sort_key(aggregate->rows[i].value);
        order[i] = (uint32_t)i;
    }
    HBK_TRY(hbk_sort_keys(keys, order, count, error));
    hbk_arena_release(arena, keys);
    aggregate->order = order;
    return HBK_OK;
}

hbk_status hbk_aggregate_rank(hbk_aggregate *aggregate, const uint32_t *renumbered, double *sums,
                              size_t stride, hbk_arena *arena, hbk_error *error) {
    if (aggregate->present == 0)
        return HBK_OK;
    HBK_TRY(sort_rows(aggregate, arena, error));
    double total = 0, below = 0;
    for (hbk_ranked_row *row = aggregate->rows; row < aggregate->rows + aggregate->present; row++) {
        row->cell = renumbered[row->cell];
        sums[row->cell * stride + aggregate->first_term] += row->weight;
        total += row->weight;
    }
    for (; aggregate->pivot < aggregate->present; aggregate->pivot++) {
        const hbk_ranked_row *row = &aggregate->rows[aggregate->order[aggregate->pivot]];
        below += row->weight;
        if (below >= aggregate->probability * total)
            break;
        sums[row->cell * stride + aggregate->first_term + 1] += row->weight;
    }
    return HBK_OK;
}

static double weight_under(const hbk_weighting *weighting, const hbk_ranked_row *row) {
    double multiplier = weighting->drawn ? weighting->drawn[row->cell * weighting->stride] : 1;
    multiplier += row->cell == weighting->cell ? weighting->extra : 0;
    const bool scaled = row->cell >= weighting->first_scaled && row->cell < weighting->end_scaled;
    return row->weight * multiplier * (scaled ? weighting->scale : 1);
}

/* The least value with the wanted share of the weight at or below it; if the share is met exactly,
 * halfway to the next. */
static double quantile(const hbk_aggregate *aggregate, const double *terms,
                       const hbk_weighting *weighting) {
    const double wanted = aggregate->probability * terms[0], slack = rounding * terms[0];
    size_t rank = aggregate->pivot;
    double below = terms[1], found = NAN;
    while (rank > 0 && below >= wanted - slack)
        below -= weight_under(weighting, &aggregate->rows[aggregate->order[--rank]]);
    for (bool met = false; rank < aggregate->present; rank++) {
        const hbk_ranked_row *row = &aggregate->rows[aggregate->order[rank]];
        const double weight = weight_under(weighting, row);
        if (weight <= 0)
            continue;
        if (met)
            return (found + row->value) / 2;
        below += weight;
        found = row->value;
        if (below > wanted + slack)
            break;
        met = below >= wanted - slack;
    }
    return found;
}

static double variance(double weight, double sum, double squares) {
    const double spread = squares - sum * sum / weight;
    return spread <= rounding * squares ? 0 : spread / weight;
}

static double correlation(const double *terms) {
    const double weight = terms[0];
    const double scale =
        sqrt(variance(weight, terms[1], terms[2])) * sqrt(variance(weight, terms[3], terms[4]));
    const double covariance = (terms[5] - terms[1] * terms[3] / weight) / weight;
    return scale > 0 ? fmin(fmax(covariance / scale, -1), 1) : NAN;
}

double hbk_aggregate_value(const hbk_aggregate *aggregate, const double *sums,
                           const hbk_weighting *weighting) {
    const double *terms = sums + aggregate->first_term;
    if (aggregate->present == 0 || (aggregate->kind != HBK_AGGREGATE_SUM && !(terms[0] > 0)))
        return NAN;
    switch (aggregate->kind) {
    case HBK_AGGREGATE_SUM:
        return terms[0];
    case HBK_AGGREGATE_MEAN:
        return terms[1] / terms[0];
    case HBK_AGGREGATE_VARIANCE:
        return variance(terms[0], terms[1], terms[2]);
    case HBK_AGGREGATE_DEVIATION:
        return sqrt(variance(terms[0], terms[1], terms[2]));
    case HBK_AGGREGATE_CORRELATION:
        return correlation(terms);
    default:
        return quantile(aggregate, terms, weighting);
    }
}
