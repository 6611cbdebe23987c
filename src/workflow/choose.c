#include "workflow/choose.h"

#include "workflow/blend.h"

#include <math.h>

enum {
    LEAST_ROWS_TO_VALIDATE = 20,
    MOST_VALIDATION_ROWS = 100000,
    MOST_FOLDS_BY_TIME = 3, /* the earlier folds train on too few rows to be like the final fit */
    FOLD_BUDGET = 100000,   /* folds times work */
};

static const double VALIDATION_SHARE = 0.2, SCOUT_SHARE = 0.25;

static hbk_problem_size size_of(const hbk_examples *examples, hbk_subset rows) {
    return (hbk_problem_size){rows.count, examples->columns.column_count,
                              hbk_dataset_outputs(&examples->data)};
}

hbk_status hbk_validation_folds(const hbk_job *job, const hbk_examples *examples, hbk_subset rows,
                                hbk_fold folds[HBK_MOST_VALIDATION_FOLDS], size_t *count,
                                hbk_error *error) {
    *count = 0;
    if (rows.count < LEAST_ROWS_TO_VALIDATE)
        return HBK_OK;
    const size_t most = examples->rules.times ? MOST_FOLDS_BY_TIME : HBK_MOST_VALIDATION_FOLDS;
    const size_t affordable = (size_t)(FOLD_BUDGET / hbk_problem_work(size_of(examples, rows)));
    const double share = fmin(VALIDATION_SHARE, MOST_VALIDATION_ROWS / (double)rows.count);
    for (size_t parts = affordable > 1 ? HBK_MOST_VALIDATION_FOLDS : 1; parts > 0; parts--) {
        hbk_fold all[HBK_MOST_VALIDATION_FOLDS];
        const hbk_status status = hbk_examples_split(job, examples, rows, parts, share, all, error);
        if (status == HBK_BAD_DATA)
            continue;
        HBK_TRY(status);
        *count = HBK_MIN(parts, HBK_MAX(HBK_MIN(affordable, most), 1));
        for (size_t i = 0; i < *count; i++)
            folds[i] = all[parts - 1 - i];
        break;
    }
    return HBK_OK;
}

hbk_status hbk_thin_fold(const hbk_job *job, const hbk_examples *examples, hbk_fold fold,
                         double share, hbk_fold *thinned, hbk_error *error) {
    hbk_fold part;
    *thinned = fold;
    if (share >= 1)
        return HBK_OK;
    const hbk_status status =
        hbk_split_once(&examples->rules, fold.training, share, job->seed, job->arena, &part, error);
    if (status == HBK_OK)
        thinned->training = part.held_out;
    return status == HBK_BAD_DATA ? HBK_OK : status;
}

static bool has_choices(const hbk_plan *plan, hbk_model_task task) {
    if (plan->automatic || plan->trials > 0)
        return true;
    if (plan->fit_only)
        return false;
    if (plan->learner.kind == HBK_LEARNER_BOOST && !hbk_learner_is_fixed(&plan->learner, "trees"))
        return true;
    return task != HBK_REGRESSION && plan->learner.kind <= HBK_LEARNER_BOOST;
}

static void choose_blindly(const hbk_plan *plan, hbk_problem_size size, hbk_recipe *recipe) {
    hbk_learner candidates[HBK_MOST_MEMBERS];
    recipe->count = hbk_first_candidates(plan, size, false, candidates);
    for (size_t i = 0; i < recipe->count; i++)
        recipe->members[i] = (hbk_member_recipe){candidates[i], 1 / (double)recipe->count};
}

static hbk_status run_first_candidates(const hbk_job *job, const hbk_plan *plan,
                                       hbk_problem_size size, const hbk_validation *validation,
                                       hbk_shortlist *shortlist, hbk_error *error) {
    hbk_learner candidates[HBK_MOST_MEMBERS];
    *shortlist = (hbk_shortlist){hbk_first_candidates(plan, size, true, candidates)};
    for (size_t i = 0; i < shortlist->count; i++) {
        shortlist->trials[i].learner = candidates[i];
        HBK_TRY(HBK_NEW_UNSET(job->arena, shortlist->trials[i].margins,
                              validation->truth.rows * validation->truth.outputs, error));
    }
    return hbk_validation_run(job, validation, shortlist->trials, shortlist->count, 0,
                              validation->fold_count, error);
}

/* With only one fold, trials are screened on a part of its training rows. */
static hbk_status search(const hbk_job *job, const hbk_examples *examples, const hbk_plan *plan,
                         const hbk_recipe *recipe, hbk_problem_size size,
                         const hbk_validation *validation, hbk_shortlist *shortlist,
                         hbk_error *error) {
    if (validation->fold_count > 1)
        return hbk_tune(job, plan, size, validation, NULL, shortlist, error);
    hbk_fold fold;
    hbk_validation scout;
    HBK_TRY(hbk_thin_fold(job, examples, validation->folds[0].rows, SCOUT_SHARE, &fold, error));
    HBK_TRY(hbk_validation_prepare(job, &examples->data, &plan->learner, &recipe->features, &fold,
                                   1, &scout, error));
    return hbk_tune(job, plan, size, validation, &scout, shortlist, error);
}

static hbk_member_recipe member_of(const hbk_trial *trial, const hbk_validation *validation,
                                   double share) {
    hbk_member_recipe member = {trial->learner, share};
    if (trial->learner.kind != HBK_LEARNER_BOOST)
        return member;
    double rounds = 0;
    for (size_t fold = 0; fold < validation->fold_count; fold++) {
        rounds += (double)trial->folds[fold].rounds;
        member.rows += (double)validation->folds[fold].rows.training.count;
    }
    member.rows /= (double)validation->fold_count;
    hbk_learner_suggest(&member.learner, "trees", fmax(rounds / (double)validation->fold_count, 1));
    return member;
}

static void record(const hbk_validation *validation, const hbk_shortlist *shortlist,
                   const double *shares, hbk_choice *choice) {
    choice->fold_count = validation->fold_count;
    choice->validation_rows = validation->truth.rows;
    choice->tried = shortlist->tried;
    choice->dropped_early = shortlist->dropped_early;
    choice->loss_name = hbk_truth_loss_name(&validation->truth);
    choice->finalist_count = shortlist->count;
    choice->recipe.count = 0;
    for (size_t i = 0; i < shortlist->count; i++) {
        const hbk_trial *trial = &shortlist->trials[i];
        const hbk_member_recipe member = member_of(trial, validation, shares[i]);
        choice->finalists[i] = (struct hbk_finalist){
            member.learner, hbk_trial_loss(trial, validation->fold_count), shares[i]};
        if (shares[i] > 0)
            choice->recipe.members[choice->recipe.count++] = member;
    }
}

/* `job` has scratch memory; `lasting` gets what the recipe points to. */
static hbk_status choose_within(const hbk_job *job, const hbk_examples *examples,
                                const hbk_plan *plan, hbk_subset rows, hbk_arena *lasting,
                                hbk_choice *choice, hbk_error *error) {
    hbk_fold folds[HBK_MOST_VALIDATION_FOLDS];
    size_t fold_count;
    HBK_TRY(hbk_rows_with_weight(&examples->data, rows, job->arena, &rows, error));
    HBK_TRY(hbk_validation_folds(job, examples, rows, folds, &fold_count, error));
    hbk_problem_size size = size_of(examples, rows);
    if (fold_count == 0) {
        choose_blindly(plan, size, &choice->recipe);
        return HBK_OK;
    }
    hbk_validation validation;
    hbk_shortlist shortlist;
    HBK_TRY(hbk_validation_prepare(job, &examples->data, &plan->learner, &choice->recipe.features,
                                   folds, fold_count, &validation, error));
    size.features = validation.folds[0].featurizer.feature_count;
    HBK_TRY(run_first_candidates(job, plan, size, &validation, &shortlist, error));
    if (plan->trials > 0)
        HBK_TRY(search(job, examples, plan, &choice->recipe, size, &validation, &shortlist, error));

    double shares[HBK_MOST_MEMBERS] = {0};
    if (plan->automatic)
        HBK_TRY(hbk_choose_shares(&validation.truth, &shortlist, job->arena, shares, error));
    else
        shares[hbk_shortlist_best(&shortlist, fold_count)] = 1;
    record(&validation, &shortlist, shares, choice);
    if (examples->data.task == HBK_REGRESSION || plan->learner.kind > HBK_LEARNER_BOOST)
        return HBK_OK;
    return hbk_calibrate_recipe(&validation.truth, &shortlist, shares, lasting, &choice->recipe,
                                error);
}

hbk_status hbk_choose(const hbk_job *job, const hbk_examples *examples, const hbk_plan *plan,
                      hbk_subset rows, hbk_choice *choice, hbk_error *error) {
    *choice = (hbk_choice){hbk_recipe_of(&plan->learner, &plan->features)};
    choice->recipe.features.groups =
        examples->rules.groups ? examples->rules.groups : examples->rules.draws;
    if (!has_choices(plan, examples->data.task))
        return HBK_OK;
    hbk_arena scratch = {0};
    const hbk_job scratch_job = {job->context, &scratch, .seed = job->seed};
    const hbk_status status =
        choose_within(&scratch_job, examples, plan, rows, job->arena, choice, error);
    hbk_arena_free(&scratch);
    return status;
}
