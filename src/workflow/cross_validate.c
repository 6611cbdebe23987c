#include "workflow/cross_validate.h"

#include "base/chart.h"
#include "base/number.h"

#include <math.h>
#include <stdlib.h>

hbk_status hbk_folds_make(const hbk_job *job, const hbk_examples *examples, size_t count,
                          hbk_folds *folds, hbk_error *error) {
    folds->count = count;
    folds->how = hbk_examples_split_name(examples);
    for (size_t i = 0; i < count; i++)
        if (!(folds->names[i] = hbk_arena_format(job->arena, "%zu", i + 1)))
            return HBK_OUT_OF_MEMORY(error);
    return hbk_examples_split(job, examples, examples->rows, count, 0, folds->folds, error);
}

static int compare_names(const void *left, const void *right) {
    const char *a = *(const char *const *)left, *b = *(const char *const *)right;
    double x = 0, y = 0;
    const bool a_is_number = hbk_parse_number(a, &x), b_is_number = hbk_parse_number(b, &y);
    if (a_is_number != b_is_number)
        return a_is_number ? -1 : 1;
    return a_is_number ? (x > y) - (x < y) : strcmp(a, b);
}

static hbk_status list_levels(const hbk_job *job, const hbk_examples *examples,
                              const hbk_column *column, hbk_folds *folds, hbk_error *error) {
    bool *listed;
    HBK_TRY(HBK_NEW(job->arena, listed, column->levels->count, error));
    for (size_t i = 0; i < examples->rows.count; i++) {
        const uint32_t row = examples->rows.rows[i];
        const int32_t code = column->codes[row];
        if (code < 0)
            return HBK_FAIL_AT(error, &examples->columns, row, column->name, "the fold is missing");
        if (listed[code])
            continue;
        if (folds->count == HBK_MOST_FOLDS)
            return HBK_FAIL_AT(error, &examples->columns, row, column->name,
                               "there are more than %d folds", HBK_MOST_FOLDS);
        listed[code] = true;
        folds->names[folds->count++] = hbk_dictionary_level(column->levels, code).bytes;
    }
    if (folds->count < 2)
        return HBK_FAIL(error, HBK_BAD_DATA, "%s, column '%s': there is only one fold",
                        examples->columns.origin, column->name);
    qsort(folds->names, folds->count, sizeof *folds->names, compare_names);
    return HBK_OK;
}

hbk_status hbk_folds_from_column(const hbk_job *job, const hbk_examples *examples,
                                 const hbk_column *column, hbk_folds *folds, hbk_error *error) {
    folds->count = 0;
    if (!(folds->how = hbk_arena_format(job->arena, "by '%s'", column->name)))
        return HBK_OUT_OF_MEMORY(error);
    HBK_TRY(list_levels(job, examples, column, folds, error));
    for (size_t i = 0; i < folds->count; i++) {
        const int32_t code = hbk_dictionary_find(column->levels, hbk_text_of(folds->names[i]));
        HBK_TRY(hbk_split_given((const uint32_t *)column->codes, examples->rows, (uint32_t)code,
                                job->arena, &folds->folds[i], error));
    }
    return HBK_OK;
}

typedef struct spread {
    double mean, error;
    size_t count;
} spread;

/* Over the folds in which the metric exists. */
static spread spread_of(const hbk_value *folds, const char *name) {
    spread found = {0};
    double squares = 0;
    for (const hbk_value *fold = folds->first; fold; fold = fold->next) {
        const double value = hbk_metric_in(fold, name), step = value - found.mean;
        if (isnan(value))
            continue;
        found.mean += step / (double)++found.count;
        squares += step * (value - found.mean);
    }
    const double count = (double)found.count;
    found.mean = found.count > 0 ? found.mean : NAN;
    found.error = found.count > 1 ? sqrt(squares / (count - 1) / count) : NAN;
    return found;
}

/* `models` and `baselines` hold each fold's metrics. */
static void report(const hbk_folds *folds, const hbk_held_out *outcomes, const hbk_value *models,
                   const hbk_value *baselines, hbk_result *result) {
    hbk_value *summary = hbk_put_object(&result->root, "metrics");
    hbk_caption(summary, "The mean over %zu folds, split %s, and its standard error", folds->count,
                folds->how);
    for (const hbk_value *metric = hbk_member(models->first, "metrics")->first; metric;
         metric = metric->next) {
        const spread model = spread_of(models, metric->key);
        hbk_value *line = hbk_put_object(summary, metric->key);
        if (metric->caption)
            hbk_caption(line, "%s", metric->caption);
        if (metric->detail)
            hbk_detail(line);
        hbk_put_number(line, "mean", model.mean);
        hbk_put_number(line, "se", model.error);
        hbk_put_number(line, "baseline", spread_of(baselines, metric->key).mean);
        hbk_detail(hbk_put_count(line, "folds", model.count));
    }
    hbk_value *lines = hbk_caption(hbk_put_array(&result->root, "folds"), "Each fold");
    const hbk_value *fold = models->first;
    for (size_t i = 0; i < folds->count; i++, fold = fold->next) {
        hbk_value *line = hbk_put_object(lines, NULL);
        hbk_put_text(line, "fold", folds->names[i]);
        hbk_caption(hbk_put_count(line, "training_rows", outcomes[i].training_rows), "trained on");
        hbk_caption(hbk_put_count(line, "rows", outcomes[i].seen_rows), "held out");
        for (const hbk_value *metric = hbk_member(fold, "metrics")->first; metric;
             metric = metric->next) {
            hbk_value *cell = hbk_put_number(line, metric->key, hbk_metric_in(fold, metric->key));
            if (!hbk_is_headline_metric(metric->key))
                hbk_detail(cell);
            else if (i == 0)
                hbk_draw(lines, (hbk_chart){HBK_LINES, "fold", {metric->key}});
        }
    }
}

static hbk_status measure_folds(const hbk_job *job, const hbk_folds *folds,
                                const hbk_held_out *outcomes, hbk_error *error) {
    hbk_status status;
    hbk_result *figures;
    HBK_TRY(hbk_result_new(&figures, error));
    hbk_value *models = hbk_put_array(&figures->root, "models");
    hbk_value *baselines = hbk_put_array(&figures->root, "baselines");
    for (size_t i = 0; i < folds->count; i++) {
        HBK_TRY_OR_CLEANUP(hbk_put_metrics(job, &outcomes[i].model, NULL, NULL,
                                           hbk_put_object(models, NULL), error));
        HBK_TRY_OR_CLEANUP(hbk_put_metrics(job, &outcomes[i].baseline, NULL, NULL,
                                           hbk_put_object(baselines, NULL), error));
    }
    HBK_TRY_OR_CLEANUP(hbk_result_check(figures, error));
    report(folds, outcomes, models, baselines, job->result);
cleanup:
    hbk_result_free(figures);
    return status;
}

/* Every held-out row, each with the score from its own fold. */
static hbk_status put_pooled_curves(const hbk_job *job, const hbk_examples *examples,
                                    const hbk_held_out *outcomes, size_t fold_count,
                                    hbk_error *error) {
    const size_t outputs = hbk_dataset_outputs(&examples->data);
    uint32_t *rows;
    double *values;
    HBK_TRY(HBK_NEW_UNSET(job->arena, rows, examples->columns.rows, error));
    HBK_TRY(HBK_NEW_UNSET(job->arena, values, examples->columns.rows * outputs, error));
    hbk_predictions pooled = {&examples->outcomes, rows, 0, values};
    for (const hbk_held_out *fold = outcomes; fold < outcomes + fold_count; fold++) {
        memcpy(rows + pooled.count, fold->model.rows, fold->model.count * sizeof *rows);
        memcpy(values + pooled.count * outputs, fold->model.values,
               fold->model.count * outputs * sizeof *values);
        pooled.count += fold->model.count;
    }
    hbk_interval_options interval;
    hbk_options_reset(hbk_interval_options_declared, &interval);
    return hbk_put_page_curves(job, &pooled, &interval, "Curves on the held-out rows of all folds",
                               error);
}

hbk_status hbk_cross_validate(const hbk_job *job, const hbk_examples *examples,
                              const hbk_plan *plan, const hbk_folds *folds, hbk_held_out *outcomes,
                              hbk_error *error) {
    for (size_t i = 0; i < folds->count; i++) {
        hbk_progress_within(job->context, HBK_PART, "fold %zu of %zu", i + 1, folds->count);
        HBK_TRY(hbk_hold_out(job, examples, plan, folds->folds[i], &outcomes[i], error));
    }
    hbk_examples_describe(examples, job->result);
    hbk_detail(hbk_put_text(&job->result->root, "learner", plan->name));
    hbk_detail(hbk_put_text(&job->result->root, "split", folds->how));
    hbk_detail(hbk_put_text(&job->result->root, "estimator", examples->outcomes.estimator));
    HBK_TRY(measure_folds(job, folds, outcomes, error));
    if (job->result->for_page)
        HBK_TRY(put_pooled_curves(job, examples, outcomes, folds->count, error));
    return hbk_report_skill(job, examples, plan, outcomes, folds->count, "On held-out rows", error);
}

hbk_status hbk_out_of_fold(const hbk_job *job, const hbk_examples *examples, const hbk_folds *folds,
                           const hbk_held_out *outcomes, double **scores, hbk_column *fold_names,
                           hbk_error *error) {
    const size_t rows = examples->columns.rows, outputs = hbk_dataset_outputs(&examples->data);
    hbk_dictionary *names;
    HBK_TRY(HBK_NEW(job->arena, names, 1, error));
    *fold_names = (hbk_column){"fold", HBK_CATEGORY, .levels = names};
    HBK_TRY(HBK_NEW_UNSET(job->arena, fold_names->codes, rows, error));
    HBK_TRY(HBK_NEW_UNSET(job->arena, *scores, rows * outputs, error));
    for (size_t row = 0; row < rows; row++)
        fold_names->codes[row] = HBK_MISSING_CODE;
    for (size_t i = 0; i < rows * outputs; i++)
        (*scores)[i] = NAN;
    for (size_t fold = 0; fold < folds->count; fold++) {
        const hbk_predictions *predictions = &outcomes[fold].model;
        int32_t code;
        HBK_TRY(
            hbk_dictionary_add(names, job->arena, hbk_text_of(folds->names[fold]), &code, error));
        for (size_t i = 0; i < predictions->count; i++) {
            const size_t row = predictions->rows[i];
            fold_names->codes[row] = code;
            memcpy(*scores + row * outputs, predictions->values + i * outputs,
                   outputs * sizeof **scores);
            if (examples->last_values)
                (*scores)[row] += examples->last_values[row];
        }
    }
    return HBK_OK;
}
