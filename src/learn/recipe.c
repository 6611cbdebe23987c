#include "learn/recipe.h"

#include "learn/fit_tasks.h"
#include "score/score.h"

#include <math.h>

/* Members draw different samples, so that their errors cancel. */
static const uint64_t SEED_STEP = 0x9e3779b97f4a7c15;

hbk_recipe hbk_recipe_of(const hbk_learner *learner, const hbk_feature_options *features) {
    return (hbk_recipe){*features, 1, {{*learner, .share = 1}}, .scale = 1};
}

hbk_learner hbk_member_learner(const hbk_member_recipe *member, size_t rows) {
    hbk_learner learner = member->learner;
    if (member->rows > 0)
        hbk_learner_suggest(&learner, "trees",
                            ceil((double)learner.boost.trees * sqrt((double)rows / member->rows)));
    return learner;
}

typedef struct member_fits {
    const hbk_recipe *recipe;
    const hbk_featurizer *featurizer;
    hbk_dataset data;
    size_t rows; /* with weight */
    hbk_fit fits[HBK_MOST_MEMBERS];
} member_fits;

static hbk_status fit_member(const hbk_job *job, void *shared, size_t index, hbk_error *error) {
    member_fits *all = shared;
    hbk_job seeded = *job;
    seeded.seed += index * SEED_STEP;
    const hbk_learner learner = hbk_member_learner(&all->recipe->members[index], all->rows);
    return hbk_learner_fit(&seeded, &learner, all->featurizer, &all->data, NULL, &all->fits[index],
                           error);
}

static hbk_status blend_predictors(const member_fits *all, hbk_arena *arena, hbk_predictor *blend,
                                   hbk_error *error) {
    const hbk_recipe *recipe = all->recipe;
    hbk_predictor parts[HBK_MOST_MEMBERS];
    double shares[HBK_MOST_MEMBERS], *base;
    for (size_t i = 0; i < recipe->count; i++) {
        parts[i] = all->fits[i].predictor;
        shares[i] = recipe->scale * recipe->members[i].share;
    }
    *blend = all->fits[0].predictor;
    if (recipe->count > 1 || recipe->scale != 1)
        HBK_TRY(hbk_predictor_blend(parts, shares, recipe->count, arena, blend, error));
    if (!recipe->offsets)
        return HBK_OK;
    HBK_TRY(HBK_NEW_UNSET(arena, base, blend->outputs, error));
    for (size_t output = 0; output < blend->outputs; output++)
        base[output] = blend->base[output] + recipe->offsets[output];
    blend->base = base;
    return HBK_OK;
}

static hbk_status blend_importance(const member_fits *all, hbk_arena *arena, hbk_model *draft,
                                   hbk_error *error) {
    double *importance;
    HBK_TRY(HBK_NEW(arena, importance, draft->featurizer.feature_count, error));
    for (size_t i = 0; i < all->recipe->count; i++)
        for (size_t feature = 0; feature < draft->featurizer.feature_count; feature++)
            importance[feature] += all->recipe->members[i].share * all->fits[i].importance[feature];
    draft->importance = importance;
    return HBK_OK;
}

static void answer_out_of_bag(const hbk_recipe *recipe, hbk_fitted *fitted) {
    const size_t outputs = fitted->draft.predictor.outputs;
    for (size_t row = 0; row < fitted->features.rows; row++) {
        double *values = fitted->out_of_bag + row * outputs;
        if (isnan(values[0]))
            continue;
        for (size_t output = 0; recipe->offsets && output < outputs; output++)
            values[output] = recipe->scale * values[output] + recipe->offsets[output];
        hbk_model_respond(&fitted->draft, 1, values);
    }
}

hbk_status hbk_recipe_fit(const hbk_job *job, const hbk_recipe *recipe, const hbk_dataset *raw,
                          hbk_fitted *fitted, hbk_error *error) {
    *fitted = (hbk_fitted){
        {.task = raw->task, .class_count = raw->class_count, .calibration = recipe->calibration},
        .converged = true};
    hbk_model *draft = &fitted->draft;
    HBK_TRY(hbk_learn_features(job, raw, &recipe->features, &draft->featurizer, &fitted->features,
                               error));
    member_fits all = {recipe, &draft->featurizer, *raw};
    all.data.features = &fitted->features;
    for (size_t row = 0; row < raw->features->rows; row++)
        all.rows += hbk_weight_at(raw, row) > 0;
    const hbk_fit_tasks tasks = {"fitting", &fitted->features,  recipe->count, fit_member,
                                 &all,      .keep_memory = true};
    HBK_TRY(hbk_run_fits(job, &tasks, error));
    HBK_TRY(blend_predictors(&all, job->arena, &draft->predictor, error));
    HBK_TRY(blend_importance(&all, job->arena, draft, error));
    for (size_t i = 0; i < recipe->count; i++)
        fitted->converged &= all.fits[i].converged;
    if (recipe->count == 1 && (fitted->out_of_bag = all.fits[0].out_of_bag))
        answer_out_of_bag(recipe, fitted);
    return HBK_OK;
}

hbk_status hbk_fitted_answers(const hbk_job *job, const hbk_fitted *fitted, const uint32_t *rows,
                              size_t count, double *answers, hbk_error *error) {
    hbk_table features;
    HBK_TRY(hbk_table_take(&fitted->features, rows, count, job->arena, &features, error));
    HBK_TRY(hbk_score_predictor(job->context, &fitted->draft.predictor, &features, answers, error));
    hbk_model_respond(&fitted->draft, count, answers);
    return HBK_OK;
}
