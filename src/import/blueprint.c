#include "base/options.h"
#include "import/blueprint_trees.h"
#include "import/formats.h"
#include "model/model.h"
#include "table/canonical.h"

#include <math.h>

static hbk_status find_name(const char *const *names, const char *name, const char *what,
                            int *index, hbk_error *error) {
    for (*index = 0; name && names[*index]; ++*index)
        if (strcmp(names[*index], name) == 0)
            return HBK_OK;
    return HBK_FAIL(error, HBK_BAD_DATA, "there is no %s '%s'", what, name ? name : "");
}

/* Respells `names` as a table's reader would. NULL `names` stands for 0, 1, ... */
static hbk_status canonical_names(const char *const *names, size_t count, hbk_arena *arena,
                                  const char *const **respelled, hbk_error *error) {
    hbk_dictionary seen = {0};
    for (size_t i = 0; i < count; i++) {
        hbk_level_buffer buffer;
        const hbk_text name = names ? hbk_canonical(hbk_text_of(names[i]), &buffer)
                                    : hbk_canonical_number((double)i, &buffer);
        int32_t code;
        HBK_TRY(hbk_dictionary_add(&seen, arena, name, &code, error));
        if (names && (size_t)code != i)
            return HBK_REFUSE(error, "both '%.60s' and '%.60s', which are read as one level",
                              names[code], names[i]);
    }
    const char **texts;
    HBK_TRY(HBK_NEW(arena, texts, count, error));
    for (size_t i = 0; i < count; i++)
        texts[i] = hbk_dictionary_level(&seen, (int32_t)i).bytes;
    *respelled = texts;
    return HBK_OK;
}

static hbk_status set_outputs(const hbk_blueprint *blueprint, hbk_arena *arena, hbk_model *draft,
                              hbk_error *error) {
    int task, link;
    HBK_TRY(find_name(HBK_CHOICES(HBK_TASK_NAMES), blueprint->task, "task", &task, error));
    HBK_TRY(find_name(HBK_CHOICES("identity", "logistic", "softmax", "exp"), blueprint->link,
                      "link", &link, error));
    draft->task = (hbk_model_task)task;
    const size_t classes = draft->class_count = blueprint->class_count;
    if (task == HBK_REGRESSION ? classes != 0
        : task == HBK_BINARY   ? classes != 2
                               : classes < 2 || classes > HBK_MOST_CLASSES)
        return HBK_REFUSE(error, "a %s model of %zu classes", blueprint->task, classes);
    HBK_TRY(canonical_names(blueprint->classes, classes, arena, &draft->classes, error));
    draft->predictor = (hbk_predictor){.outputs = hbk_task_outputs(draft->task, classes),
                                       .link = (hbk_link)link,
                                       .base = blueprint->base,
                                       .trees.leaf_width = 1};
    if (blueprint->link_scale == 1)
        return HBK_OK;
    if (task == HBK_REGRESSION || link == HBK_LINK_IDENTITY || !(blueprint->link_scale > 0))
        return HBK_REFUSE(error, "a %s link that is scaled by %g", blueprint->link,
                          blueprint->link_scale);
    double *shifts;
    HBK_TRY(HBK_NEW(arena, shifts, draft->predictor.outputs, error));
    draft->calibration = (hbk_calibration){blueprint->link_scale, shifts};
    return HBK_OK;
}

/* Each feature is a term of the first degree that is neither shifted nor scaled. */
static hbk_status set_linear(const hbk_blueprint *blueprint, hbk_arena *arena,
                             hbk_predictor *predictor, hbk_error *error) {
    const size_t count = blueprint->feature_count, outputs = predictor->outputs;
    hbk_term *terms;
    hbk_step *steps;
    double *weights, *means;
    HBK_TRY(HBK_NEW(arena, terms, count, error));
    HBK_TRY(HBK_NEW(arena, steps, count, error));
    HBK_TRY(HBK_NEW(arena, weights, 2 * count * outputs, error));
    HBK_TRY(HBK_NEW(arena, means, count * outputs, error));
    for (uint32_t i = 0; i < count; i++) {
        if (blueprint->features[i].levels)
            return HBK_REFUSE(error, "a linear model of categories' codes");
        terms[i] = (hbk_term){HBK_TERM_POWERS, .feature = i, .size = 1, .first = i, .slot = 2 * i};
        steps[i] = (hbk_step){.centre = 0, .scale = 1};
        for (size_t output = 0; output < outputs; output++)
            weights[terms[i].slot * outputs + output] = blueprint->coefficients[output * count + i];
    }
    predictor->linear = (hbk_linear_part){.term_count = count,
                                          .step_count = count,
                                          .slot_count = 2 * count,
                                          .outputs = outputs,
                                          .terms = terms,
                                          .steps = steps,
                                          .weights = weights,
                                          .means = means};
    return HBK_OK;
}

static hbk_status set_column(const hbk_blueprint_feature *feature, hbk_feature_use use,
                             hbk_arena *arena, hbk_plain_column *column, hbk_error *error) {
    if (feature->levels) {
        column->kind = HBK_FEATURE_CATEGORY;
        column->level_count = feature->level_count;
        return canonical_names(feature->levels, feature->level_count, arena, &column->levels,
                               error);
    }
    if (use.code_count && use.as_number)
        return HBK_REFUSE(error, "splits on both thresholds and sets");
    column->kind = use.code_count             ? HBK_FEATURE_CODE
                   : feature->zero_is_missing ? HBK_FEATURE_NONZERO
                                              : HBK_FEATURE_NUMBER;
    column->level_count = use.code_count ? use.code_count + 1 : 0;
    return HBK_OK;
}

static hbk_status set_featurizer(const hbk_blueprint *blueprint, const hbk_feature_use *uses,
                                 hbk_arena *arena, hbk_featurizer *featurizer, hbk_error *error) {
    hbk_plain_column *columns;
    HBK_TRY(HBK_NEW(arena, columns, blueprint->feature_count, error));
    bool named = false;
    for (size_t i = 0; i < blueprint->feature_count; i++) {
        const hbk_blueprint_feature *feature = &blueprint->features[i];
        named |= feature->name != NULL;
        columns[i].name = feature->name ? feature->name : hbk_arena_format(arena, "c%zu", i + 1);
        if (!columns[i].name)
            return HBK_OUT_OF_MEMORY(error);
        const hbk_status status = set_column(feature, uses[i], arena, &columns[i], error);
        HBK_TRY(hbk_error_within(error, status, columns[i].name));
    }
    HBK_TRY(hbk_featurizer_plain(columns, blueprint->feature_count, arena, featurizer, error));
    featurizer->by_position = !named;
    return HBK_OK;
}

static hbk_status build(const hbk_blueprint *blueprint, hbk_arena *arena, hbk_model **model,
                        hbk_error *error) {
    if (blueprint->feature_count == 0 || blueprint->feature_count > HBK_MOST_FEATURES)
        return HBK_REFUSE(error, "a model of %zu features", blueprint->feature_count);
    hbk_model draft = {.learner = blueprint->learner, .source = blueprint->source};
    HBK_TRY(set_outputs(blueprint, arena, &draft, error));
    hbk_feature_use *uses;
    HBK_TRY(HBK_NEW(arena, uses, blueprint->feature_count, error));
    if (blueprint->coefficients)
        HBK_TRY(set_linear(blueprint, arena, &draft.predictor, error));
    else
        HBK_TRY(hbk_blueprint_trees(blueprint, arena, &draft.predictor, uses, error));
    HBK_TRY(set_featurizer(blueprint, uses, arena, &draft.featurizer, error));
    return hbk_model_copy(&draft, model, error);
}

hbk_status hbk_model_from_blueprint(const hbk_blueprint *blueprint, hbk_model **model,
                                    hbk_error *error) {
    hbk_arena arena = {0};
    const locale_t locale = hbk_locale_enter();
    *model = NULL;
    const hbk_status status = build(blueprint, &arena, model, error);
    hbk_locale_leave(locale);
    hbk_arena_free(&arena);
    return status;
}

hbk_status hbk_model_with_classes(const hbk_model *model, const char *const *classes, size_t count,
                                  hbk_model **renamed, hbk_error *error) {
    *renamed = NULL;
    if (count != model->class_count)
        return HBK_FAIL(error, HBK_BAD_USAGE, "the model has %zu classes, not %zu",
                        model->class_count, count);
    hbk_arena arena = {0};
    hbk_model draft = *model;
    hbk_status status = canonical_names(classes, count, &arena, &draft.classes, error);
    if (status == HBK_OK)
        status = hbk_model_copy(&draft, renamed, error);
    hbk_arena_free(&arena);
    return status;
}
