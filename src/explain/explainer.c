#include "explain/explainer.h"

#include "explain/mix.h"
#include "explain/paths.h"
#include "explain/unknown.h"
#include "score/score.h"

enum {
    PLAN_SLOT = 1,
    ROWS_OF_UNKNOWNS = 32, /* in a task */
    ROWS_OF_PATHS = 1024,
};

/* What depends only on the model, which keeps it. */
typedef struct model_plan {
    hbk_cached cached;
    hbk_arena arena;
    double *base_margins;
    hbk_shap_plan shap;
} model_plan;

struct hbk_explainer {
    const hbk_model *model;
    hbk_question question;
    double *base_margins, *base_scores;
    hbk_shap_plan plan;
    hbk_path_plan *paths; /* NULL without a background or pairs */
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

static hbk_status make_plan(const hbk_model *model, hbk_arena *arena, model_plan **plan,
                            hbk_error *error) {
    HBK_TRY(HBK_NEW(arena, *plan, 1, error));
    HBK_TRY(HBK_NEW(arena, (*plan)->base_margins, model->predictor.outputs, error));
    hbk_base_margins(model, (*plan)->base_margins);
    return hbk_shap_plan_new(model, arena, &(*plan)->shap, error);
}

static void release_plan(hbk_cached *cached) {
    hbk_arena arena = ((model_plan *)cached)->arena;
    hbk_arena_free(&arena);
}

/* A draft may still change, so its plan goes in `arena`. */
static hbk_status plan_of(const hbk_model *model, hbk_arena *arena, model_plan **plan,
                          hbk_error *error) {
    if (!model->arena.newest)
        return make_plan(model, arena, plan, error);
    if ((*plan = (model_plan *)hbk_model_cached(model, PLAN_SLOT)))
        return HBK_OK;
    hbk_arena own = {0};
    const hbk_status status = make_plan(model, &own, plan, error);
    if (status != HBK_OK) {
        hbk_arena_free(&own);
        return status;
    }
    (*plan)->cached.release = release_plan;
    (*plan)->arena = own;
    *plan = (model_plan *)hbk_model_cache(model, PLAN_SLOT, &(*plan)->cached);
    return HBK_OK;
}

hbk_status hbk_explainer_new(const hbk_model *model, hbk_question question, hbk_arena *arena,
                             hbk_explainer **explainer, hbk_error *error) {
    hbk_explainer *made;
    model_plan *plan;
    HBK_TRY(plan_of(model, arena, &plan, error));
    HBK_TRY(HBK_NEW(arena, made, 1, error));
    *made = (hbk_explainer){model, question, plan->base_margins, .plan = plan->shap};
    *explainer = made;
    if (question.background || question.pairs) {
        HBK_TRY(HBK_NEW(arena, made->paths, 1, error));
        HBK_TRY(hbk_path_plan_new(&made->plan, question.pairs, question.background, arena,
                                  made->paths, error));
        made->base_margins = made->paths->base_margins;
    }
    return respond_to(model, made->base_margins, 1, arena, &made->base_scores, error);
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

static hbk_status explain_by_paths(void *shared, size_t index, size_t worker, hbk_error *error) {
    (void)worker;
    const explaining *work = shared;
    const size_t start = index * work->task_rows,
                 outputs = work->explainer->model->predictor.outputs;
    const size_t count = HBK_MIN(work->task_rows, work->features.rows - start);
    hbk_arena arena = {0};
    double *mix;
    HBK_TRY(HBK_NEW(&arena, mix, count * outputs, error));
    for (size_t row = 0; row < count; row++)
        find_mix(work, start + row, mix + row * outputs);
    const hbk_path_rows rows = {&work->features, start, count, mix, work->explanation->effects};
    const hbk_status status = hbk_credit_paths(work->explainer->paths, rows, &arena, error);
    hbk_arena_free(&arena);
    return status;
}

hbk_status hbk_explanation_start(hbk_scored scored, int32_t output, size_t count, hbk_arena *arena,
                                 hbk_explanation *explanation, hbk_error *error) {
    HBK_TRY(HBK_NEW_UNSET(arena, explanation->outputs, scored.rows, error));
    HBK_TRY(HBK_NEW_UNSET(arena, explanation->scores, scored.rows, error));
    HBK_TRY(HBK_NEW_UNSET(arena, explanation->bases, scored.rows, error));
    for (size_t row = 0; row < scored.rows; row++) {
        const int32_t chosen =
            output == HBK_LIKELIEST_CLASS
                ? hbk_likeliest_class(scored.scores + row * scored.outputs, scored.outputs)
                : output;
        explanation->outputs[row] = chosen;
        explanation->scores[row] = scored.shown[row * scored.outputs + chosen];
        explanation->bases[row] = scored.bases[chosen];
    }
    return HBK_NEW(arena, explanation->effects, scored.rows * count, error);
}

static hbk_status start_explanation(const explaining *work, hbk_arena *arena, hbk_error *error) {
    const hbk_explainer *explainer = work->explainer;
    const hbk_question *question = &explainer->question;
    const size_t inputs = explainer->model->featurizer.input_count;
    const bool raw = question->scale == HBK_SCALE_MARGIN;
    const hbk_scored scored = {work->features.rows, explainer->model->predictor.outputs,
                               raw ? work->margins : work->scores, work->scores,
                               raw ? explainer->base_margins : explainer->base_scores};
    return hbk_explanation_start(scored, question->output,
                                 question->pairs ? hbk_pair_index(0, inputs) : inputs, arena,
                                 work->explanation, error);
}

static hbk_status share_rows(hbk_context *context, explaining *work, hbk_arena *arena,
                             hbk_error *error) {
    const hbk_explainer *explainer = work->explainer;
    const bool by_shap = explainer->question.method == HBK_EXPLAIN_SHAP;
    const size_t rows = work->features.rows, threads = hbk_threads(context);
    const size_t share = HBK_MAX((rows + threads - 1) / threads, 1);
    work->task_rows = explainer->paths ? HBK_MIN(share, ROWS_OF_PATHS)
                      : by_shap        ? hbk_shap_block_rows(&explainer->plan, share)
                                       : ROWS_OF_UNKNOWNS;
    const size_t tasks = (rows + work->task_rows - 1) / work->task_rows;
    if (explainer->paths)
        return hbk_parallel(context, "explaining", tasks, explain_by_paths, work, error);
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
