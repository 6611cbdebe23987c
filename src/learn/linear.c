#include "learn/linear.h"

#include "learn/basis.h"
#include "learn/solvers.h"

#include <float.h>

enum {
    /* Past these, the cube of the columns costs more than the extra steps of L-BFGS do. */
    MOST_NEWTON_COLUMNS = 600,
    MOST_EXACT_COLUMNS = HBK_MOST_PRODUCTS + 100,
    MOST_CURVATURE = 1 << 22,
    MOST_COEFFICIENTS = 1 << 25,
    MOST_ROWS_AVERAGED = 1 << 14
};

#define PENALTIES                                                                                  \
    {"l1",                                                                                         \
     HBK_OPTION_NUMBER,                                                                            \
     offsetof(hbk_linear_options, l1),                                                             \
     "X",                                                                                          \
     "penalty on the sizes of the standardised coefficients; sets some to 0",                      \
     .fallback = "0",                                                                              \
     .most = INFINITY},                                                                            \
    {                                                                                              \
        "l2", HBK_OPTION_NUMBER, offsetof(hbk_linear_options, l2), "X",                            \
            "penalty on half their squares; by default 1, or 0 for least squares on numbers or "   \
            "with l1",                                                                             \
            .most = INFINITY                                                                       \
    }

const hbk_option hbk_linear_options_declared[] = {PENALTIES, {0}};

const hbk_option hbk_polynomial_options_declared[] = {
    PENALTIES,
    {"degree", HBK_OPTION_INTEGER, offsetof(hbk_linear_options, degree), "N",
     "the highest degree of any power or product", .fallback = "2", .least = 1,
     .most = HBK_MOST_DEGREE},
    {0},
};

static double default_l2(const hbk_basis *basis, double l1) {
    bool has_levels = false;
    for (size_t t = 0; t < basis->part.term_count; t++)
        has_levels |= basis->part.terms[t].kind == HBK_TERM_LEVELS;
    const hbk_design *design = &basis->design;
    const bool needed =
        design->data->task != HBK_REGRESSION || has_levels || design->columns > design->row_count;
    return needed && l1 == 0 ? hbk_dataset_weighting(design->data).unit : 0;
}

static hbk_status solve(const hbk_job *job, const hbk_design *design, double *coefficients,
                        bool *converged, hbk_error *error) {
    const size_t columns = design->columns, outputs = hbk_dataset_outputs(design->data);
    hbk_descent descent = {.tolerance = 1e-12,
                           .newton = columns <= MOST_NEWTON_COLUMNS &&
                                     columns * columns * outputs <= MOST_CURVATURE};
    *converged = true;
    if (design->data->task == HBK_REGRESSION && design->l1 == 0 &&
        (descent.newton || (design->l2 == 0 && columns <= MOST_EXACT_COLUMNS)))
        return hbk_least_squares(job, design, coefficients, error);
    HBK_TRY(hbk_descend(job, design, &descent, coefficients, error));
    *converged = descent.converged;

    /* A softmax is the same whatever is added to every intercept. */
    double sum = 0;
    for (size_t k = 0; outputs > 1 && k < outputs; k++)
        sum += coefficients[k];
    for (size_t k = 0; k < outputs; k++)
        coefficients[k] -= sum / (double)outputs;
    return HBK_OK;
}

/* Each column's weighted mean and mean square. Large tables are sampled, a block at a time. */
static hbk_status find_moments(const hbk_design *design, hbk_arena *arena, double *means,
                               double *squares, hbk_error *error) {
    double *block;
    HBK_TRY(HBK_NEW(arena, block, design->dense * HBK_BLOCK_ROWS, error));
    const size_t stride = HBK_BLOCK_ROWS * (1 + design->row_count / MOST_ROWS_AVERAGED);
    for (size_t first = 0; first < design->row_count; first += stride) {
        const size_t count = hbk_design_block(design, first, block);
        for (size_t i = 0; i < count; i++) {
            const size_t row = design->rows[first + i];
            const double weight = hbk_weight_at(design->data, row);
            for (size_t j = 0; j < design->dense; j++) {
                const double value = block[j * HBK_BLOCK_ROWS + i];
                means[j] += weight * value;
                squares[j] += weight * value * value;
            }
            if (design->entries)
                for (size_t at = design->starts[row]; at < design->starts[row + 1]; at++)
                    squares[design->entries[at].column] = means[design->entries[at].column] +=
                        weight;
        }
    }
    for (size_t j = design->columns; j-- > 0;) {
        squares[j] /= means[0];
        means[j] /= means[0];
    }
    return HBK_OK;
}

/* Sets a term's mean for each output, and returns its standard deviation over all of them. A term's
 * slots are orthogonal: its levels exclude one another, and its powers were made so. */
static double summarise_term(const hbk_basis *basis, const hbk_term *term, const double *means,
                             const double *squares, double *term_means) {
    const hbk_linear_part *part = &basis->part;
    double variance = 0;
    for (size_t k = 0; k < part->outputs; k++) {
        for (size_t slot = term->slot; slot < term->slot + hbk_term_slots(term); slot++) {
            const double weight = part->weights[slot * part->outputs + k];
            const bool centred = term->kind == HBK_TERM_POWERS && slot < term->slot + term->size;
            term_means[k] += centred ? 0 : weight * means[basis->columns[slot]];
            variance += weight * weight * squares[basis->columns[slot]];
        }
        variance -= term_means[k] * term_means[k];
    }
    return sqrt(fmax(variance, 0));
}

static hbk_status summarise(hbk_basis *basis, hbk_arena *scratch, hbk_arena *kept,
                            double **importance, hbk_error *error) {
    hbk_linear_part *part = &basis->part;
    const size_t feature_count = basis->design.data->features->column_count;
    double *means, *squares, *term_means, total = DBL_MIN;
    HBK_TRY(HBK_NEW(scratch, means, basis->design.columns, error));
    HBK_TRY(HBK_NEW(scratch, squares, basis->design.columns, error));
    HBK_TRY(HBK_NEW(kept, term_means, part->term_count * part->outputs, error));
    HBK_TRY(HBK_NEW(kept, *importance, feature_count, error));
    HBK_TRY(find_moments(&basis->design, scratch, means, squares, error));
    for (size_t t = 0; t < part->term_count; t++) {
        const hbk_term *term = &part->terms[t];
        const double spread =
            summarise_term(basis, term, means, squares, term_means + t * part->outputs);
        total += spread;
        if (term->kind != HBK_TERM_PRODUCT)
            (*importance)[term->feature] += spread;
        for (size_t i = 0; term->kind == HBK_TERM_PRODUCT && i < term->size; i++)
            (*importance)[part->terms[part->factors[term->first + i].term].feature] +=
                spread / term->size;
    }
    for (size_t f = 0; f < feature_count; f++)
        (*importance)[f] /= total;
    part->means = term_means;
    return HBK_OK;
}

static hbk_status fit_basis(const hbk_job *job, hbk_basis *basis, hbk_arena *kept,
                            hbk_linear_fit *fit, hbk_error *error) {
    const size_t outputs = basis->part.outputs, size = basis->design.columns * outputs;
    if (size > MOST_COEFFICIENTS)
        return HBK_FAIL(error, HBK_BAD_DATA,
                        "a linear model would have %zu coefficients; the limit is %d", size,
                        MOST_COEFFICIENTS);
    double *coefficients, *weights, *base;
    HBK_TRY(HBK_NEW(job->arena, coefficients, size, error));
    HBK_TRY(HBK_NEW(kept, weights, basis->part.slot_count * outputs, error));
    HBK_TRY(HBK_NEW(kept, base, outputs, error));
    HBK_TRY(solve(job, &basis->design, coefficients, &fit->converged, error));
    memcpy(base, coefficients, outputs * sizeof *base);
    for (size_t slot = 0; slot < basis->part.slot_count; slot++)
        if (basis->columns[slot])
            memcpy(weights + slot * outputs, coefficients + basis->columns[slot] * outputs,
                   outputs * sizeof *weights);
    basis->part.weights = weights;
    HBK_TRY(summarise(basis, job->arena, kept, &fit->importance, error));

    const hbk_model_task task = basis->design.data->task;
    const hbk_link link = task == HBK_REGRESSION ? HBK_LINK_IDENTITY
                          : task == HBK_BINARY   ? HBK_LINK_LOGISTIC
                                                 : HBK_LINK_SOFTMAX;
    fit->predictor = (hbk_predictor){outputs, link, base, {.leaf_width = 1}, basis->part};
    return HBK_OK;
}

hbk_status hbk_fit_linear(const hbk_job *job, const hbk_dataset *data,
                          const hbk_featurizer *featurizer, const hbk_linear_options *options,
                          hbk_linear_fit *fit, hbk_error *error) {
    hbk_arena scratch = {0};
    const hbk_job own = {job->context, &scratch};
    hbk_basis basis;
    hbk_status status;
    HBK_TRY_OR_CLEANUP(hbk_basis_make(&own, data, featurizer, (size_t)HBK_MAX(options->degree, 1),
                                      job->arena, &basis, error));
    basis.design.l1 = options->l1;
    basis.design.l2 = isnan(options->l2) ? default_l2(&basis, options->l1) : options->l2;
    HBK_TRY_OR_CLEANUP(fit_basis(&own, &basis, job->arena, fit, error));
cleanup:
    hbk_arena_free(&scratch);
    return status;
}
