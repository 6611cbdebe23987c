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

hbk_status hbk_feed_open(const hbk_job *job, const hbk_model *model, hbk_source *source,
                         const hbk_want *extras, size_t extra_count, hbk_feed *feed,
                         hbk_error *error) {
    const hbk_featurizer *featurizer = &model->featurizer;
    const size_t input_count = featurizer->input_count;
    *feed = (hbk_feed){.model = model, .source = source};
    if (model->forecast.horizon) {
        HBK_TRY(hbk_forecast_open(&model->forecast, source, NULL, &feed->source, NULL, error));
        feed->owns_source = true;
    }
    hbk_want *inputs, *wants;
    HBK_TRY(hbk_featurizer_wants(featurizer, job->arena, &inputs, error));
    HBK_TRY(HBK_NEW(job->arena, wants, input_count + extra_count, error));
    HBK_TRY(HBK_NEW(job->arena, feed->unseen, input_count, error));
    for (size_t i = 0; i < input_count + extra_count; i++)
        wants[i] = i < input_count ? inputs[i] : extras[i - input_count];
    if (binds_by_position(featurizer, feed->source))
        HBK_TRY(name_by_position(feed->source, wants, input_count, extra_count, job->arena, error));
    return hbk_source_select(feed->source, wants, input_count + extra_count, error);
}

hbk_status hbk_feed_next(hbk_feed *feed, const hbk_table **batch, hbk_error *error) {
    HBK_TRY(hbk_source_next(feed->source, batch, error));
    if (!*batch)
        return HBK_OK;
    feed->rows += (*batch)->rows;
    hbk_count_unseen(&feed->model->featurizer, *batch, feed->unseen);
    hbk_overlap_add(&feed->overlap, &feed->model->featurizer, &feed->model->profile, *batch);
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
