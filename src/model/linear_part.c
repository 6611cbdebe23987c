#include "model/linear_part.h"

#include "feature/featurizer.h"

/* One row's features: in an array, or else in a table. */
typedef struct row_view {
    const double *values;
    const hbk_column *columns;
    size_t row;
    bool in_table;
} row_view;

static inline double feature_of(const row_view *view, size_t feature) {
    return view->in_table ? hbk_feature_at(&view->columns[feature], view->row)
                          : view->values[feature];
}

static inline void add_slot(const hbk_linear_part *linear, size_t slot, double value,
                            double *margins) {
    const double *weights = linear->weights + slot * linear->outputs;
    for (size_t k = 0; k < linear->outputs; k++)
        margins[k] += value * weights[k];
}

static double product_of(const hbk_linear_part *linear, const hbk_term *term,
                         const row_view *view) {
    double product = 1, p[HBK_MOST_DEGREE + 1];
    for (size_t i = 0; i < term->size; i++) {
        const hbk_factor factor = linear->factors[term->first + i];
        const hbk_term *powers = &linear->terms[factor.term];
        hbk_powers(linear->steps + powers->first, factor.degree, feature_of(view, powers->feature),
                   p);
        product *= p[factor.degree];
    }
    return product;
}

static void add_powers(const hbk_linear_part *linear, const hbk_term *term, double x,
                       double *margins) {
    double p[HBK_MOST_DEGREE + 1];
    hbk_powers(linear->steps + term->first, term->size, x, p);
    for (size_t k = 0; k < term->size; k++)
        add_slot(linear, term->slot + k, p[k + 1], margins);
}

static inline __attribute__((always_inline)) void add_term(const hbk_linear_part *linear,
                                                           const hbk_term *term,
                                                           const row_view *view, double *margins) {
    if (term->kind == HBK_TERM_PRODUCT) {
        add_slot(linear, term->slot, product_of(linear, term, view), margins);
        return;
    }
    const double x = feature_of(view, term->feature);
    if (term->kind == HBK_TERM_LEVELS || isnan(x)) {
        add_slot(linear, term->slot + hbk_level_slot(term, x), 1, margins);
    } else if (term->size == 1) {
        const hbk_step step = linear->steps[term->first];
        add_slot(linear, term->slot, (x - step.centre) / step.scale, margins);
    } else {
        add_powers(linear, term, x, margins);
    }
}

void hbk_linear_add_row(const hbk_linear_part *linear, const double *features, double *margins) {
    const row_view view = {.values = features};
    for (size_t t = 0; t < linear->term_count; t++)
        add_term(linear, &linear->terms[t], &view, margins);
}

void hbk_linear_add(const hbk_linear_part *linear, const hbk_table *features, size_t start,
                    size_t count, double *margins) {
    enum {
        BLOCK = 256 /* rows whose margins stay in the cache while every term visits them */
    };
    const hbk_linear_part part = *linear;
    for (size_t first = 0; first < count; first += BLOCK) {
        for (size_t t = 0; t < part.term_count; t++) {
            const hbk_term term = part.terms[t];
            for (size_t i = first; i < HBK_MIN(first + BLOCK, count); i++)
                add_term(
                    &part, &term,
                    &(row_view){.columns = features->columns, .row = start + i, .in_table = true},
                    margins + i * part.outputs);
        }
    }
}

static void credit_product(const hbk_linear_part *linear, const hbk_term *term,
                           const row_view *view, const double *means, double *credits) {
    const double product = product_of(linear, term, view);
    const double *weights = linear->weights + term->slot * linear->outputs;
    for (size_t i = 0; i < term->size; i++) {
        const size_t feature = linear->terms[linear->factors[term->first + i].term].feature;
        for (size_t k = 0; k < linear->outputs; k++)
            credits[feature * linear->outputs + k] +=
                (product * weights[k] - means[k]) / term->size;
    }
}

void hbk_linear_credit(const hbk_linear_part *linear, const double *features, double *credits) {
    const row_view view = {.values = features};
    for (size_t t = 0; t < linear->term_count; t++) {
        const hbk_term *term = &linear->terms[t];
        const double *means = linear->means + t * linear->outputs;
        if (term->kind == HBK_TERM_PRODUCT) {
            credit_product(linear, term, &view, means, credits);
            continue;
        }
        double *own = credits + term->feature * linear->outputs;
        add_term(linear, term, &view, own);
        for (size_t k = 0; k < linear->outputs; k++)
            own[k] -= means[k];
    }
}

void hbk_linear_add_means(const hbk_linear_part *linear, double *margins) {
    for (size_t t = 0; t < linear->term_count; t++)
        for (size_t k = 0; k < linear->outputs; k++)
            margins[k] += linear->means[t * linear->outputs + k];
}
