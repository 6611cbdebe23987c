#include "learn/learner.h"

#include "learn/name_order.h"
#include "score/score.h"

#include <math.h>

static const hbk_option *declared_for(hbk_learner_kind kind) {
    const hbk_option *const declared[] = {hbk_forest_options_declared, hbk_boost_options_declared,
                                          hbk_linear_options_declared,
                                          hbk_polynomial_options_declared};
    return declared[kind];
}

/* The setting's place among those declared, or -1. */
static int index_of(const hbk_learner *learner, const char *name, hbk_offered *offered) {
    for (int index = 0; hbk_options_at(declared_for(learner->kind), index, offered); index++)
        if (strcmp(offered->option->name, name) == 0)
            return index;
    return -1;
}

static const void *field_of(const hbk_learner *learner, const hbk_offered *offered) {
    return (const char *)&learner->forest + offered->offset;
}

const char *hbk_learner_name(hbk_learner_kind kind) {
    static const char *const names[] = {HBK_LEARNER_NAMES};
    return names[kind];
}

hbk_learner hbk_learner_of(hbk_learner_kind kind) {
    hbk_learner learner;
    memset(&learner, 0, sizeof learner);
    learner.kind = kind;
    hbk_options_reset(declared_for(kind), &learner.forest);
    return learner;
}

hbk_status hbk_learner_set(hbk_learner *learner, hbk_feature_options *features, const char *setting,
                           hbk_arena *arena, hbk_error *error) {
    const char *equals = strchr(setting, '=');
    if (!equals)
        return HBK_FAIL(error, HBK_BAD_USAGE, "'%s' is not NAME=VALUE", setting);
    char *name = hbk_arena_text(arena, setting, (size_t)(equals - setting));
    if (!name)
        return HBK_OUT_OF_MEMORY(error);
    for (char *dash; (dash = strchr(name, '-'));)
        *dash = '_';

    struct settings {
        hbk_learner learner;
        hbk_feature_options features;
    } both = {*learner, *features};
    const hbk_option declared[] = {
        {"Learner", .offset = offsetof(struct settings, learner.forest),
         .members = declared_for(learner->kind)},
        {"Features", .offset = offsetof(struct settings, features),
         .members = hbk_feature_options_declared},
        {0},
    };
    HBK_TRY(hbk_options_set(declared, &both, &(hbk_argument){name, equals + 1}, arena, error));
    *learner = both.learner;
    *features = both.features;
    hbk_offered offered;
    const int index = index_of(learner, name, &offered);
    if (index >= 0)
        learner->fixed |= 1ULL << index;
    return HBK_OK;
}

bool hbk_learner_is_fixed(const hbk_learner *learner, const char *name) {
    hbk_offered offered;
    const int index = index_of(learner, name, &offered);
    return index >= 0 && learner->fixed >> index & 1;
}

void hbk_learner_suggest(hbk_learner *learner, const char *name, double value) {
    hbk_offered offered;
    if (index_of(learner, name, &offered) < 0 || hbk_learner_is_fixed(learner, name))
        return;
    void *field = (char *)&learner->forest + offered.offset;
    if (offered.option->type == HBK_OPTION_INTEGER)
        *(int64_t *)field = llround(value);
    else
        *(double *)field = value;
}

double hbk_learner_setting(const hbk_learner *learner, const char *name) {
    hbk_offered offered;
    if (index_of(learner, name, &offered) < 0)
        return NAN;
    const void *field = field_of(learner, &offered);
    if (offered.option->type == HBK_OPTION_INTEGER && *(const int64_t *)field != HBK_UNSET)
        return (double)*(const int64_t *)field;
    return offered.option->type == HBK_OPTION_NUMBER ? *(const double *)field : NAN;
}

void hbk_learner_describe(const hbk_learner *learner, hbk_value *object) {
    hbk_offered offered;
    for (size_t i = 0; hbk_options_at(declared_for(learner->kind), i, &offered); i++) {
        const hbk_option *option = offered.option;
        const void *field = field_of(learner, &offered);
        const double number = hbk_learner_setting(learner, option->name);
        if (!isnan(number)) {
            hbk_put_number(object, option->name, number);
        } else if (option->type == HBK_OPTION_CHOICE && *(const int *)field != HBK_UNSET) {
            hbk_put_text(object, option->name, option->choices[*(const int *)field]);
        } else if (option->type == HBK_OPTION_LIST && ((const hbk_list *)field)->count > 0) {
            const hbk_list *list = field;
            hbk_value *items = hbk_put_array(object, option->name);
            for (size_t item = 0; item < list->count; item++)
                hbk_put_text(items, NULL, list->items[item]);
        }
    }
}

static hbk_status fit_forest(const hbk_job *job, const hbk_learner *learner,
                             const hbk_dataset *data, hbk_fit *fit, hbk_error *error) {
    hbk_forest forest = {0};
    double *base;
    const size_t outputs = hbk_dataset_outputs(data);
    HBK_TRY(HBK_NEW(job->arena, base, outputs, error));
    HBK_TRY(hbk_grow_forest(job, data, &learner->forest, &forest, error));
    *fit = (hbk_fit){{outputs, HBK_LINK_IDENTITY, base, forest.trees},
                     forest.importance,
                     .converged = true,
                     .out_of_bag = forest.out_of_bag};
    return HBK_OK;
}

static hbk_status fit_boost(const hbk_job *job, const hbk_learner *learner, const hbk_dataset *data,
                            const hbk_dataset *validation, hbk_fit *fit, hbk_error *error) {
    hbk_boost_options options = learner->boost;
    if (hbk_learner_is_fixed(learner, "trees") && !hbk_learner_is_fixed(learner, "patience"))
        options.patience = 0;
    hbk_boosted boosted = {0};
    HBK_TRY(hbk_boost(job, data, &options, &(hbk_boost_extras){validation}, &boosted, error));
    *fit = (hbk_fit){{hbk_dataset_outputs(data), boosted.link, boosted.base, boosted.trees},
                     boosted.importance,
                     .converged = true,
                     .rounds = boosted.rounds,
                     .validation_margins = boosted.validation_margins};
    return HBK_OK;
}

static hbk_status fit_trees(const hbk_job *job, const hbk_learner *learner, const hbk_dataset *data,
                            const hbk_dataset *validation, hbk_fit *fit, hbk_error *error) {
    uint32_t *order;
    hbk_dataset ordered, ordered_validation;
    HBK_TRY(hbk_order_by_name(data->features, job->arena, &order, error));
    HBK_TRY(hbk_dataset_in_order(data, order, job->arena, &ordered, error));
    if (validation)
        HBK_TRY(hbk_dataset_in_order(validation, order, job->arena, &ordered_validation, error));
    if (learner->kind == HBK_LEARNER_FOREST)
        HBK_TRY(fit_forest(job, learner, &ordered, fit, error));
    else
        HBK_TRY(
            fit_boost(job, learner, &ordered, validation ? &ordered_validation : NULL, fit, error));
    return hbk_restore_order(order, data->features->column_count, job->arena, fit, error);
}

hbk_status hbk_learner_fit(const hbk_job *job, const hbk_learner *learner,
                           const hbk_featurizer *featurizer, const hbk_dataset *data,
                           const hbk_dataset *validation, hbk_fit *fit, hbk_error *error) {
    if (learner->kind == HBK_LEARNER_FOREST || learner->kind == HBK_LEARNER_BOOST) {
        HBK_TRY(fit_trees(job, learner, data, validation, fit, error));
    } else {
        hbk_linear_fit linear = {0};
        HBK_TRY(hbk_fit_linear(job, data, featurizer, &learner->linear, &linear, error));
        *fit = (hbk_fit){linear.predictor, linear.importance, linear.converged};
    }
    if (!validation || fit->validation_margins)
        return HBK_OK;
    HBK_TRY(HBK_NEW_UNSET(job->arena, fit->validation_margins,
                          validation->features->rows * fit->predictor.outputs, error));
    return hbk_score_predictor(job->context, &fit->predictor, validation->features,
                               fit->validation_margins, error);
}
