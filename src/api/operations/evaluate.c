#include "api/inputs.h"
#include "api/models.h"
#include "workflow/evaluation/evaluation.h"

typedef struct evaluate_options {
    hbk_argument data;
    hbk_evaluation_options evaluation;
    hbk_read_options read;
} evaluate_options;

static const hbk_option declared[] = {
    HBK_DATA(evaluate_options, "a table with labels, or a log"),
    {"Options", .offset = offsetof(evaluate_options, evaluation),
     .members = hbk_evaluation_options_declared},
    HBK_READING(evaluate_options),
    {0},
};

/* A column of that name comes before a file of that name. */
static bool names_a_model(const hbk_argument *against, const hbk_source *source) {
    size_t column;
    hbk_error absent;
    return hbk_argument_given(against) &&
           (!against->text || hbk_source_find(source, against->text, &column, &absent) != HBK_OK) &&
           hbk_is_model(against);
}

static hbk_status run(hbk_call *call, const void *values, hbk_error *error) {
    const evaluate_options *options = values;
    const hbk_evaluation_options *evaluation = &options->evaluation;
    const hbk_model *models[HBK_MOST_MODELS] = {0};
    hbk_source *source;
    if (hbk_argument_given(&evaluation->model))
        HBK_TRY(hbk_open_model(call, &evaluation->model, &models[0], error));
    HBK_TRY(hbk_open_data(call, &options->data, &options->read, &source, error));
    if (names_a_model(&evaluation->against, source))
        HBK_TRY(hbk_open_model(call, &evaluation->against, &models[1], error));
    return hbk_evaluate(&call->job, source, evaluation, models, error);
}

const hbk_operation hbk_evaluate_operation = {
    {"evaluate", "how good a model is, with error bars, even where its blocks hid the outcomes",
     "holdback evaluate holdout.csv --label churn --model churn.hbk\n"
     "holdback evaluate log.csv --label fraud --score score --propensity p --amount amount\n"
     "holdback evaluate log.csv --label fraud --score score --propensity p --against candidate",
     HBK_MAKES_RESULT},
    declared,
    sizeof(evaluate_options),
    run,
};
