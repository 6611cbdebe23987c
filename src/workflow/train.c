#include "workflow/train.h"

#include "workflow/check.h"
#include "workflow/fit_curves.h"
#include "workflow/train_report.h"

#define FIELD(name) offsetof(hbk_train_options, name)

const hbk_option hbk_train_options_declared[] = {
    {"test-share", HBK_OPTION_NUMBER, FIELD(test_share), "SHARE", "how much of the data to test on",
     .fallback = "0.2", .most = 1, .exclusive = true},
    {"curve", HBK_OPTION_REPEATED, FIELD(curves), "rows|NAME[=A,B]",
     "show training and held-out loss against the number of rows, or against a setting"},
    HBK_INTERVAL_OPTIONS(hbk_train_options),
    {0},
};

enum {
    LEAST_ROWS_TO_TEST = 10
};

static hbk_status choose_and_test(const hbk_job *job, const hbk_examples *examples,
                                  const hbk_plan *plan, const hbk_train_options *options,
                                  hbk_choice *choice, hbk_subset *training, hbk_error *error) {
    hbk_fold fold;
    hbk_held_out test;
    hbk_progress_within(job->context, HBK_PART, "choosing and testing");
    HBK_TRY(
        hbk_examples_split(job, examples, examples->rows, 1, options->test_share, &fold, error));
    HBK_TRY(hbk_hold_out(job, examples, plan, fold, &test, error));
    *choice = test.choice;
    *training = fold.training;
    return hbk_report_test(job, examples, plan, &test, &options->interval, error);
}

/* A forest's unseen rows are a fair test only if rows are independent. */
static bool has_out_of_bag(const hbk_examples *examples, const hbk_plan *plan) {
    const hbk_split_rules *rules = &examples->rules;
    return plan->learner.kind == HBK_LEARNER_FOREST &&
           plan->learner.forest.sampling == HBK_SAMPLING_BOOTSTRAP && !rules->groups &&
           !rules->draws && !rules->times;
}

static hbk_status complete_draft(const hbk_job *job, const hbk_examples *examples,
                                 const hbk_plan *plan, hbk_model *draft, hbk_error *error) {
    draft->label = examples->label;
    draft->classes = examples->outcomes.classes.names;
    draft->learner = plan->name;
    HBK_TRY(hbk_profile_make(&draft->featurizer, &examples->columns, examples->data.weights,
                             job->arena, &draft->profile, error));
    HBK_TRY(hbk_note_training(job, draft, error));
    if (examples->forecast.horizon)
        return hbk_model_set_forecast(draft, &examples->forecast, job->arena, error);
    return HBK_OK;
}

hbk_status hbk_train(const hbk_job *job, const hbk_examples *examples, const hbk_plan *plan,
                     const hbk_train_options *options, hbk_model *draft, hbk_error *error) {
    hbk_curve_request *curves;
    HBK_TRY(hbk_read_curve_requests(plan, &options->curves, job->arena, &curves, error));
    hbk_examples_describe(examples, job->result);
    hbk_detail(hbk_put_text(&job->result->root, "learner", plan->name));
    if (!plan->fit_only)
        HBK_TRY(hbk_check_examples(job, examples, error));

    hbk_choice choice;
    hbk_subset training = examples->rows;
    const bool tested = !plan->fit_only && examples->outcomes.seen >= LEAST_ROWS_TO_TEST;
    if (tested)
        HBK_TRY(choose_and_test(job, examples, plan, options, &choice, &training, error));
    else
        HBK_TRY(hbk_choose(job, examples, plan, training, &choice, error));
    if (!tested && !plan->fit_only)
        hbk_finding(job->result, "few_rows", HBK_WARNING, NULL,
                    "with fewer than %d rows, none was held out, and the model is untested",
                    LEAST_ROWS_TO_TEST);
    hbk_report_choice(examples, plan, &choice, job->result);
    for (size_t i = 0; i < options->curves.count; i++)
        HBK_TRY(
            hbk_report_fit_curve(job, examples, plan, &choice.recipe, training, &curves[i], error));

    if (tested && has_out_of_bag(examples, plan))
        choice.recipe.members[0].learner.forest.out_of_bag = true;
    hbk_fitted fitted;
    hbk_progress_within(job->context, HBK_PART, "final fit");
    HBK_TRY(hbk_error_within(error,
                             hbk_recipe_fit(job, &choice.recipe, &examples->data, &fitted, error),
                             examples->columns.origin));
    if (tested)
        hbk_summarise(job->result, "After the test, it was fitted again on all the rows.");
    HBK_TRY(hbk_report_fit(job, examples, &fitted, error));
    *draft = fitted.draft;
    return complete_draft(job, examples, plan, draft, error);
}
