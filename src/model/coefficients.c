/* Powers of an unscaled number cancel badly, so they are only for reading, and are worked out in
 * extended precision. Scoring never uses them. */
#include "model/coefficients.h"

#include "base/sort.h"

enum {
    MOST_SHOWN = 60
};

typedef long double expansion[HBK_MOST_DEGREE + 1];

typedef struct monomials {
    const hbk_model *model;
    hbk_arena arena;
    hbk_dictionary names; /* the first is empty, for the intercept */
    long double *values;  /* names by outputs */
    double *degrees;
    size_t value_capacity, degree_capacity;
} monomials;

/* Adds `factor` times a slot's weights to the coefficient of `name`, which is NULL for no memory.
 */
static hbk_status add(monomials *all, const char *name, size_t degree, long double factor,
                      const double *weights, hbk_error *error) {
    const size_t outputs = all->model->predictor.outputs, known = all->names.count;
    int32_t code;
    if (!name)
        return HBK_OUT_OF_MEMORY(error);
    HBK_TRY(
        HBK_RESERVE(&all->arena, all->values, all->value_capacity, (known + 1) * outputs, error));
    HBK_TRY(HBK_RESERVE(&all->arena, all->degrees, all->degree_capacity, known + 1, error));
    memset(all->values + known * outputs, 0, outputs * sizeof *all->values);
    HBK_TRY(hbk_dictionary_add(&all->names, &all->arena, hbk_text_of(name), &code, error));
    all->degrees[code] = (double)degree;
    for (size_t k = 0; k < outputs; k++)
        all->values[(size_t)code * outputs + k] += factor * weights[k];
    return HBK_OK;
}

/* The coefficients of p[degree], from the constant up. */
static void expand(const hbk_step *steps, size_t degree, expansion now) {
    expansion before = {0};
    memset(now, 0, sizeof before);
    now[0] = 1;
    for (size_t k = 0; k < degree; k++) {
        for (size_t power = k + 2; power-- > 0;) {
            const long double next = (power ? now[power - 1] : 0) - steps[k].centre * now[power] -
                                     (k ? steps[k - 1].scale * before[power] : 0);
            before[power] = now[power];
            now[power] = next / steps[k].scale;
        }
    }
}

/* Multiplies out `count` factors, onto the monomial `name` of `degree` that has `factor`. */
static hbk_status add_product(monomials *all, const hbk_factor *factors, size_t count,
                              const char *name, size_t degree, long double factor,
                              const double *weights, hbk_error *error) {
    if (count == 0 || !name)
        return add(all, name, degree, factor, weights, error);
    const hbk_linear_part *linear = &all->model->predictor.linear;
    const hbk_term *term = &linear->terms[factors->term];
    const char *feature = all->model->featurizer.features[term->feature].name;
    const char *times = degree ? "*" : "";
    expansion powers;
    expand(linear->steps + term->first, factors->degree, powers);
    for (size_t power = 0; power <= factors->degree; power++) {
        char *longer =
            power == 0   ? hbk_arena_format(&all->arena, "%s", name)
            : power == 1 ? hbk_arena_format(&all->arena, "%s%s%s", name, times, feature)
                         : hbk_arena_format(&all->arena, "%s%s%s^%zu", name, times, feature, power);
        HBK_TRY(add_product(all, factors + 1, count - 1, longer, degree + power,
                            factor * powers[power], weights, error));
        hbk_arena_release(&all->arena, longer);
    }
    return HBK_OK;
}

static const char *level_name(monomials *all, const hbk_term *term, size_t code) {
    const hbk_featurizer *featurizer = &all->model->featurizer;
    const hbk_feature *feature = &featurizer->features[term->feature];
    const hbk_dictionary *levels = featurizer->inputs[feature->input].levels;
    if (code == term->size)
        return hbk_arena_format(
            &all->arena, "%s is missing%s", feature->name,
            feature->kind == HBK_FEATURE_CATEGORY && code < levels->count ? " or rare" : "");
    if (feature->kind != HBK_FEATURE_CATEGORY)
        return hbk_arena_format(&all->arena, "%s=%zu", feature->name, code);
    return hbk_arena_format(&all->arena, "%s=%s", feature->name,
                            hbk_dictionary_level(levels, (int32_t)code).bytes);
}

static hbk_status add_term(monomials *all, uint32_t t, hbk_error *error) {
    const hbk_linear_part *linear = &all->model->predictor.linear;
    const hbk_term *term = &linear->terms[t];
    for (uint32_t slot = 0; slot < hbk_term_slots(term); slot++) {
        const double *weights = linear->weights + (term->slot + slot) * linear->outputs;
        bool used = term->kind == HBK_TERM_LEVELS && slot < term->size &&
                    hbk_feature_is_category(&all->model->featurizer.features[term->feature]);
        for (size_t k = 0; k < linear->outputs; k++)
            used |= weights[k] != 0;
        if (term->kind == HBK_TERM_PRODUCT)
            HBK_TRY(add_product(all, linear->factors + term->first, term->size, "", 0, 1, weights,
                                error));
        else if (term->kind == HBK_TERM_POWERS && slot < term->size)
            HBK_TRY(add_product(all, &(hbk_factor){t, slot + 1}, 1, "", 0, 1, weights, error));
        else if (used)
            HBK_TRY(add(all, level_name(all, term, slot), 1, 1, weights, error));
    }
    return HBK_OK;
}

static hbk_status put_all(monomials *all, hbk_value *parent, hbk_error *error) {
    const hbk_predictor *predictor = &all->model->predictor;
    HBK_TRY(add(all, "", 0, 1, predictor->base, error));
    for (uint32_t t = 0; t < predictor->linear.term_count; t++)
        HBK_TRY(add_term(all, t, error));
    const size_t count = all->names.count, outputs = predictor->outputs;
    uint32_t *order;
    HBK_TRY(HBK_NEW(&all->arena, order, count, error));
    HBK_TRY(hbk_order_by(all->degrees, count, order, error));

    hbk_value *list = hbk_put_array(parent, "coefficients");
    hbk_caption(list, "Coefficients%s%s",
                predictor->link == HBK_LINK_IDENTITY ? "" : ", in log-odds",
                count * outputs > MOST_SHOWN ? " (the first few; --json has them all)" : "");
    for (size_t i = 0; i < count * outputs; i++) {
        const size_t code = order[i % count], k = i / count;
        hbk_value *entry = hbk_put_object(list, NULL);
        if (outputs > 1)
            hbk_put_text(entry, "class", all->model->classes[k]);
        hbk_put_text(entry, "name",
                     code ? hbk_dictionary_level(&all->names, (int32_t)code).bytes : "intercept");
        hbk_put_number(entry, "value", (double)all->values[code * outputs + k]);
        if (i >= MOST_SHOWN)
            hbk_detail(entry);
    }
    return HBK_OK;
}

hbk_status hbk_put_coefficients(const hbk_model *model, hbk_value *parent, hbk_error *error) {
    monomials all = {.model = model};
    const hbk_status status = put_all(&all, parent, error);
    hbk_arena_free(&all.arena);
    return status;
}
