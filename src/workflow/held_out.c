#include "workflow/held_out.h"

#include "split/units.h"

#include <math.h>

/* A model has skill if its gain is this many standard errors above none. A slight gain, as a share
 * of the baseline's loss, is more often luck, and needs more. */
static const double SKILL_ERRORS = 2, SLIGHT_SKILL_ERRORS = 3, SLIGHT_GAIN = 0.02;

enum {
    PERIODS = 20,
    LEAST_PERIODS = 8
};

static hbk_status check_sides(const hbk_examples *examples, hbk_subset training, size_t seen,
                              hbk_error *error) {
    const hbk_dataset *data = &examples->data;
    if (training.count == 0 || seen == 0)
        return HBK_FAIL(error, HBK_BAD_DATA, "%s: split %s, no %s row has a label",
                        examples->columns.origin, hbk_examples_split_name(examples),
                        seen ? "training" : "held-out");
    const double first = data->targets[training.rows[0]];
    for (size_t i = 0; i < training.count; i++)
        if (data->task == HBK_REGRESSION || data->targets[training.rows[i]] != first)
            return HBK_OK;
    return HBK_FAIL(error, HBK_BAD_DATA,
                    "%s, column '%s': split %s, the training rows have only the class '%s'",
                    examples->columns.origin, examples->label, hbk_examples_split_name(examples),
                    examples->outcomes.classes.names[(size_t)first]);
}

/* A share of 0 would cost the baseline so much that any model seemed to beat it. */
static void allow_for_absent_classes(double *shares, size_t classes, size_t rows) {
    double total = 1;
    for (size_t class = 0; class < classes; class ++)
        if (shares[class] == 0)
            total += shares[class] = 1 / (double)rows;
    for (size_t class = 0; class < classes; class ++)
        shares[class] /= total;
}

static hbk_status predict_baseline(const hbk_job *job, const hbk_examples *examples,
                                   const hbk_plan *plan, hbk_subset training, size_t count,
                                   double *answers, hbk_error *error) {
    if (examples->forecast.horizon)
        return HBK_OK; /* no change */
    hbk_truth truth;
    HBK_TRY(hbk_truth_take(&examples->data, &plan->learner, training.rows, training.count,
                           job->arena, &truth, error));
    HBK_TRY(hbk_baseline_answers(&truth, answers, error));
    if (truth.task == HBK_MULTICLASS)
        allow_for_absent_classes(answers, truth.outputs, truth.rows);
    for (size_t i = 1; i < count; i++)
        memcpy(answers + i * truth.outputs, answers, truth.outputs * sizeof *answers);
    return HBK_OK;
}

hbk_status hbk_hold_out(const hbk_job *job, const hbk_examples *examples, const hbk_plan *plan,
                        hbk_fold fold, hbk_held_out *held_out, hbk_error *error) {
    const hbk_dataset *data = &examples->data;
    const hbk_subset rows = fold.held_out;
    double *answers, *baseline;
    HBK_TRY(HBK_NEW_UNSET(job->arena, answers, rows.count * hbk_dataset_outputs(data), error));
    HBK_TRY(HBK_NEW(job->arena, baseline, rows.count * hbk_dataset_outputs(data), error));
    *held_out = (hbk_held_out){.model = {&examples->outcomes, rows.rows, rows.count, answers},
                               .baseline = {&examples->outcomes, rows.rows, rows.count, baseline}};
    for (size_t i = 0; i < rows.count; i++)
        held_out->seen_rows += hbk_weight_at(data, rows.rows[i]) > 0;

    hbk_status status;
    hbk_arena scratch = {0};
    const hbk_job inner = {job->context, &scratch, .seed = job->seed};
    hbk_subset training;
    hbk_dataset within;
    hbk_fitted fitted;
    HBK_TRY_OR_CLEANUP(hbk_rows_with_weight(data, fold.training, &scratch, &training, error));
    held_out->training_rows = training.count;
    HBK_TRY_OR_CLEANUP(check_sides(examples, training, held_out->seen_rows, error));
    HBK_TRY_OR_CLEANUP(hbk_choose(job, examples, plan, training, &held_out->choice, error));
    HBK_TRY_OR_CLEANUP(hbk_dataset_within(data, training, &scratch, &within, error));
    HBK_TRY_OR_CLEANUP(hbk_recipe_fit(&inner, &held_out->choice.recipe, &within, &fitted, error));
    HBK_TRY_OR_CLEANUP(hbk_fitted_answers(&inner, &fitted, rows.rows, rows.count, answers, error));
    status = predict_baseline(&inner, examples, plan, training, rows.count, baseline, error);
cleanup:
    hbk_arena_free(&scratch);
    return status;
}

/* Weighted sums. A unit's gain is the baseline's loss less the model's, over its rows. */
typedef struct comparison {
    const char *loss_name;
    double weight, baseline_loss, gain, units;
    double gain_squares, gain_by_weight, weight_squares;
} comparison;

/* Rows that are near in time err together, so periods stand in for groups if there are enough. */
static hbk_status find_independent_units(const hbk_examples *examples, hbk_subset rows,
                                         hbk_arena *arena, hbk_units *units, hbk_error *error) {
    const double *times = examples->rules.times;
    double first = INFINITY, last = -INFINITY;
    for (size_t i = 0; times && i < rows.count; i++) {
        first = fmin(first, times[rows.rows[i]]);
        last = fmax(last, times[rows.rows[i]]);
    }
    if (times && last > first && isfinite(last - first)) {
        uint64_t *periods;
        HBK_TRY(HBK_NEW_UNSET(arena, periods, examples->columns.rows, error));
        for (size_t i = 0; i < rows.count; i++) {
            const double place = (times[rows.rows[i]] - first) / (last - first);
            periods[rows.rows[i]] = 1 + (uint64_t)fmin(place * PERIODS, PERIODS - 1);
        }
        HBK_TRY(hbk_units_find(&(hbk_split_rules){.groups = periods}, rows, arena, units, error));
        hbk_arena_release(arena, periods);
        if (units->count >= LEAST_PERIODS)
            return HBK_OK;
    }
    return hbk_units_find(&examples->rules, rows, arena, units, error);
}

static hbk_status compare_fold(const hbk_examples *examples, const hbk_plan *plan,
                               const hbk_held_out *fold, hbk_arena *arena, comparison *sums,
                               hbk_error *error) {
    const hbk_subset rows = {fold->model.rows, fold->model.count};
    hbk_truth truth;
    hbk_units units;
    HBK_TRY(hbk_truth_take(&examples->data, &plan->learner, rows.rows, rows.count, arena, &truth,
                           error));
    HBK_TRY(find_independent_units(examples, rows, arena, &units, error));
    sums->loss_name = hbk_truth_loss_name(&truth);
    for (size_t unit = 0; unit < units.count; unit++) {
        double gain = 0, weight = 0;
        for (size_t i = units.starts[unit]; i < units.starts[unit + 1]; i++) {
            const size_t row = units.members[i], at = row * truth.outputs;
            const double baseline = hbk_row_loss(&truth, row, fold->baseline.values + at);
            const double model = hbk_row_loss(&truth, row, fold->model.values + at);
            sums->baseline_loss += truth.weights[row] * baseline;
            gain += truth.weights[row] * (baseline - model);
            weight += truth.weights[row];
        }
        sums->units += weight > 0;
        sums->weight += weight;
        sums->gain += gain;
        sums->gain_squares += gain * gain;
        sums->gain_by_weight += gain * weight;
        sums->weight_squares += weight * weight;
    }
    return HBK_OK;
}

static const char *baseline_name(const hbk_examples *examples, const hbk_plan *plan) {
    if (examples->forecast.horizon)
        return "the last value";
    if (examples->data.task != HBK_REGRESSION)
        return "the classes' overall shares";
    const int loss = plan->learner.kind == HBK_LEARNER_BOOST ? plan->learner.boost.loss : -1;
    return loss == HBK_LOSS_ABSOLUTE   ? "the median"
           : loss == HBK_LOSS_QUANTILE ? "the overall quantile"
                                       : "the mean";
}

/* The class of every held-out row that was seen; NULL if they differ. */
static const char *only_class(const hbk_examples *examples, const hbk_held_out *folds,
                              size_t count) {
    const hbk_dataset *data = &examples->data;
    double class = NAN;
    for (const hbk_held_out *fold = folds; fold < folds + count; fold++)
        for (size_t i = 0; i < fold->model.count; i++) {
            const size_t row = fold->model.rows[i];
            if (hbk_weight_at(data, row) == 0)
                continue;
            if (data->task == HBK_REGRESSION || (!isnan(class) && data->targets[row] != class))
                return NULL;
            class = data->targets[row];
        }
    return examples->outcomes.classes.names[(size_t) class];
}

hbk_status hbk_report_skill(const hbk_job *job, const hbk_examples *examples, const hbk_plan *plan,
                            const hbk_held_out *folds, size_t count, const char *where,
                            hbk_error *error) {
    comparison sums = {0};
    for (size_t i = 0; i < count; i++)
        HBK_TRY(compare_fold(examples, plan, &folds[i], job->arena, &sums, error));
    const double mean = sums.gain / sums.weight;
    const double scatter =
        sums.gain_squares - 2 * mean * sums.gain_by_weight + mean * mean * sums.weight_squares;
    const double gain_error = sqrt(fmax(scatter, 0) * sums.units / fmax(sums.units - 1, 1));
    const char *baseline = baseline_name(examples, plan);
    hbk_detail(hbk_put_text(&job->result->root, "baseline", baseline));
    const char *class = only_class(examples, folds, count);
    if (class) {
        hbk_summarise(job->result, "%s, every row is '%s', so its skill is unknown.", where, class);
        hbk_finding(job->result, "one_class", HBK_WARNING, examples->label,
                    "every held-out row is '%s', so there is no AUC, and the other figures cannot "
                    "show whether the model tells the classes apart",
                    class);
        return HBK_OK;
    }
    const double needed =
        sums.gain < SLIGHT_GAIN * sums.baseline_loss ? SLIGHT_SKILL_ERRORS : SKILL_ERRORS;
    if (sums.units > 1 && sums.gain > needed * gain_error) {
        const double percent = 100 * sums.gain / sums.baseline_loss;
        hbk_summarise(job->result, "%s, the model's %s is %.*f%% below that of the baseline, %s.",
                      where, sums.loss_name, percent < 10 || percent > 99, percent, baseline);
        hbk_make_headline(job->result);
        return HBK_OK;
    }
    hbk_summarise(job->result, "%s, the model does not clearly beat the baseline, %s.", where,
                  baseline);
    hbk_make_headline(job->result);
    hbk_finding(job->result, "no_skill", HBK_WARNING, NULL,
                "as far as the held-out rows can tell, predicting %s does as well as this model",
                baseline);
    return HBK_OK;
}

double hbk_metric_in(const hbk_value *parent, const char *name) {
    const hbk_value *metric = hbk_member(hbk_member(parent, "metrics"), name);
    return metric && metric->type == HBK_VALUE_NUMBER ? metric->number : NAN;
}

bool hbk_is_headline_metric(const char *metric) {
    static const char *const headlines[] = {"accuracy", "auc", "log_loss", "rmse", "mae", "r2"};
    for (size_t i = 0; i < HBK_COUNT(headlines); i++)
        if (strcmp(headlines[i], metric) == 0)
            return true;
    return false;
}
