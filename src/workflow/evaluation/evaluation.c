#include "workflow/evaluation/curves.h"
#include "workflow/evaluation/report.h"

#include <math.h>

static hbk_status check_options(const hbk_evaluation *evaluation, hbk_error *error) {
    const hbk_evaluation_options *options = evaluation->options;
    if (!evaluation->roles.label)
        return HBK_FAIL(error, HBK_BAD_USAGE, "--label is needed: the column of outcomes");
    if (options->score && evaluation->contenders[0].model)
        return HBK_FAIL(error, HBK_BAD_USAGE,
                        "give --score or --model, not both; --against compares two");
    if (!isnan(options->against_threshold) && evaluation->model_count == 1)
        return HBK_FAIL(error, HBK_BAD_USAGE, "--against-threshold needs --against");
    if (options->block > 0 && (!options->roles.time || options->roles.group))
        return HBK_FAIL(error, HBK_BAD_USAGE,
                        "--block needs --time, and takes the place of --group");
    return hbk_check_period(options, error);
}

/* A model that did not make the live decision is held to that decision's block rate. */
static hbk_status choose_decisions(hbk_evaluation *evaluation, hbk_error *error) {
    const hbk_evaluation_options *options = evaluation->options;
    hbk_trial *trial = &evaluation->trial;
    const bool has_live = evaluation->ledger.census.meant_to_block > 0;
    evaluation->sources[0] = !isnan(options->threshold)                        ? HBK_GIVEN_THRESHOLD
                             : evaluation->contenders[0].kind == HBK_NO_SCORES ? HBK_LIVE_DECISION
                             : !has_live                       ? HBK_DEFAULT_THRESHOLD
                             : evaluation->contenders[0].model ? HBK_EQUAL_BLOCK_RATE
                                                               : HBK_LIVE_DECISION;
    evaluation->sources[1] =
        isnan(options->against_threshold) ? HBK_EQUAL_BLOCK_RATE : HBK_GIVEN_THRESHOLD;
    const double given[] = {options->threshold, options->against_threshold};
    for (size_t m = 0; m < trial->models; m++) {
        const hbk_decision_source source = evaluation->sources[m];
        trial->decisions[m] =
            (hbk_decision){.live = source == HBK_LIVE_DECISION || source == HBK_EQUAL_BLOCK_RATE,
                           .threshold = source == HBK_DEFAULT_THRESHOLD ? 0.5 : given[m]};
        if (source == HBK_EQUAL_BLOCK_RATE)
            HBK_TRY(hbk_match_block_rate(trial, m, error));
    }
    return HBK_OK;
}

static hbk_status prepare(hbk_evaluation *evaluation, hbk_error *error) {
    const hbk_ledger *ledger = &evaluation->ledger;
    const hbk_contender *contenders = evaluation->contenders;
    const hbk_model_task task = ledger->classes.task;
    const bool ranked = contenders[0].kind != HBK_NO_SCORES &&
                        (task != HBK_MULTICLASS || contenders[0].class_count);
    HBK_TRY(hbk_request_of(evaluation->options, task, ranked, &evaluation->request, error));
    if (ranked && evaluation->job->result->for_page)
        hbk_request_page(task, &evaluation->request);
    hbk_trial *trial = &evaluation->trial;
    *trial = (hbk_trial){
        .context = evaluation->job->context,
        .models = evaluation->model_count,
        .measures = hbk_measure_count(ledger),
        .probabilities = {ranked && contenders[0].probabilities, contenders[1].probabilities},
        .doubly_robust = evaluation->options->estimator == HBK_DOUBLY_ROBUST};
    HBK_TRY(hbk_trial_start(ledger, trial, error));
    if (trial->doubly_robust)
        HBK_TRY(hbk_fit_outcome_model(evaluation, error));
    return task == HBK_BINARY ? choose_decisions(evaluation, error) : HBK_OK;
}

static hbk_status assess_whole(const hbk_evaluation *evaluation, hbk_arena *arena,
                               hbk_error *error) {
    hbk_job job = *evaluation->job;
    job.arena = arena;
    hbk_assessment *assessment;
    HBK_TRY(HBK_NEW_UNSET(arena, assessment, 1, error));
    HBK_TRY(hbk_assess(&job, &evaluation->trial, &evaluation->request, assessment, error));
    hbk_summarise_evaluation(evaluation, assessment);
    hbk_add_evaluation_findings(evaluation, assessment);
    return hbk_report_evaluation(evaluation, assessment, error);
}

/* A forecast is set against the later value that it predicts, and not against its own row's. */
static hbk_status look_ahead(hbk_evaluation *evaluation, hbk_source **source, hbk_error *error) {
    const hbk_model *first = evaluation->contenders[0].model,
                    *second = evaluation->contenders[1].model;
    const hbk_forecast *forecast = first && first->forecast.horizon ? &first->forecast : NULL;
    if (second && second->forecast.horizon != (forecast ? forecast->horizon : 0))
        return HBK_FAIL(error, HBK_BAD_USAGE, "--against must look as far ahead as --model does");
    if (!forecast)
        return HBK_OK;
    hbk_forecast_columns ahead;
    HBK_TRY(hbk_forecast_open(forecast, *source, NULL, &evaluation->forecasts, &ahead, error));
    *source = evaluation->forecasts;
    if (strcasecmp(evaluation->roles.label, forecast->label) == 0)
        evaluation->roles.label = ahead.value;
    return HBK_OK;
}

static hbk_status run(hbk_evaluation *evaluation, hbk_source *source, hbk_error *error) {
    HBK_TRY(check_options(evaluation, error));
    HBK_TRY(look_ahead(evaluation, &source, error));
    HBK_TRY(hbk_evaluation_read(evaluation, source, error));
    HBK_TRY(prepare(evaluation, error));
    hbk_arena arena = {0};
    const hbk_status status = assess_whole(evaluation, &arena, error);
    hbk_arena_free(&arena);
    HBK_TRY(status);
    return hbk_evaluate_slices(evaluation, error);
}

hbk_status hbk_evaluate(const hbk_job *job, hbk_source *source,
                        const hbk_evaluation_options *options,
                        const hbk_model *const models[HBK_MOST_MODELS], hbk_error *error) {
    hbk_evaluation evaluation = {
        .job = job,
        .options = options,
        .roles = options->roles,
        .contenders = {{models[0], models[0] ? NULL : options->score},
                       {models[1], models[1] ? NULL : options->against.text}},
        .model_count = hbk_argument_given(&options->against) ? 2 : 1,
    };
    if (!evaluation.roles.label && models[0])
        evaluation.roles.label = models[0]->label;
    if (evaluation.model_count == 2 && !models[1] && !options->against.text)
        return HBK_FAIL(error, HBK_BAD_USAGE, "--against takes a column's name or a model");
    const hbk_status status = run(&evaluation, source, error);
    hbk_spool_close(&evaluation.ledger.spool);
    hbk_source_close(evaluation.forecasts);
    return status;
}
