#include "explain/cases.h"

#include "base/random.h"
#include "score/feed.h"

static hbk_status take_weights(const hbk_table *table, hbk_case_table *cases, hbk_error *error) {
    const hbk_column *column = &table->columns[table->column_count - 1];
    for (size_t row = 0; row < table->rows; row++)
        if (!(column->numbers[row] >= 0))
            return HBK_FAIL_AT(error, table, row, column->name, "a weight must be at least 0");
    cases->weights = column->numbers;
    return HBK_OK;
}

hbk_status hbk_case_table_read(const hbk_job *job, hbk_case_request request, hbk_case_table *cases,
                               hbk_error *error) {
    const hbk_model *model = request.model;
    const size_t input_count = model->featurizer.input_count;
    const size_t extra_count = request.extra_count + (request.weight != NULL);
    hbk_want *extras, *wants;
    hbk_feed feed;
    hbk_table table;
    *cases = (hbk_case_table){0};
    HBK_TRY(HBK_NEW(job->arena, extras, extra_count, error));
    for (size_t i = 0; i < extra_count; i++)
        extras[i] =
            i < request.extra_count ? request.extras[i] : (hbk_want){request.weight, HBK_NUMBER};
    if (model->forecast.horizon)
        HBK_TRY(hbk_forecast_open(&model->forecast, request.source, NULL, &cases->forecast, NULL,
                                  error));
    hbk_source *source = cases->forecast ? cases->forecast : request.source;
    HBK_TRY(hbk_feed_start(job, model, source, extras, extra_count, &feed, &wants, error));
    HBK_TRY(hbk_source_read_all(source, wants, input_count + extra_count, &table, error));
    if (!request.quiet) {
        hbk_feed_count(&feed, &table);
        hbk_feed_report(&feed, job->result);
    }
    cases->inputs = cases->extras = table;
    cases->inputs.column_count = input_count;
    cases->extras.column_count = request.extra_count;
    cases->extras.columns += input_count;
    return request.weight ? take_weights(&table, cases, error) : HBK_OK;
}

void hbk_case_table_close(hbk_case_table *cases) {
    hbk_source_close(cases->forecast);
    cases->forecast = NULL;
}

hbk_status hbk_case_table_shuffle(const hbk_job *job, const hbk_case_table *cases, uint32_t **rows,
                                  size_t *count, hbk_error *error) {
    HBK_TRY(HBK_NEW_UNSET(job->arena, *rows, cases->inputs.rows, error));
    *count = 0;
    for (uint32_t row = 0; row < cases->inputs.rows; row++)
        if (hbk_case_weight(cases, row) > 0)
            (*rows)[(*count)++] = row;
    if (*count == 0)
        return HBK_FAIL(error, HBK_BAD_DATA, "%s has no rows%s",
                        cases->inputs.origin ? cases->inputs.origin : "the data",
                        cases->inputs.rows ? " with any weight" : "");
    hbk_random random = hbk_random_stream(job->seed, "cases", 0);
    hbk_random_shuffle(&random, *rows, *count);
    return HBK_OK;
}

hbk_status hbk_case_table_take(const hbk_job *job, const hbk_case_table *cases,
                               const uint32_t *rows, size_t count, hbk_case_table *taken,
                               hbk_error *error) {
    double *weights;
    HBK_TRY(HBK_NEW_UNSET(job->arena, weights, count, error));
    for (size_t i = 0; i < count; i++)
        weights[i] = hbk_case_weight(cases, rows[i]);
    *taken = (hbk_case_table){.weights = weights};
    return hbk_table_take(&cases->inputs, rows, count, job->arena, &taken->inputs, error);
}

hbk_status hbk_case_table_sample(const hbk_job *job, const hbk_case_table *cases, size_t most,
                                 hbk_case_table *sample, hbk_error *error) {
    uint32_t *rows;
    size_t count;
    HBK_TRY(hbk_case_table_shuffle(job, cases, &rows, &count, error));
    return hbk_case_table_take(job, cases, rows, HBK_MIN(count, most), sample, error);
}
