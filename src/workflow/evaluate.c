#include "workflow/evaluate.h"

#include "workflow/evaluation/curves.h"
#include "workflow/evaluation/report.h"

#include <math.h>

typedef struct measurer {
    const hbk_predictions *predictions;
    hbk_ledger ledger;
    hbk_trial trial;
    hbk_request request;
    hbk_assessment assessment;
} measurer;

/* The ledger of a table that is in memory is one chunk, and so is this part of it. */
static hbk_status take_rows(void *state, const hbk_rows *rows, hbk_error *error) {
    measurer *work = state;
    const hbk_predictions *predictions = work->predictions;
    hbk_spool *spool = &work->ledger.spool;
    uint32_t *first = NULL;
    if (!predictions->rows) {
        HBK_TRY(HBK_NEW_UNSET(spool->arena, first, predictions->count, error));
        for (uint32_t i = 0; i < predictions->count; i++)
            first[i] = i;
    }
    HBK_TRY(hbk_spool_reserve(spool, predictions->count, error));
    return hbk_spool_copy(spool, rows, first ? first : predictions->rows, predictions->count,
                          error);
}

static hbk_status enter_values(void *state, const hbk_rows *rows, hbk_error *error) {
    (void)error;
    const measurer *work = state;
    const hbk_classes *classes = &work->ledger.classes;
    const hbk_guesses *guesses = &rows->models[0];
    const double *values = work->predictions->values;
    for (size_t i = 0; i < rows->count; i++) {
        if (classes->task == HBK_MULTICLASS)
            hbk_keep_chances(values + i * classes->count, classes->count,
                             (int32_t)hbk_target_at(&work->ledger, rows, i), guesses, i);
        else
            guesses->scores[i] = values[i];
        if (!isfinite(guesses->scores[i])) {
            guesses->scores[i] = 0;
            rows->marks[i] = 0;
        }
    }
    return HBK_OK;
}

/* By default, the metrics that say how good a model is, and not how many rows it met. */
static hbk_status request_metrics(hbk_model_task task, const char *names, hbk_arena *arena,
                                  hbk_request *request, hbk_error *error) {
    const hbk_metric *metric;
    for (size_t i = 0; !names && (metric = hbk_metric_at(task, i)); i++)
        if (metric->better && (metric->section != HBK_CONFUSION || metric->most == 1))
            request->metrics[request->metric_count++] = metric;
    for (size_t length; names && *names; names += length + (names[length] == ',')) {
        const char *name = hbk_arena_text(arena, names, length = strcspn(names, ","));
        if (!name)
            return HBK_OUT_OF_MEMORY(error);
        HBK_TRY(hbk_request_named(task, name, request, error));
    }
    return HBK_OK;
}

static hbk_status assess(const hbk_job *job, const hbk_predictions *predictions, const char *names,
                         const hbk_interval_options *interval, bool for_page, measurer **done,
                         hbk_error *error) {
    const hbk_ledger *whole = predictions->outcomes->ledger;
    measurer *work;
    HBK_TRY(HBK_NEW(job->arena, work, 1, error));
    *done = work;
    work->predictions = predictions;
    work->request.bounding = (hbk_bounding){interval, NAN};
    HBK_TRY(request_metrics(whole->classes.task, names, job->arena, &work->request, error));
    if (for_page)
        hbk_request_page(whole->classes.task, &work->request);
    work->ledger = hbk_ledger_part(whole, job->arena);
    hbk_spool *spool = &work->ledger.spool;
    spool->kept &= ~(HBK_KEEP(amounts) | HBK_KEEP(times));
    spool->kept |= hbk_guess_fields(0, whole->classes.task == HBK_MULTICLASS);
    HBK_TRY(hbk_spool_visit(&whole->spool, take_rows, work, error));
    HBK_TRY(hbk_spool_edit(spool, enter_values, work, error));
    work->trial = (hbk_trial){.context = job->context,
                              .models = 1,
                              .measures = 1,
                              .decisions = {{.threshold = 0.5}},
                              .probabilities = {true}};
    HBK_TRY(hbk_trial_start(&work->ledger, &work->trial, error));
    return hbk_assess(job, &work->trial, &work->request, &work->assessment, error);
}

hbk_status hbk_put_metrics(const hbk_job *job, const hbk_predictions *predictions,
                           const char *names, const hbk_interval_options *interval,
                           hbk_value *parent, hbk_error *error) {
    hbk_arena arena = {0};
    const hbk_job own = {job->context, &arena, .seed = job->seed};
    measurer *work;
    const hbk_status status = assess(&own, predictions, names, interval, false, &work, error);
    if (status == HBK_OK)
        hbk_put_figures(parent, "metrics", &work->request, &work->assessment, HBK_BY_COUNT,
                        HBK_THIS_MODEL);
    hbk_arena_free(&arena);
    return status;
}

hbk_status hbk_put_page_curves(const hbk_job *job, const hbk_predictions *predictions,
                               const hbk_interval_options *interval, const char *caption,
                               hbk_error *error) {
    if (!job->result->for_page || predictions->outcomes->classes.task == HBK_REGRESSION)
        return HBK_OK;
    hbk_arena arena = {0};
    const hbk_job own = {job->context, &arena, .seed = job->seed};
    measurer *work;
    const hbk_status status = assess(&own, predictions, "", interval, true, &work, error);
    if (status == HBK_OK) {
        hbk_value *section = hbk_detail(hbk_put_object(&job->result->root, "held_out"));
        hbk_put_curves(&work->request, &work->assessment, hbk_caption(section, "%s", caption));
    }
    hbk_arena_free(&arena);
    return status;
}
