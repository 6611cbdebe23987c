#include "crossfit/validation.h"

#include "learn/fit_tasks.h"
#include "score/score.h"

hbk_status hbk_dataset_within(const hbk_dataset *raw, hbk_subset subset, hbk_arena *arena,
                              hbk_dataset *within, hbk_error *error) {
    double *weights;
    HBK_TRY(HBK_NEW(arena, weights, raw->features->rows, error));
    for (size_t i = 0; i < subset.count; i++)
        weights[subset.rows[i]] = hbk_weight_at(raw, subset.rows[i]);
    *within = *raw;
    within->weights = weights;
    return HBK_OK;
}

hbk_status hbk_rows_with_weight(const hbk_dataset *raw, hbk_subset subset, hbk_arena *arena,
                                hbk_subset *rows, hbk_error *error) {
    uint32_t *kept;
    size_t count = 0;
    HBK_TRY(HBK_NEW_UNSET(arena, kept, subset.count, error));
    for (size_t i = 0; i < subset.count; i++)
        if (hbk_weight_at(raw, subset.rows[i]) > 0)
            kept[count++] = subset.rows[i];
    *rows = (hbk_subset){kept, count};
    return HBK_OK;
}

typedef struct preparation {
    const hbk_dataset *raw;
    const hbk_feature_options *options;
    hbk_validation *validation;
} preparation;

static hbk_status prepare_fold(const hbk_job *job, void *shared, size_t index, hbk_error *error) {
    const preparation *all = shared;
    const hbk_truth *truth = &all->validation->truth;
    hbk_prepared_fold *fold = &all->validation->folds[index];
    const hbk_subset held_out = fold->rows.held_out;
    HBK_TRY(hbk_dataset_within(all->raw, fold->rows.training, job->arena, &fold->training, error));
    HBK_TRY(hbk_learn_features(job, &fold->training, all->options, &fold->featurizer,
                               &fold->features, error));
    fold->training.features = &fold->features;
    fold->held_out =
        (hbk_dataset){&fold->held_out_features, truth->targets + fold->start,
                      truth->weights + fold->start, truth->task, all->raw->class_count};
    return hbk_table_take(&fold->features, held_out.rows, held_out.count, job->arena,
                          &fold->held_out_features, error);
}

hbk_status hbk_validation_prepare(const hbk_job *job, const hbk_dataset *raw,
                                  const hbk_learner *learner, const hbk_feature_options *features,
                                  const hbk_fold *folds, size_t fold_count,
                                  hbk_validation *validation, hbk_error *error) {
    *validation = (hbk_validation){fold_count};
    size_t count = 0;
    for (size_t i = 0; i < fold_count; i++) {
        validation->folds[i] = (hbk_prepared_fold){folds[i], .start = count};
        count += folds[i].held_out.count;
    }
    uint32_t *rows;
    HBK_TRY(HBK_NEW_UNSET(job->arena, rows, count, error));
    for (size_t i = 0; i < fold_count; i++)
        memcpy(rows + validation->folds[i].start, folds[i].held_out.rows,
               folds[i].held_out.count * sizeof *rows);
    HBK_TRY(hbk_truth_take(raw, learner, rows, count, job->arena, &validation->truth, error));
    preparation all = {raw, features, validation};
    const hbk_fit_tasks tasks = {"learning features", raw->features, fold_count,
                                 prepare_fold,        &all,          .keep_memory = true};
    return hbk_run_fits(job, &tasks, error);
}

typedef struct trial_runs {
    const hbk_validation *validation;
    hbk_trial *trials;
    size_t first_fold, fold_count;
} trial_runs;

static hbk_status measure_training(const hbk_job *job, const hbk_prepared_fold *fold,
                                   const hbk_learner *learner, const hbk_predictor *predictor,
                                   double *loss, hbk_error *error) {
    const hbk_subset rows = fold->rows.training;
    hbk_table features;
    hbk_truth truth;
    double *margins;
    HBK_TRY(hbk_table_take(&fold->features, rows.rows, rows.count, job->arena, &features, error));
    HBK_TRY(
        hbk_truth_take(&fold->training, learner, rows.rows, rows.count, job->arena, &truth, error));
    HBK_TRY(HBK_NEW_UNSET(job->arena, margins, rows.count * truth.outputs, error));
    HBK_TRY(hbk_score_predictor(job->context, predictor, &features, margins, error));
    *loss = hbk_mean_loss(&truth, predictor->link, margins);
    return HBK_OK;
}

static hbk_status run_trial(const hbk_job *job, void *shared, size_t index, hbk_error *error) {
    const trial_runs *all = shared;
    const size_t fold_index = all->first_fold + index % all->fold_count;
    const hbk_prepared_fold *fold = &all->validation->folds[fold_index];
    hbk_trial *trial = &all->trials[index / all->fold_count];
    hbk_fit fit;
    HBK_TRY(hbk_learner_fit(job, &trial->learner, &fold->featurizer, &fold->training,
                            &fold->held_out, &fit, error));
    const hbk_truth truth =
        hbk_truth_slice(&all->validation->truth, fold->start, fold->rows.held_out.count);
    struct hbk_trial_fold *outcome = &trial->folds[fold_index];
    *outcome =
        (struct hbk_trial_fold){fit.predictor.link, fit.rounds,
                                hbk_mean_loss(&truth, fit.predictor.link, fit.validation_margins)};
    if (trial->margins)
        memcpy(trial->margins + fold->start * truth.outputs, fit.validation_margins,
               truth.rows * truth.outputs * sizeof *trial->margins);
    if (!trial->measure_training)
        return HBK_OK;
    return measure_training(job, fold, &trial->learner, &fit.predictor, &outcome->training_loss,
                            error);
}

hbk_status hbk_validation_run(const hbk_job *job, const hbk_validation *validation,
                              hbk_trial *trials, size_t count, size_t first_fold, size_t end_fold,
                              hbk_error *error) {
    trial_runs all = {validation, trials, first_fold, end_fold - first_fold};
    const hbk_fit_tasks tasks = {"trying settings", &validation->folds[0].features,
                                 count * all.fold_count, run_trial, &all};
    return hbk_run_fits(job, &tasks, error);
}

double hbk_trial_loss(const hbk_trial *trial, size_t fold_count) {
    double sum = 0;
    for (size_t fold = 0; fold < fold_count; fold++)
        sum += trial->folds[fold].loss;
    return sum / (double)fold_count;
}
