#include "crossfit/crossfit.h"

#include "crossfit/validation.h"
#include "learn/fit_tasks.h"
#include "score/score.h"

static const double STOPPING_SHARE = 0.2;

typedef struct crossfit {
    const hbk_dataset *raw;
    const hbk_split_rules *rules;
    hbk_fold folds[HBK_MOST_FOLDS];
    double *answers;
} crossfit;

/* Small trees: these predictions correct an estimate, and noise in them widens its interval. */
static hbk_learner cautious_learner(void) {
    hbk_learner learner = hbk_learner_of(HBK_LEARNER_BOOST);
    hbk_learner_suggest(&learner, "max_depth", 3);
    hbk_learner_suggest(&learner, "trees", 300);
    return learner;
}

static hbk_status predict_fold(const hbk_job *job, void *shared, size_t index, hbk_error *error) {
    const crossfit *all = shared;
    const hbk_subset held_out = all->folds[index].held_out;
    const hbk_learner learner = cautious_learner();
    hbk_feature_options options;
    hbk_options_reset(hbk_feature_options_declared, &options);
    options.groups = all->rules->groups;

    hbk_subset known;
    hbk_fold inner;
    hbk_validation validation;
    hbk_fit fit;
    HBK_TRY(hbk_rows_with_weight(all->raw, all->folds[index].training, job->arena, &known, error));
    HBK_TRY(
        hbk_split_once(all->rules, known, STOPPING_SHARE, job->seed, job->arena, &inner, error));
    HBK_TRY(
        hbk_validation_prepare(job, all->raw, &learner, &options, &inner, 1, &validation, error));
    const hbk_prepared_fold *fold = &validation.folds[0];
    HBK_TRY(hbk_learner_fit(job, &learner, &fold->featurizer, &fold->training, &fold->held_out,
                            &fit, error));

    const size_t outputs = fit.predictor.outputs;
    hbk_table features;
    double *answers;
    HBK_TRY(hbk_table_take(&fold->features, held_out.rows, held_out.count, job->arena, &features,
                           error));
    HBK_TRY(HBK_NEW_UNSET(job->arena, answers, held_out.count * outputs, error));
    HBK_TRY(hbk_score_predictor(job->context, &fit.predictor, &features, answers, error));
    hbk_link_apply(fit.predictor.link, outputs, held_out.count, answers);
    for (size_t i = 0; i < held_out.count; i++)
        memcpy(all->answers + held_out.rows[i] * outputs, answers + i * outputs,
               outputs * sizeof *answers);
    return HBK_OK;
}

hbk_status hbk_crossfit(const hbk_job *job, const hbk_dataset *raw, const hbk_split_rules *rules,
                        size_t fold_count, double *answers, hbk_error *error) {
    crossfit all = {raw, rules, .answers = answers};
    hbk_subset rows;
    HBK_TRY(hbk_subset_all(raw->features->rows, job->arena, &rows, error));
    HBK_TRY(hbk_split_folds(rules, rows, fold_count, job->seed, job->arena, all.folds, error));
    const hbk_fit_tasks tasks = {"cross-fitting", raw->features, fold_count, predict_fold, &all};
    return hbk_run_fits(job, &tasks, error);
}
