#include "model/model.h"

#include <strings.h>

/* A forest can be certain, and a certainty has no logarithm. */
static double log_of(double probability) {
    return log(HBK_MAX(probability, HBK_LEAST_PROBABILITY));
}

void hbk_model_respond(const hbk_model *model, size_t rows, double *values) {
    const size_t outputs = model->predictor.outputs;
    const hbk_calibration *calibration = &model->calibration;
    const hbk_link link = model->predictor.link;
    const hbk_link natural = outputs == 1 ? HBK_LINK_LOGISTIC : HBK_LINK_SOFTMAX;
    if (!calibration->shifts) {
        hbk_link_apply(link, outputs, rows, values);
        if (link == HBK_LINK_IDENTITY && model->task != HBK_REGRESSION)
            for (size_t i = 0; i < rows * outputs; i++) /* sums of leaves round past the ends */
                values[i] = values[i] < 0 ? 0 : HBK_MIN(values[i], 1);
        return;
    }
    if (link != natural) {
        hbk_link_apply(link, outputs, rows, values);
        for (size_t i = 0; i < rows * outputs; i++)
            values[i] = log_of(values[i]) - (outputs == 1 ? log_of(1 - values[i]) : 0);
    }
    for (size_t row = 0; row < rows; row++)
        for (size_t k = 0; k < outputs; k++)
            values[row * outputs + k] =
                values[row * outputs + k] * calibration->slope + calibration->shifts[k];
    hbk_link_apply(natural, outputs, rows, values);
}

hbk_status hbk_model_set_forecast(hbk_model *draft, const hbk_forecast *forecast, hbk_arena *arena,
                                  hbk_error *error) {
    const hbk_featurizer *featurizer = &draft->featurizer;
    size_t i = 0;
    while (i < featurizer->input_count &&
           strcasecmp(featurizer->inputs[i].name, forecast->label) != 0)
        i++;
    if (i == featurizer->input_count || featurizer->inputs[i].type != HBK_NUMBER)
        return HBK_FAIL(error, HBK_BAD_DATA,
                        "'%s' is not a number that varies, so it cannot be forecast",
                        forecast->label);
    if (draft->predictor.link != HBK_LINK_IDENTITY)
        return HBK_FAIL(error, HBK_BAD_USAGE,
                        "a change can be negative, so a forecast cannot use Poisson loss");

    /* The usual value stands in before a series has any. */
    const double usual =
        draft->profile.inputs ? draft->profile.inputs[i].quantiles[HBK_PROFILE_QUANTILES / 2] : 0;
    const hbk_term term = {HBK_TERM_POWERS, (uint32_t)featurizer->inputs[i].first_feature,
                           .size = 1};
    const hbk_linear_part last = {.term_count = 1,
                                  .step_count = 1,
                                  .slot_count = 2,
                                  .outputs = 1,
                                  .terms = &term,
                                  .steps = &(hbk_step){usual, 1},
                                  .weights = (const double[]){1, 0},
                                  .means = (const double[]){0}};
    const hbk_predictor parts[] = {draft->predictor,
                                   {1, HBK_LINK_IDENTITY, &usual, .linear = last}};
    draft->forecast = *forecast;
    return hbk_predictor_blend(parts, (const double[]){1, 1}, 2, arena, &draft->predictor, error);
}

hbk_cached *hbk_model_cached(const hbk_model *model, size_t slot) {
    return atomic_load_explicit(&((hbk_model *)model)->cache[slot], memory_order_acquire);
}

hbk_cached *hbk_model_cache(const hbk_model *model, size_t slot, hbk_cached *offered) {
    hbk_cached *held = NULL;
    if (atomic_compare_exchange_strong(&((hbk_model *)model)->cache[slot], &held, offered))
        return offered;
    offered->release(offered);
    return held;
}

void hbk_model_clear_cache(hbk_model *model) {
    for (size_t slot = 0; slot < HBK_CACHE_SLOTS; slot++) {
        hbk_cached *held = atomic_exchange(&model->cache[slot], NULL);
        if (held)
            held->release(held);
    }
}

void hbk_model_free(hbk_model *model) {
    if (!model)
        return;
    hbk_model_clear_cache(model);
    hbk_arena_free(&model->arena);
}

const char *hbk_model_task_name(const hbk_model *model) {
    return hbk_task_name(model->task);
}

const char *hbk_model_label(const hbk_model *model) {
    return model->label;
}

size_t hbk_model_class_count(const hbk_model *model) {
    return model->class_count;
}

const char *hbk_model_class(const hbk_model *model, size_t index) {
    return index < model->class_count ? model->classes[index] : NULL;
}

size_t hbk_model_input_count(const hbk_model *model) {
    return model->featurizer.input_count;
}

static const hbk_input *input_at(const hbk_model *model, size_t input) {
    return input < model->featurizer.input_count ? &model->featurizer.inputs[input] : NULL;
}

const char *hbk_model_input_name(const hbk_model *model, size_t input) {
    return input_at(model, input) ? input_at(model, input)->name : NULL;
}

const char *hbk_model_input_type(const hbk_model *model, size_t input) {
    return input_at(model, input) ? hbk_type_name(input_at(model, input)->type) : NULL;
}

const char *hbk_model_input_level(const hbk_model *model, size_t input, size_t code) {
    const hbk_dictionary *levels = input_at(model, input) ? input_at(model, input)->levels : NULL;
    return levels && code < levels->count ? hbk_dictionary_level(levels, (int32_t)code).bytes
                                          : NULL;
}
