#include "workflow/train_report.h"

#include "base/chart.h"
#include "base/sort.h"
#include "report/cell.h"

#include <math.h>
#include <stdio.h>

enum {
    FEW_TEST_ROWS = 200,
    COLUMNS_SHOWN = 10,
    MOST_NOTES = 64
};

hbk_status hbk_report_test(const hbk_job *job, const hbk_examples *examples, const hbk_plan *plan,
                           const hbk_held_out *held_out, const hbk_interval_options *interval,
                           hbk_error *error) {
    const hbk_cell rows = hbk_readable((double)held_out->seen_rows);
    hbk_value *test = hbk_put_object(&job->result->root, "test");
    hbk_caption(test, "Test on %s rows, held out %s", rows.text, hbk_examples_split_name(examples));
    hbk_detail(hbk_put_count(test, "rows", held_out->seen_rows));
    hbk_detail(hbk_put_count(test, "training_rows", held_out->training_rows));
    hbk_detail(hbk_put_text(test, "split", hbk_examples_split_name(examples)));
    hbk_detail(hbk_put_text(test, "estimator", examples->outcomes.estimator));
    hbk_detail(hbk_put_text(test, "interval", hbk_interval_name(interval->method)));
    HBK_TRY(hbk_put_metrics(job, &held_out->model, NULL, interval, test, error));
    hbk_value *baseline = hbk_detail(hbk_put_object(test, "baseline"));
    HBK_TRY(hbk_put_metrics(job, &held_out->baseline, NULL, NULL, baseline, error));
    HBK_TRY(hbk_result_check(job->result, error));
    hbk_value *metrics = (hbk_value *)hbk_member(test, "metrics");
    hbk_caption(metrics, "with %.4g%% intervals", 100 * interval->level);
    for (hbk_value *metric = metrics->first; metric; metric = metric->next)
        hbk_put_number(metric, "baseline", hbk_metric_in(baseline, metric->key));
    HBK_TRY(hbk_put_page_curves(job, &held_out->model, interval, "Curves on the test rows", error));

    if (held_out->seen_rows < FEW_TEST_ROWS)
        hbk_finding(job->result, "few_rows", HBK_NOTE, NULL,
                    "a test on %s rows is rough; `holdback cv` tests on every row in turn",
                    rows.text);
    return hbk_report_skill(job, examples, plan, held_out, 1, "In the test", error);
}

static void describe_member(const hbk_learner *learner, double share, hbk_value *member) {
    hbk_put_text(member, "learner", hbk_learner_name(learner->kind));
    hbk_put_number(member, "share", share);
    hbk_value *settings = hbk_detail(hbk_put_object(member, "settings"));
    hbk_learner_describe(learner, settings);
}

/* For people: the settings that differ from the defaults, as they would be typed. */
static void show_settings(const hbk_learner *learner, hbk_value *member) {
    const hbk_learner usual = hbk_learner_of(learner->kind);
    const hbk_value *settings = hbk_member(member, "settings");
    hbk_cell line = {""};
    for (const hbk_value *setting = settings ? settings->first : NULL; setting;
         setting = setting->next) {
        const size_t used = strlen(line.text);
        const bool is_size = strcmp(setting->key, "trees") == 0;
        if (setting->type == HBK_VALUE_NUMBER && strcmp(setting->key, "patience") != 0 &&
            (is_size || setting->number != hbk_learner_setting(&usual, setting->key)))
            snprintf(line.text + used, sizeof line.text - used, "%s%s=%.6g", used ? " " : "",
                     setting->key, setting->number);
    }
    hbk_caption(hbk_put_text(member, "set", line.text), "settings");
}

static void report_validation(const hbk_examples *examples, const hbk_choice *choice,
                              hbk_result *result) {
    hbk_value *validation = hbk_detail(hbk_put_object(&result->root, "validation"));
    hbk_put_count(validation, "folds", choice->fold_count);
    hbk_put_count(validation, "rows", choice->validation_rows);
    hbk_put_text(validation, "split", hbk_examples_split_name(examples));
    hbk_put_text(validation, "loss", choice->loss_name);
    hbk_put_count(validation, "trials", choice->tried);
    hbk_put_count(validation, "dropped_early", choice->dropped_early);
    hbk_value *finalists = hbk_put_array(validation, "finalists");
    for (size_t i = 0; i < choice->finalist_count; i++) {
        hbk_value *finalist = hbk_put_object(finalists, NULL);
        describe_member(&choice->finalists[i].learner, choice->finalists[i].share, finalist);
        hbk_put_number(finalist, "loss", choice->finalists[i].loss);
    }
    if (choice->tried > 0)
        hbk_summarise(result, "Tuning tried %s settings, and dropped %s of them early.",
                      hbk_readable((double)choice->tried).text,
                      hbk_readable((double)choice->dropped_early).text);
}

void hbk_report_choice(const hbk_examples *examples, const hbk_plan *plan, const hbk_choice *choice,
                       hbk_result *result) {
    const hbk_recipe *recipe = &choice->recipe;
    const bool calibrated = plan->learner.kind == HBK_LEARNER_FOREST
                                ? recipe->calibration.slope != 0
                                : recipe->offsets != NULL;
    hbk_detail(hbk_put_flag(&result->root, "calibrated", calibrated));
    hbk_value *members = hbk_put_array(&result->root, "members");
    hbk_caption(members, "The model%s%s", recipe->count > 1 ? ", a blend" : "",
                calibrated ? ", with calibrated probabilities" : "");
    for (size_t i = 0; i < recipe->count; i++) {
        const hbk_learner learner =
            hbk_member_learner(&recipe->members[i], examples->outcomes.seen);
        hbk_value *member = hbk_put_object(members, NULL);
        describe_member(&learner, recipe->members[i].share, member);
        show_settings(&learner, member);
    }
    if (choice->fold_count > 0)
        report_validation(examples, choice, result);
    else if (plan->trials > 0)
        hbk_finding(result, "few_rows", HBK_WARNING, NULL,
                    "there are too few rows, groups or times to tune on, so nothing was tuned");
}

static hbk_status report_importance(const hbk_job *job, const hbk_model *draft, hbk_error *error) {
    const hbk_featurizer *featurizer = &draft->featurizer;
    double *negated;
    uint32_t *order;
    HBK_TRY(HBK_NEW(job->arena, negated, featurizer->input_count, error));
    HBK_TRY(HBK_NEW(job->arena, order, featurizer->input_count, error));
    for (size_t i = 0; i < featurizer->feature_count; i++)
        negated[featurizer->features[i].input] -= draft->importance[i];
    HBK_TRY(hbk_order_by(negated, featurizer->input_count, order, error));
    hbk_value *columns = hbk_put_array(&job->result->root, "importance");
    hbk_caption(columns, "The columns that it relies on most");
    hbk_draw(columns, (hbk_chart){HBK_BARS, "column", {"share"}});
    for (size_t rank = 0; rank < featurizer->input_count; rank++) {
        hbk_value *column = hbk_put_object(columns, NULL);
        hbk_put_text(column, "column", featurizer->inputs[order[rank]].name);
        hbk_put_number(column, "share", fabs(negated[order[rank]]));
        if (rank >= COLUMNS_SHOWN)
            hbk_detail(column);
    }
    return HBK_OK;
}

static hbk_status report_out_of_bag(const hbk_job *job, const hbk_outcomes *outcomes,
                                    const double *answers, hbk_error *error) {
    const hbk_predictions predictions = {outcomes, NULL, outcomes->rows, answers};
    hbk_value *section =
        hbk_caption(hbk_put_object(&job->result->root, "out_of_bag"), "Out of bag");
    HBK_TRY(hbk_put_metrics(job, &predictions, NULL, NULL, section, error));
    HBK_TRY(hbk_result_check(job->result, error));
    hbk_value *metrics = (hbk_value *)hbk_member(section, "metrics");
    hbk_caption(metrics, "each row scored by the trees that did not see it");
    for (hbk_value *metric = metrics->first; metric; metric = metric->next)
        metric->detail = !hbk_is_headline_metric(metric->key);
    return HBK_OK;
}

hbk_status hbk_report_fit(const hbk_job *job, const hbk_examples *examples,
                          const hbk_fitted *fitted, hbk_error *error) {
    hbk_report_left_out(&fitted->draft.featurizer, job->result);
    if (!fitted->converged)
        hbk_finding(job->result, "not_converged", HBK_WARNING, NULL,
                    "the linear fit stopped before it had converged; a larger --set l2=N helps");
    if (fitted->out_of_bag)
        HBK_TRY(report_out_of_bag(job, &examples->outcomes, fitted->out_of_bag, error));
    return report_importance(job, &fitted->draft, error);
}

hbk_status hbk_note_training(const hbk_job *job, hbk_model *draft, hbk_error *error) {
    HBK_TRY(hbk_result_check(job->result, error));
    const hbk_value *members = hbk_member(&job->result->root, "members");
    const hbk_value *metrics = hbk_member(hbk_member(&job->result->root, "test"), "metrics");
    hbk_training_note *notes;
    HBK_TRY(HBK_NEW(job->arena, notes, MOST_NOTES, error));
    size_t count = 0;
    for (const hbk_value *member = members->first; member; member = member->next, count++) {
        const char *learner = hbk_member(member, "learner")->text;
        notes[count] = (hbk_training_note){
            members->first == members->last
                ? "settings"
                : hbk_arena_format(job->arena, "part %zu (%s, share %.2g)", count + 1, learner,
                                   hbk_member(member, "share")->number),
            hbk_member(member, "set")->text};
        if (!notes[count].text[0])
            notes[count].text = "the defaults";
    }
    for (const hbk_value *metric = metrics ? metrics->first : NULL; metric && count < MOST_NOTES;
         metric = metric->next)
        if (metric->first->type == HBK_VALUE_NUMBER)
            notes[count++] = (hbk_training_note){
                hbk_arena_format(job->arena, "test %s", metric->key), NULL, metric->first->number};
    for (size_t i = 0; i < count; i++)
        if (!notes[i].name)
            return HBK_OUT_OF_MEMORY(error);
    draft->notes = notes;
    draft->note_count = count;
    return HBK_OK;
}
