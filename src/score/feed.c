#include "score/feed.h"

#include <stdio.h>

static bool has_numbered_names(const hbk_source *source) {
    char name[32];
    for (size_t column = 0; column < source->column_count; column++) {
        snprintf(name, sizeof name, "c%zu", column + 1);
        if (strcmp(source->names[column], name) != 0)
            return false;
    }
    return true;
}

/* A matrix without names can meet a model with names only by position. */
static bool binds_by_position(const hbk_featurizer *featurizer, const hbk_source *source) {
    size_t column;
    hbk_error absent;
    return featurizer->by_position ||
           (featurizer->input_count && source->stored && has_numbered_names(source) &&
            hbk_source_find(source, featurizer->inputs[0].name, &column, &absent) != HBK_OK);
}

/* Takes every column or, if there are too many, those that are not asked for as extras. */
static hbk_status name_by_position(const hbk_source *source, hbk_want *wants, size_t input_count,
                                   size_t extra_count, hbk_arena *arena, hbk_error *error) {
    bool *is_extra;
    HBK_TRY(HBK_NEW(arena, is_extra, source->column_count, error));
    for (size_t i = 0, column; i < extra_count && source->column_count > input_count; i++) {
        HBK_TRY(hbk_source_find(source, wants[input_count + i].name, &column, error));
        is_extra[column] = true;
    }
    size_t offered = 0;
    for (size_t column = 0; column < source->column_count; column++)
        if (!is_extra[column] && offered++ < input_count)
            wants[offered - 1].name = source->names[column];
    if (offered != input_count)
        return HBK_FAIL(error, HBK_BAD_DATA,
                        "%s has %zu columns for the model, which needs exactly %zu: without names "
                        "on both sides, columns are taken in order",
                        source->origin, offered, input_count);
    return HBK_OK;
}

hbk_status hbk_feed_start(const hbk_job *job, const hbk_model *model, hbk_source *source,
                          const hbk_want *extras, size_t extra_count, hbk_feed *feed,
                          hbk_want **wants, hbk_error *error) {
    const hbk_featurizer *featurizer = &model->featurizer;
    const size_t input_count = featurizer->input_count;
    *feed = (hbk_feed){.model = model, .source = source};
    hbk_want *inputs;
    HBK_TRY(hbk_featurizer_wants(featurizer, job->arena, &inputs, error));
    HBK_TRY(HBK_NEW(job->arena, *wants, input_count + extra_count, error));
    HBK_TRY(HBK_NEW(job->arena, feed->unseen, input_count, error));
    for (size_t i = 0; i < input_count; i++)
        inputs[i].saturates = inputs[i].type == HBK_NUMBER && hbk_compares_infinity(model);
    for (size_t i = 0; i < input_count + extra_count; i++)
        (*wants)[i] = i < input_count ? inputs[i] : extras[i - input_count];
    return binds_by_position(featurizer, source)
               ? name_by_position(source, *wants, input_count, extra_count, job->arena, error)
               : HBK_OK;
}

hbk_status hbk_feed_open(const hbk_job *job, const hbk_model *model, hbk_source *source,
                         const hbk_want *extras, size_t extra_count, hbk_feed *feed,
                         hbk_error *error) {
    hbk_source *read = source;
    hbk_want *wants;
    *feed = (hbk_feed){0};
    if (model->forecast.horizon)
        HBK_TRY(hbk_forecast_open(&model->forecast, source, NULL, &read, NULL, error));
    const hbk_status status =
        hbk_feed_start(job, model, read, extras, extra_count, feed, &wants, error);
    feed->owns_source = read != source;
    HBK_TRY(status);
    return hbk_source_select(read, wants, model->featurizer.input_count + extra_count, error);
}

void hbk_feed_count(hbk_feed *feed, const hbk_table *inputs) {
    feed->rows += inputs->rows;
    hbk_count_unseen(&feed->model->featurizer, inputs, feed->unseen);
    hbk_overlap_add(&feed->overlap, &feed->model->featurizer, &feed->model->profile, inputs);
}

hbk_status hbk_feed_next(hbk_feed *feed, const hbk_table **batch, hbk_error *error) {
    HBK_TRY(hbk_source_next(feed->source, batch, error));
    if (*batch)
        hbk_feed_count(feed, *batch);
    return HBK_OK;
}

void hbk_feed_report(const hbk_feed *feed, hbk_result *result) {
    hbk_report_unseen(&feed->model->featurizer, feed->unseen, result);
    hbk_overlap_report(&feed->overlap, result);
}

void hbk_feed_close(hbk_feed *feed) {
    if (feed->owns_source)
        hbk_source_close(feed->source);
    *feed = (hbk_feed){0};
}
