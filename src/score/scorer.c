/* The public ways to score: one row, and a matrix. */
#include "score/scorer.h"

#include "io/cell.h"
#include "io/memory_source.h"
#include "score/feed.h"
#include "score/row.h"
#include "score/score.h"
#include "table/canonical.h"

#include <float.h>
#include <math.h>

struct hbk_scorer {
    const hbk_model *model;
    bool inputs_are_features;
    double *numbers, *features; /* one array if the inputs are the features */
    hbk_text *texts;
    hbk_row_walker walker;
    hbk_arena arena;
};

size_t hbk_score_width(const hbk_model *model) {
    return model->predictor.outputs;
}

static hbk_status equip(hbk_scorer *scorer, hbk_error *error) {
    const hbk_featurizer *featurizer = &scorer->model->featurizer;
    scorer->inputs_are_features = hbk_featurizer_is_plain(featurizer);
    HBK_TRY(HBK_NEW(&scorer->arena, scorer->numbers, featurizer->input_count, error));
    HBK_TRY(HBK_NEW(&scorer->arena, scorer->texts, featurizer->input_count, error));
    scorer->features = scorer->numbers;
    if (!scorer->inputs_are_features)
        HBK_TRY(HBK_NEW(&scorer->arena, scorer->features, featurizer->feature_count, error));
    const hbk_engine *engine;
    hbk_isa isa;
    HBK_TRY(hbk_isa_choose(&isa, error));
    HBK_TRY(hbk_engine_of(scorer->model, &engine, error));
    return hbk_row_walker_new(&scorer->model->predictor, engine, isa, &scorer->arena,
                              &scorer->walker, error);
}

hbk_status hbk_scorer_new(const hbk_model *model, hbk_scorer **scorer, hbk_error *error) {
    hbk_arena arena = {0};
    HBK_TRY(HBK_NEW(&arena, *scorer, 1, error));
    **scorer = (hbk_scorer){.model = model, .arena = arena};
    const hbk_status status = equip(*scorer, error);
    if (status != HBK_OK) {
        hbk_scorer_free(*scorer);
        *scorer = NULL;
    }
    return status;
}

void hbk_scorer_free(hbk_scorer *scorer) {
    if (scorer)
        hbk_arena_free(&scorer->arena);
}

/* Scores the scorer's `numbers`, and `texts` unless that is NULL. */
static void score_row(const hbk_scorer *scorer, const hbk_text *texts, hbk_scale scale,
                      double *scores) {
    if (!scorer->inputs_are_features)
        hbk_featurize_row(&scorer->model->featurizer, scorer->numbers, texts, scorer->features);
    hbk_row_margins(&scorer->walker, scorer->features, scores);
    if (scale == HBK_SCALE_SCORE)
        hbk_model_respond(scorer->model, 1, scores);
}

static double number_of_code(int32_t code) {
    return code < 0 ? (double)NAN : code;
}

static double code_of_number(const hbk_dictionary *levels, double number) {
    hbk_level_buffer buffer;
    return number_of_code(hbk_dictionary_find(levels, hbk_canonical_number(number, &buffer)));
}

/* What stands for NaN or an infinity. */
static double stand_in(const hbk_model *model, const hbk_input *input, double number) {
    const bool compared =
        isinf(number) && input->type == HBK_NUMBER && hbk_compares_infinity(model);
    return compared ? copysign(DBL_MAX, number) : NAN;
}

hbk_status hbk_score_numbers(hbk_scorer *scorer, const double *row, hbk_scale scale, double *scores,
                             hbk_error *error) {
    const hbk_featurizer *featurizer = &scorer->model->featurizer;
    for (size_t i = 0; i < featurizer->input_count; i++) {
        const hbk_input *input = &featurizer->inputs[i];
        if (!isfinite(row[i]))
            scorer->numbers[i] = stand_in(scorer->model, input, row[i]);
        else if (input->type == HBK_CATEGORY)
            scorer->numbers[i] = code_of_number(input->levels, row[i]);
        else if (input->type == HBK_TEXT)
            return HBK_FAIL(error, HBK_BAD_DATA, "column '%s' takes text, not a number",
                            input->name);
        else
            scorer->numbers[i] = row[i];
    }
    score_row(scorer, NULL, scale, scores);
    return HBK_OK;
}

static hbk_status read_cell(const hbk_input *input, hbk_text cell, double *number, hbk_text *text,
                            hbk_error *error) {
    if (input->type == HBK_NUMBER && !hbk_cell_number(NULL, cell, number))
        return hbk_fail_not_number(NULL, cell, error);
    if (input->type == HBK_TIME && !hbk_cell_time(NULL, cell, number))
        return hbk_fail_not_time(NULL, cell, error);
    *text = cell;
    if (input->type == HBK_CATEGORY) {
        const int32_t code = hbk_cell_code(NULL, cell, input->levels);
        *number = number_of_code(code);
        *text = code < 0 ? hbk_text_of("") : hbk_dictionary_level(input->levels, code);
    }
    return HBK_OK;
}

hbk_status hbk_score_texts(hbk_scorer *scorer, const hbk_text *cells, hbk_scale scale,
                           double *scores, hbk_error *error) {
    const hbk_featurizer *featurizer = &scorer->model->featurizer;
    for (size_t i = 0; i < featurizer->input_count; i++) {
        const hbk_input *input = &featurizer->inputs[i];
        const hbk_status status =
            read_cell(input, cells[i], &scorer->numbers[i], &scorer->texts[i], error);
        if (status != HBK_OK)
            return hbk_error_within(error, status, input->name);
        if (input->type == HBK_NUMBER && isnan(scorer->numbers[i]))
            scorer->numbers[i] = stand_in(scorer->model, input, hbk_cell_infinity(cells[i]));
    }
    score_row(scorer, scorer->texts, scale, scores);
    return HBK_OK;
}

hbk_status hbk_score_cells(hbk_scorer *scorer, const char *const *row, hbk_scale scale,
                           double *scores, hbk_error *error) {
    for (size_t i = 0; i < scorer->model->featurizer.input_count; i++)
        scorer->texts[i] = hbk_text_of(row[i] ? row[i] : "");
    return hbk_score_texts(scorer, scorer->texts, scale, scores, error);
}

const double *hbk_scorer_features(const hbk_scorer *scorer) {
    return scorer->features;
}

static hbk_status score_batches(hbk_context *context, hbk_feed *feed, hbk_scale scale,
                                double *scores, hbk_error *error) {
    for (;;) {
        const hbk_table *batch;
        HBK_TRY(hbk_feed_next(feed, &batch, error));
        if (!batch)
            return HBK_OK;
        HBK_TRY(hbk_score_inputs(context, feed->model, batch, scale, scores, error));
        scores += batch->rows * hbk_score_width(feed->model);
    }
}

hbk_status hbk_score_matrix(hbk_context *context, const hbk_model *model, const hbk_matrix *matrix,
                            hbk_scale scale, double *scores, hbk_error *error) {
    hbk_arena arena = {0};
    hbk_job job = {.context = context, .arena = &arena};
    hbk_source *source = NULL;
    hbk_feed feed = {0};
    hbk_status status;
    const locale_t locale = hbk_locale_enter();
    hbk_context_begin(context, 0);
    HBK_TRY_OR_CLEANUP(hbk_result_new(&job.result, error));
    HBK_TRY_OR_CLEANUP(hbk_matrix_source_open(&job, matrix, &source, error));
    HBK_TRY_OR_CLEANUP(hbk_feed_open(&job, model, source, NULL, 0, &feed, error));
    status = score_batches(context, &feed, scale, scores, error);
cleanup:
    hbk_feed_close(&feed);
    hbk_source_close(source);
    hbk_result_free(job.result);
    hbk_arena_free(&arena);
    hbk_locale_leave(locale);
    return status;
}
