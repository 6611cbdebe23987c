#include "learn/basis.h"

#include "feature/calendar.h"

#include <float.h>

enum {
    BLOCK = HBK_BLOCK_ROWS
};

typedef struct maker {
    hbk_basis *basis;
    const hbk_dataset *data;
    hbk_arena *kept;
    hbk_term *terms;
    hbk_step *steps;
    hbk_factor *factors;
    size_t term_capacity, factor_capacity, dense_slots;
    bool *has_missing; /* for each term */
    double *scratch;   /* for each worker, three numbers a row */
} maker;

static void gather(const hbk_column *column, const uint32_t *rows, size_t count, double *values) {
    if (column->floats)
        for (size_t i = 0; i < count; i++)
            values[i] = column->floats[rows[i] * column->stride];
    else
        for (size_t i = 0; i < count; i++)
            values[i] = column->numbers[rows[i]];
}

static hbk_status add_term(maker *make, hbk_term term, hbk_error *error) {
    hbk_linear_part *part = &make->basis->part;
    HBK_TRY(HBK_RESERVE(make->kept, make->terms, make->term_capacity, part->term_count + 1, error));
    make->terms[part->term_count++] = term;
    return HBK_OK;
}

/* Trees need help to see what one-hot levels and a text's score already tell a linear model. */
static bool is_redundant(const hbk_featurizer *featurizer, const hbk_feature *feature) {
    const hbk_input *input = &featurizer->inputs[feature->input];
    if (feature->kind == HBK_FEATURE_LEVEL_VALUE)
        return featurizer->features[input->first_feature].level_count == input->levels->count;
    return feature->kind == HBK_FEATURE_LEVEL_SHARE || feature->kind == HBK_FEATURE_TEXT_TERM;
}

static hbk_status choose_terms(maker *make, const hbk_featurizer *featurizer, size_t degree,
                               hbk_error *error) {
    hbk_linear_part *part = &make->basis->part;
    for (uint32_t f = 0; f < featurizer->feature_count; f++) {
        const hbk_feature *feature = &featurizer->features[f];
        hbk_term term = {HBK_TERM_LEVELS, f, feature->level_count};
        if (is_redundant(featurizer, feature))
            continue;
        if (feature->kind == HBK_FEATURE_CALENDAR) {
            term.size = HBK_CALENDAR_BOUND;
        } else if (!hbk_feature_is_category(feature)) {
            term = (hbk_term){HBK_TERM_POWERS, f,
                              feature->kind == HBK_FEATURE_NUMBER ? (uint32_t)degree : 1,
                              (uint32_t)part->step_count};
            part->step_count += term.size;
        }
        HBK_TRY(add_term(make, term, error));
    }
    HBK_TRY(HBK_NEW(make->kept, make->steps, part->step_count, error));
    for (size_t i = 0; i < part->step_count; i++)
        make->steps[i].scale = 1;
    return HBK_OK;
}

/* Stieltjes's procedure, on the `count` values in `x`, whose p[0] (in `now`) and p[-1] (`before`)
 * are each times the root of the row's share of the weight. Returns the degree reached: with n
 * distinct values there is nothing left of p[n] but rounding. */
static uint32_t find_recurrence(const double *x, double *now, double *before, size_t count,
                                size_t degree, hbk_step *steps) {
    /* Squares are taken in a unit near the values' own, where they cannot overflow or vanish. */
    double largest = DBL_MIN;
    for (size_t i = 0; i < count; i++)
        largest = HBK_MAX(largest, fabs(x[i]));
    const double shrink = ldexp(1, -ilogb(largest));
    for (uint32_t k = 0; k < degree; k++) {
        double offset = 0, norm = 0;
        const double origin = k ? steps[0].centre : x[0], last = k ? steps[k - 1].scale : 0;
        for (size_t i = 0; i < count; i++)
            offset += (x[i] - origin) * now[i] * now[i];
        const double centre = origin + offset;
        for (size_t i = 0; i < count; i++) {
            before[i] = (x[i] - centre) * now[i] - last * before[i];
            norm += (before[i] * shrink) * (before[i] * shrink);
        }
        const double scale = sqrt(norm) / shrink;
        if (!isfinite(scale) || scale <= (k ? 1e-7 * last + 1e-14 * fabs(origin) : DBL_MIN))
            return k;
        steps[k] = (hbk_step){centre, scale};
        for (size_t i = 0; k + 1 < degree && i < count; i++) {
            const double next = before[i] / scale;
            before[i] = now[i];
            now[i] = next;
        }
    }
    return (uint32_t)degree;
}

static hbk_status measure_term(void *shared, size_t t, size_t worker, hbk_error *error) {
    (void)error;
    maker *make = shared;
    hbk_term *term = &make->terms[t];
    const hbk_design *design = &make->basis->design;
    if (term->kind != HBK_TERM_POWERS)
        return HBK_OK;
    const size_t rows = design->row_count;
    double *x = make->scratch + worker * 3 * rows, *now = x + rows, *before = now + rows, total = 0;
    gather(&make->data->features->columns[term->feature], design->rows, rows, x);
    size_t count = 0;
    for (size_t i = 0; i < rows; i++) {
        if (isnan(x[i]))
            continue;
        x[count] = x[i];
        total += now[count++] = hbk_weight_at(make->data, design->rows[i]);
    }
    const double even = sqrt(1 / total);
    for (size_t i = 0; i < count; i++)
        now[i] = now[i] == 1 ? even : sqrt(now[i] / total);
    memset(before, 0, count * sizeof *before);
    make->has_missing[t] = count < rows;
    term->size =
        count ? find_recurrence(x, now, before, count, term->size, make->steps + term->first) : 0;
    return HBK_OK;
}

static hbk_status check_size(const maker *make, hbk_error *error) {
    if (make->dense_slots <= HBK_MOST_PRODUCTS)
        return HBK_OK;
    return HBK_FAIL(error, HBK_BAD_DATA,
                    "the polynomial would have more than %d powers and products; lower its degree, "
                    "or --ignore some columns",
                    HBK_MOST_PRODUCTS);
}

/* Adds every product that starts with the `count` factors in `chosen`, and goes on with terms from
 * `from.term` up to `until`, whose degrees add up to no more than `from.degree`. */
static hbk_status add_products(maker *make, const hbk_featurizer *featurizer, hbk_factor *chosen,
                               uint32_t count, hbk_factor from, size_t until, hbk_error *error) {
    hbk_linear_part *part = &make->basis->part;
    if (count >= 2) {
        make->dense_slots++;
        HBK_TRY(check_size(make, error));
        HBK_TRY(HBK_RESERVE(make->kept, make->factors, make->factor_capacity,
                            part->factor_count + count, error));
        memcpy(make->factors + part->factor_count, chosen, count * sizeof *chosen);
        const hbk_term product = {HBK_TERM_PRODUCT, make->terms[chosen->term].feature, count,
                                  (uint32_t)part->factor_count};
        part->factor_count += count;
        HBK_TRY(add_term(make, product, error));
    }
    for (uint32_t t = from.term; from.degree && t < until; t++) {
        if (featurizer->features[make->terms[t].feature].kind != HBK_FEATURE_NUMBER)
            continue;
        for (uint32_t k = 1; k <= HBK_MIN(from.degree, make->terms[t].size); k++) {
            chosen[count] = (hbk_factor){t, k};
            HBK_TRY(add_products(make, featurizer, chosen, count + 1,
                                 (hbk_factor){t + 1, from.degree - k}, until, error));
        }
    }
    return HBK_OK;
}

static void fill_powers(const hbk_step *steps, size_t degree, const double *x, size_t count,
                        double *columns) {
    const double centre = steps->centre, reciprocal = 1 / steps->scale;
    for (size_t i = 0; degree == 1 && i < count; i++) {
        const double standard = (x[i] - centre) * reciprocal;
        columns[i] = standard == standard ? standard : 0;
    }
    for (size_t i = 0; degree > 1 && i < count; i++) {
        double p[HBK_MOST_DEGREE + 1];
        hbk_powers(steps, degree, x[i], p);
        for (size_t k = 0; k < degree; k++)
            columns[k * BLOCK + i] = p[k + 1];
    }
}

static void fill_dense(const void *user, const uint32_t *rows, size_t count, double *block) {
    const hbk_basis *basis = user;
    const hbk_linear_part *part = &basis->part;
    for (const hbk_term *term = part->terms; term < part->terms + part->term_count; term++) {
        if (term->kind == HBK_TERM_LEVELS || term->size == 0)
            continue;
        double *column = block + basis->columns[term->slot] * BLOCK, x[BLOCK];
        if (term->kind == HBK_TERM_POWERS) {
            gather(&basis->design.data->features->columns[term->feature], rows, count, x);
            fill_powers(part->steps + term->first, term->size, x, count, column);
            continue;
        }
        memcpy(column, block, count * sizeof *column);
        for (size_t f = term->first; f < term->first + term->size; f++) {
            const size_t slot =
                part->terms[part->factors[f].term].slot + part->factors[f].degree - 1;
            for (size_t i = 0; i < count; i++)
                column[i] *= block[basis->columns[slot] * BLOCK + i];
        }
    }
}

static hbk_status number_dense_slots(maker *make, hbk_arena *arena, hbk_error *error) {
    hbk_basis *basis = make->basis;
    for (size_t t = 0; t < basis->part.term_count; t++) {
        make->terms[t].slot = (uint32_t)basis->part.slot_count;
        basis->part.slot_count += hbk_term_slots(&make->terms[t]);
    }
    HBK_TRY(HBK_NEW(arena, basis->columns, basis->part.slot_count, error));
    for (const hbk_term *term = make->terms; term < make->terms + basis->part.term_count; term++) {
        const size_t dense =
            term->kind == HBK_TERM_POWERS ? term->size : term->kind == HBK_TERM_PRODUCT;
        for (size_t k = 0; k < dense; k++)
            basis->columns[term->slot + k] = (uint32_t)basis->design.dense++;
    }
    basis->design.columns = basis->design.dense;
    return HBK_OK;
}

/* Levels and missing indicators. Entries name their slots until the slots in use are known. */
static hbk_status lay_out_sparse(maker *make, size_t simple_terms, hbk_arena *arena,
                                 hbk_error *error) {
    hbk_basis *basis = make->basis;
    const hbk_table *features = make->data->features;
    hbk_term *sparse;
    size_t term_count = 0, count = 0, *starts;
    HBK_TRY(HBK_NEW(arena, sparse, simple_terms, error));
    for (size_t t = 0; t < simple_terms; t++)
        if (make->terms[t].kind == HBK_TERM_LEVELS || make->has_missing[t])
            sparse[term_count++] = make->terms[t];
    if (term_count == 0)
        return HBK_OK;
    hbk_sparse_entry *entries;
    HBK_TRY(HBK_NEW(arena, starts, features->rows + 1, error));
    HBK_TRY(HBK_NEW_UNSET(arena, entries, basis->design.row_count * term_count, error));
    for (size_t row = 0; row < features->rows; starts[++row] = count) {
        for (size_t t = 0; t < term_count && hbk_weight_at(make->data, row) > 0; t++) {
            const double x = hbk_feature_at(&features->columns[sparse[t].feature], row);
            if (sparse[t].kind == HBK_TERM_POWERS && !isnan(x))
                continue;
            const uint32_t slot = sparse[t].slot + (uint32_t)hbk_level_slot(&sparse[t], x);
            entries[count++] = (hbk_sparse_entry){slot, 1};
            basis->columns[slot] = UINT32_MAX;
        }
    }
    for (size_t slot = 0; slot < basis->part.slot_count; slot++)
        if (basis->columns[slot] == UINT32_MAX)
            basis->columns[slot] = (uint32_t)basis->design.columns++;
    for (size_t i = 0; i < count; i++)
        entries[i].column = basis->columns[entries[i].column];
    basis->design.starts = starts;
    basis->design.entries = entries;
    return HBK_OK;
}

hbk_status hbk_basis_make(const hbk_job *job, const hbk_dataset *data,
                          const hbk_featurizer *featurizer, size_t degree, hbk_arena *kept,
                          hbk_basis *basis, hbk_error *error) {
    *basis = (hbk_basis){.part.outputs = hbk_dataset_outputs(data),
                         .design = {.data = data, .dense = 1, .fill = fill_dense, .user = basis}};
    maker make = {basis, data, kept};
    uint32_t *rows;
    HBK_TRY(hbk_weighted_rows(data, job->arena, &rows, &basis->design.row_count, error));
    basis->design.rows = rows;
    HBK_TRY(choose_terms(&make, featurizer, degree, error));

    const size_t simple_terms = basis->part.term_count;
    HBK_TRY(HBK_NEW(job->arena, make.has_missing, simple_terms, error));
    HBK_TRY(HBK_NEW_UNSET(job->arena, make.scratch,
                          hbk_threads(job->context) * 3 * basis->design.row_count, error));
    HBK_TRY(hbk_parallel(job->context, NULL, simple_terms, measure_term, &make, error));
    hbk_arena_release(job->arena, make.scratch);
    if (degree > 1) {
        hbk_factor chosen[HBK_MOST_DEGREE];
        for (size_t t = 0; t < simple_terms; t++)
            make.dense_slots += make.terms[t].kind == HBK_TERM_POWERS ? make.terms[t].size : 0;
        HBK_TRY(check_size(&make, error));
        HBK_TRY(add_products(&make, featurizer, chosen, 0, (hbk_factor){0, (uint32_t)degree},
                             simple_terms, error));
    }
    basis->part.terms = make.terms;
    basis->part.steps = make.steps;
    basis->part.factors = make.factors;
    HBK_TRY(number_dense_slots(&make, job->arena, error));
    return lay_out_sparse(&make, simple_terms, job->arena, error);
}
