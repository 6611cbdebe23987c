#include "workflow/fit_curves.h"

#include "base/chart.h"
#include "base/number.h"
#include "report/cell.h"

#include <math.h>

/* Losses that differ by less than this share are as good as each other. */
static const double NOTABLE = 0.02;

/* A model whose training loss is this much below its held-out loss has learnt noise. */
static const double WIDE_GAP = 0.15;

static const struct usual_values {
    const char *name, *values;
} USUAL[] = {
    {"max_depth", "1,2,3,4,6,8,12,16"}, {"min_leaf", "1,3,10,30,100,300"},
    {"trees", "3,10,30,100,300,1000"},  {"learning_rate", "0.01,0.03,0.1,0.3"},
    {"degree", "1,2,3,4,5,7,9"},        {"l1", "0,0.1,1,10,100"},
    {"l2", "0.01,0.1,1,10,100,1000"},   {"row_share", "0.3,0.5,0.8,1"},
    {"column_share", "0.2,0.4,0.7,1"},
};

static const hbk_curve_request ROWS = {"rows", 5, {0.0625, 0.125, 0.25, 0.5, 1}};

static hbk_status set_value(hbk_learner *learner, const char *name, hbk_text value,
                            hbk_arena *arena, hbk_error *error) {
    hbk_feature_options unused = {0};
    const char *setting = hbk_arena_format(arena, "%s=%.*s", name, HBK_QUOTE(value));
    return setting ? hbk_learner_set(learner, &unused, setting, arena, error)
                   : HBK_OUT_OF_MEMORY(error);
}

static hbk_status read_request(const hbk_plan *plan, const char *text, hbk_arena *arena,
                               hbk_curve_request *request, hbk_error *error) {
    if (strcmp(text, ROWS.name) == 0) {
        *request = ROWS;
        return HBK_OK;
    }
    const size_t length = strcspn(text, "=");
    const char *values = text[length] ? text + length + 1 : NULL;
    if (!(request->name = hbk_arena_text(arena, text, length)))
        return HBK_OUT_OF_MEMORY(error);
    for (size_t i = 0; !values && i < HBK_COUNT(USUAL); i++)
        if (strcmp(USUAL[i].name, text) == 0)
            values = USUAL[i].values;
    if (!values)
        return HBK_FAIL(error, HBK_BAD_USAGE, "'%s' is not rows or NAME=A,B,C", text);
    do {
        const hbk_text value = {values, strcspn(values, ",")};
        hbk_learner learner = plan->learner;
        if (request->count == HBK_MOST_CURVE_POINTS)
            return HBK_FAIL(error, HBK_BAD_USAGE, "more than %d values", HBK_MOST_CURVE_POINTS);
        HBK_TRY(set_value(&learner, request->name, value, arena, error));
        if (isnan(request->values[request->count++] = hbk_learner_setting(&learner, request->name)))
            return HBK_FAIL(error, HBK_BAD_USAGE, "'%s' is not a numeric setting of the learner",
                            request->name);
        values += value.length;
    } while (*values++);
    return HBK_OK;
}

hbk_status hbk_read_curve_requests(const hbk_plan *plan, const hbk_list *texts, hbk_arena *arena,
                                   hbk_curve_request **requests, hbk_error *error) {
    HBK_TRY(HBK_NEW(arena, *requests, texts->count, error));
    for (size_t i = 0; i < texts->count; i++) {
        hbk_curve_request *request = &(*requests)[i];
        HBK_TRY(hbk_error_within(error, read_request(plan, texts->items[i], arena, request, error),
                                 "--curve"));
        for (size_t earlier = 0; earlier < i; earlier++)
            if (strcmp((*requests)[earlier].name, request->name) == 0)
                return HBK_FAIL(error, HBK_BAD_USAGE, "--curve: '%s' is given twice",
                                request->name);
    }
    return HBK_OK;
}

typedef struct point {
    double value, training, held_out;
} point;

typedef struct curve {
    const hbk_examples *examples;
    const hbk_feature_options *features;
    const hbk_curve_request *request;
    hbk_learner learner;
    hbk_fold folds[HBK_MOST_VALIDATION_FOLDS];
    size_t fold_count;
    const char *loss_name;
    point points[HBK_MOST_CURVE_POINTS], own; /* the last is the model's own setting */
} curve;

/* The largest member that has the setting; a learning curve takes any. */
static hbk_learner leading_learner(const hbk_plan *plan, const hbk_recipe *recipe, bool any) {
    const hbk_member_recipe *leader = NULL;
    for (const hbk_member_recipe *member = recipe->members;
         member < recipe->members + recipe->count; member++)
        if ((any || member->learner.kind == plan->learner.kind) &&
            (!leader || member->share > leader->share))
            leader = member;
    return leader ? leader->learner : plan->learner;
}

static hbk_status measure(const hbk_job *job, curve *drawn, double row_share, hbk_trial *trials,
                          size_t count, point *points, hbk_error *error) {
    hbk_fold folds[HBK_MOST_VALIDATION_FOLDS];
    hbk_validation validation;
    const size_t fold_count = drawn->fold_count;
    for (size_t i = 0; i < fold_count; i++)
        HBK_TRY(hbk_thin_fold(job, drawn->examples, drawn->folds[i], row_share, &folds[i], error));
    HBK_TRY(hbk_validation_prepare(job, &drawn->examples->data, &drawn->learner, drawn->features,
                                   folds, fold_count, &validation, error));
    HBK_TRY(hbk_validation_run(job, &validation, trials, count, 0, fold_count, error));
    drawn->loss_name = hbk_truth_loss_name(&validation.truth);
    for (size_t i = 0; i < count; i++) {
        points[i] = (point){.held_out = hbk_trial_loss(&trials[i], fold_count)};
        for (size_t fold = 0; fold < fold_count; fold++) {
            points[i].value += (double)folds[fold].training.count / (double)fold_count;
            points[i].training += trials[i].folds[fold].training_loss / (double)fold_count;
        }
        points[i].value = round(points[i].value);
    }
    return HBK_OK;
}

static hbk_status measure_rows(const hbk_job *job, curve *drawn, hbk_error *error) {
    hbk_trial trial = {drawn->learner, .measure_training = true};
    for (size_t i = 0; i < drawn->request->count; i++)
        HBK_TRY(
            measure(job, drawn, drawn->request->values[i], &trial, 1, &drawn->points[i], error));
    return HBK_OK;
}

static hbk_status measure_settings(const hbk_job *job, curve *drawn, hbk_error *error) {
    const hbk_curve_request *request = drawn->request;
    hbk_trial trials[HBK_MOST_CURVE_POINTS + 1];
    point points[HBK_MOST_CURVE_POINTS + 1];
    for (size_t i = 0; i <= request->count; i++)
        trials[i] = (hbk_trial){drawn->learner, .measure_training = true};
    for (size_t i = 0; i < request->count; i++) {
        char text[HBK_NUMBER_SIZE];
        const hbk_text value = {text, hbk_print_number(request->values[i], text)};
        HBK_TRY(set_value(&trials[i].learner, request->name, value, job->arena, error));
    }
    HBK_TRY(measure(job, drawn, 1, trials, request->count + 1, points, error));
    for (size_t i = 0; i < request->count; i++)
        drawn->points[i] = (point){request->values[i], points[i].training, points[i].held_out};
    drawn->own = points[request->count];
    return HBK_OK;
}

static const char *judge_point(const point *judged, const point *best) {
    return judged->held_out <= best->held_out * (1 + NOTABLE) ? "good"
           : judged->training < best->training                ? "overfit"
                                                              : "underfit";
}

static const char *judge_settings(const curve *drawn, const point *best, hbk_result *result) {
    const char *verdict = judge_point(&drawn->own, best), *name = drawn->request->name;
    if (strcmp(verdict, "good") == 0)
        hbk_summarise(result, "No other %s on the curve does notably better.", name);
    else
        hbk_summarise(result, "The model is %s: %s=%.6g lowers its held-out %s by %.0f%%.", verdict,
                      name, best->value, drawn->loss_name,
                      100 * (1 - best->held_out / drawn->own.held_out));
    return verdict;
}

static const char *judge_rows(const curve *drawn, hbk_result *result) {
    const point *all = &drawn->points[drawn->request->count - 1], *half = all - 1;
    if (all->held_out < half->held_out * (1 - NOTABLE)) {
        hbk_summarise(result,
                      "More data would help: the last doubling of rows lowered the held-out %s by "
                      "%.0f%%.",
                      drawn->loss_name, 100 * (1 - all->held_out / half->held_out));
        return "more_data";
    }
    if (all->training < all->held_out * (1 - WIDE_GAP)) {
        hbk_summarise(result, "The model is overfit: it does far better on its own rows than on "
                              "others, and doubling them gained little. Try a simpler one.");
        return "overfit";
    }
    hbk_summarise(result, "More data would not help: the model is underfit, or its columns can "
                          "tell no more. Try a richer model or new columns.");
    return "underfit";
}

static void report(const curve *drawn, bool of_rows, hbk_result *result) {
    const hbk_curve_request *request = drawn->request;
    const point *best = drawn->points;
    for (size_t i = 1; i < request->count; i++)
        if (drawn->points[i].held_out < best->held_out)
            best = &drawn->points[i];
    hbk_value *curves = (hbk_value *)hbk_member(&result->root, "curves");
    if (!curves)
        curves = hbk_caption(hbk_put_object(&result->root, "curves"), "Curves");
    hbk_value *section = hbk_put_object(curves, request->name);
    hbk_put_text(section, "learner", hbk_learner_name(drawn->learner.kind));
    hbk_put_text(section, "loss", drawn->loss_name);
    hbk_put_text(section, "verdict",
                 of_rows ? judge_rows(drawn, result) : judge_settings(drawn, best, result));
    hbk_value *points = hbk_put_array(section, "points");
    hbk_draw(points, (hbk_chart){HBK_LINES,
                                 "value",
                                 {"training", "held_out"},
                                 of_rows ? "Learning curve" : "Validation curve",
                                 .y_title = drawn->loss_name,
                                 .logarithmic = true});
    for (const point *at = drawn->points; at < drawn->points + request->count; at++) {
        hbk_value *entry = hbk_put_object(points, NULL);
        hbk_caption(hbk_put_number(entry, "value", at->value), "%s", request->name);
        hbk_put_number(entry, "training", at->training);
        hbk_caption(hbk_put_number(entry, "held_out", at->held_out), "held out");
        if (!of_rows)
            hbk_put_text(entry, "verdict", judge_point(at, best));
    }
}

hbk_status hbk_report_fit_curve(const hbk_job *job, const hbk_examples *examples,
                                const hbk_plan *plan, const hbk_recipe *recipe, hbk_subset rows,
                                const hbk_curve_request *request, hbk_error *error) {
    const bool of_rows = request->name == ROWS.name;
    curve drawn = {examples, &recipe->features, request, leading_learner(plan, recipe, of_rows)};
    hbk_status status;
    hbk_arena scratch = {0};
    const hbk_job inner = {job->context, &scratch, .seed = job->seed};
    HBK_TRY_OR_CLEANUP(hbk_rows_with_weight(&examples->data, rows, &scratch, &rows, error));
    HBK_TRY_OR_CLEANUP(
        hbk_validation_folds(&inner, examples, rows, drawn.folds, &drawn.fold_count, error));
    if (drawn.fold_count == 0)
        HBK_TRY_OR_CLEANUP(HBK_FAIL(error, HBK_BAD_DATA,
                                    "%s has too few rows, groups or times for --curve",
                                    examples->columns.origin));
    HBK_TRY_OR_CLEANUP(of_rows ? measure_rows(&inner, &drawn, error)
                               : measure_settings(&inner, &drawn, error));
    report(&drawn, of_rows, job->result);
cleanup:
    hbk_arena_free(&scratch);
    return status;
}
