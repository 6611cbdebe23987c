#include "explain/explainer.h"

#include "explain/mix.h"
#include "explain/shap.h"
#include "explain/unknown.h"
#include "score/score.h"

enum {
    ROWS_OF_UNKNOWNS = 32 /* in a task */
};

struct hbk_explainer {
    const hbk_model *model;
    hbk_question question;
    double *base_margins, *base_scores;
    hbk_shap_plan plan;
};

typedef struct worker_room {
    hbk_shap_block block;
    hbk_unknown_room row;
    double *mix;
} worker_room;

typedef struct explaining {
    const hbk_explainer *explainer;
    hbk_isa isa;
    hbk_table features;
    double *margins, *scores; /* rows by outputs */
    size_t task_rows;
    worker_room *rooms;
    hbk_explanation *explanation;
} explaining;

static hbk_status respond_to(const hbk_model *model, const double *margins, size_t rows,
                             hbk_arena *arena, double **scores, hbk_error *error) {
    const size_t count = rows * model->predictor.outputs;
    HBK_TRY(HBK_NEW_UNSET(arena, *scores, count, error));
    hbk_model_respond(model, rows, memcpy(*scores, margins, count * sizeof *margins));
    return HBK_OK;
}

hbk_status hbk_explainer_new(const hbk_model *model, hbk_question question, hbk_arena *arena,
                             hbk_explainer **explainer, hbk_error *error) {
    hbk_explainer *made;
    HBK_TRY(HBK_NEW(arena, made, 1, error));
    *made = (hbk_explainer){model, question};
    *explainer = made;
    HBK_TRY(HBK_NEW(arena, made->base_margins, model->predictor.outputs, error));
    hbk_base_margins(model, made->base_margins);
    HBK_TRY(respond_to(model, made->base_margins, 1, arena, &made->base_scores, error));
    return question.method == HBK_EXPLAIN_SHAP ? hbk_shap_plan_new(model, arena, &made->plan, error)
                                               : HBK_OK;
}

static void find_mix(const explaining *work, size_t row, double *mix) {
    const hbk_explainer *explainer = work->explainer;
    const size_t outputs = explainer->model->predictor.outputs;
    const size_t chosen = (size_t)work->explanation->outputs[row];
    if (explainer->question.scale == HBK_SCALE_MARGIN) {
        for (size_t k = 0; k < outputs; k++)
            mix[k] = k == chosen;
        return;
    }
    hbk_mix_for_score(
        explainer->model, (hbk_response){explainer->base_margins, explainer->base_scores},
        (hbk_response){work->margins + row * outputs, work->scores + row * outputs}, chosen, mix);
}

/* Starts a row's credits, in `lane` of the block, with those of the linear part. */
static void credit_linear(const hbk_model *model, const worker_room *room, size_t lane) {
    const size_t outputs = model->predictor.outputs, count = model->featurizer.feature_count;
    double *credits = memset(room->row.credits, 0, count * outputs * sizeof *credits);
    hbk_linear_credit(&model->predictor.linear, room->row.features, credits);
    for (size_t feature = 0; feature < count; feature++) {
        const size_t input = model->featurizer.features[feature].input;
        for (size_t k = 0; k < outputs; k++)
            room->block.credits[input * room->block.rows + lane] += room->mix[k] * *credits++;
    }
}

static hbk_status explain_by_shap(void *shared, size_t index, size_t worker, hbk_error *error) {
    (void)error;
    const explaining *work = shared;
    const hbk_model *model = work->explainer->model;
    const worker_room *room = &work->rooms[worker];
    const hbk_shap_block *block = &room->block;
    const size_t rows = work->features.rows, start = index * block->rows;
    const size_t count = HBK_MIN(block->rows, rows - start);
    memset(block->credits, 0, model->featurizer.input_count * block->rows * sizeof(double));
    for (size_t lane = 0; lane < count; lane++) {
        hbk_features_row(&work->features, start + lane, room->row.features);
        for (size_t feature = 0; feature < model->featurizer.feature_count; feature++)
            block->values[feature * block->rows + lane] = room->row.features[feature];
        find_mix(work, start + lane, room->mix);
        for (size_t k = 0; k < model->predictor.outputs; k++)
            block->mix[k * block->rows + lane] = room->mix[k];
        if (model->predictor.linear.term_count)
            credit_linear(model, room, lane);
    }
    HBK_CHOOSE(work->isa, hbk_shap_add)(&work->explainer->plan, block);
    for (size_t input = 0; input < model->featurizer.input_count; input++)
        memcpy(work->explanation->effects + input * rows + start,
               block->credits + input * block->rows, count * sizeof(double));
    return HBK_OK;
}

static hbk_status explain_by_unknowns(void *shared, size_t index, size_t worker, hbk_error *error) {
    (void)error;
    const explaining *work = shared;
    const hbk_model *model = work->explainer->model;
    const hbk_explanation *explanation = work->explanation;
    const hbk_unknown_room *room = &work->rooms[worker].row;
    const size_t rows = work->features.rows, start = index * work->task_rows;
    const size_t inputs = model->featurizer.input_count, outputs = model->predictor.outputs;
    for (size_t row = start; row < HBK_MIN(start + work->task_rows, rows); row++) {
        hbk_features_row(&work->features, row, room->features);
        hbk_unknown_changes(model, room);
        double *without = room->changes;
        for (size_t input = 0; input < inputs; input++)
            for (size_t k = 0; k < outputs; k++)
                without[input * outputs + k] += work->margins[row * outputs + k];
        if (work->explainer->question.scale == HBK_SCALE_SCORE)
            hbk_model_respond(model, inputs, without);
        for (size_t input = 0; input < inputs; input++)
            explanation->effects[input * rows + row] =
                explanation->scores[row] - without[input * outputs + explanation->outputs[row]];
    }
    return HBK_OK;
}

static hbk_status start_explanation(const explaining *work, hbk_arena *arena, hbk_error *error) {
    const hbk_explainer *explainer = work->explainer;
    const size_t rows = work->features.rows, outputs = explainer->model->predictor.outputs;
    const bool raw = explainer->question.scale == HBK_SCALE_MARGIN;
    hbk_explanation *made = work->explanation;
    HBK_TRY(HBK_NEW_UNSET(arena, made->outputs, rows, error));
    HBK_TRY(HBK_NEW_UNSET(arena, made->scores, rows, error));
    HBK_TRY(HBK_NEW_UNSET(arena, made->bases, rows, error));
    for (size_t row = 0; row < rows; row++) {
        const int32_t chosen = explainer->question.output == HBK_LIKELIEST_CLASS
                                   ? hbk_likeliest_class(work->scores + row * outputs, outputs)
                                   : explainer->question.output;
        made->outputs[row] = chosen;
        made->scores[row] = (raw ? work->margins : work->scores)[row * outputs + chosen];
        made->bases[row] = (raw ? explainer->base_margins : explainer->base_scores)[chosen];
    }
    return HBK_NEW_UNSET(arena, made->effects, rows * explainer->model->featurizer.input_count,
                         error);
}

static hbk_status share_rows(hbk_context *context, explaining *work, hbk_arena *arena,
                             hbk_error *error) {
    const hbk_explainer *explainer = work->explainer;
    const bool by_shap = explainer->question.method == HBK_EXPLAIN_SHAP;
    const size_t rows = work->features.rows, threads = hbk_threads(context);
    work->task_rows = by_shap
                          ? hbk_shap_block_rows(&explainer->plan, (rows + threads - 1) / threads)
                          : ROWS_OF_UNKNOWNS;
    const size_t tasks = (rows + work->task_rows - 1) / work->task_rows;
    HBK_TRY(HBK_NEW(arena, work->rooms, threads, error));
    for (worker_room *room = work->rooms; room < work->rooms + (tasks > 1 ? threads : 1); room++) {
        HBK_TRY(HBK_NEW(arena, room->mix, explainer->model->predictor.outputs, error));
        HBK_TRY(hbk_unknown_room_new(explainer->model, arena, &room->row, error));
        if (by_shap)
            HBK_TRY(
                hbk_shap_block_new(&explainer->plan, work->task_rows, arena, &room->block, error));
    }
    return hbk_parallel(context, "explaining", tasks,
                        by_shap ? explain_by_shap : explain_by_unknowns, work, error);
}

hbk_status hbk_explain(hbk_context *context, const hbk_explainer *explainer,
                       const hbk_table *inputs, hbk_arena *arena, hbk_explanation *explanation,
                       hbk_error *error) {
    const hbk_model *model = explainer->model;
    explaining work = {explainer, hbk_context_isa(context), .explanation = explanation};
    HBK_TRY(hbk_featurize(&model->featurizer, inputs, arena, &work.features, error));
    HBK_TRY(HBK_NEW_UNSET(arena, work.margins, inputs->rows * model->predictor.outputs, error));
    HBK_TRY(
        hbk_score_features(context, model, &work.features, HBK_SCALE_MARGIN, work.margins, error));
    HBK_TRY(respond_to(model, work.margins, inputs->rows, arena, &work.scores, error));
    HBK_TRY(start_explanation(&work, arena, error));
    return share_rows(context, &work, arena, error);
}
