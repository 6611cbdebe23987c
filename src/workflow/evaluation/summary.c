/* The sentences that lead an evaluation. */
#include "report/cell.h"
#include "workflow/evaluation/report.h"

#include <math.h>
#include <stdio.h>

static hbk_cell in_percent(hbk_estimate share) {
    hbk_cell cell;
    if (isnan(share.estimate))
        snprintf(cell.text, sizeof cell.text, "between %.1f%% and %.1f%%", 100 * share.low,
                 100 * share.high);
    else if (isnan(share.low))
        snprintf(cell.text, sizeof cell.text, "%.1f%%", 100 * share.estimate);
    else
        snprintf(cell.text, sizeof cell.text, "%.1f%% (%.1f%% to %.1f%%)", 100 * share.estimate,
                 100 * share.low, 100 * share.high);
    return cell;
}

/* False if the metric was not asked for, or nothing is known of it. */
static bool find_share(const hbk_evaluation *evaluation, const hbk_assessment *assessment,
                       const char *name, hbk_cell *cell) {
    const hbk_question question = {hbk_metric_named(evaluation->ledger.classes.task, name)};
    const hbk_figure *figure = hbk_assessed(assessment, question);
    if (!figure || (isnan(figure->answer.estimate) && isnan(figure->answer.low)))
        return false;
    *cell = in_percent(figure->answer);
    return true;
}

static void say_what(const hbk_evaluation *evaluation) {
    const hbk_ledger *ledger = &evaluation->ledger;
    const hbk_classes *classes = &ledger->classes;
    hbk_cell task = {"taken as a number"};
    if (classes->task == HBK_BINARY)
        snprintf(task.text, sizeof task.text, "where '%s' is positive", classes->names[1]);
    if (classes->task == HBK_MULTICLASS)
        snprintf(task.text, sizeof task.text, "which has %zu classes", classes->count);
    hbk_summarise(evaluation->job->result, "Evaluated %s on %s rows against '%s', %s.",
                  evaluation->contenders[0].name, hbk_readable((double)ledger->spool.rows).text,
                  evaluation->roles.label, task.text);
}

static void say_decision(const hbk_evaluation *evaluation, size_t model) {
    static const char *const reasons[] = {[HBK_GIVEN_THRESHOLD] = "",
                                          [HBK_EQUAL_BLOCK_RATE] = ", which flags as many",
                                          [HBK_DEFAULT_THRESHOLD] = " (--threshold sets another)"};
    hbk_result *result = evaluation->job->result;
    const hbk_decision_source source = evaluation->sources[model];
    if (source == HBK_LIVE_DECISION)
        hbk_summarise(
            result, "Flagged rows are those that the live model meant to block%s.",
            evaluation->contenders[0].kind == HBK_NO_SCORES ? "" : " (--threshold flags others)");
    else
        hbk_summarise(
            result, "%s flags rows that score at least %s%s%s.", evaluation->contenders[model].name,
            hbk_readable(evaluation->trial.decisions[model].threshold).text, reasons[source],
            source == HBK_EQUAL_BLOCK_RATE && model == 0 ? " as the live model" : "");
}

static void say_headline(const hbk_evaluation *evaluation, const hbk_assessment *assessment) {
    hbk_result *result = evaluation->job->result;
    const hbk_model_task task = evaluation->ledger.classes.task;
    hbk_cell recall, precision, accuracy;
    if (task == HBK_BINARY && find_share(evaluation, assessment, "recall", &recall) &&
        find_share(evaluation, assessment, "precision", &precision))
        hbk_summarise(
            result, "%s catches %s of the positives, and %s of the flagged rows are positive.",
            evaluation->model_count > 1 ? "That" : "The model", recall.text, precision.text);
    if (task == HBK_MULTICLASS && find_share(evaluation, assessment, "accuracy", &accuracy))
        hbk_summarise(result, "The model names the right class for %s of rows.", accuracy.text);
    const hbk_figure *error =
        task == HBK_REGRESSION
            ? hbk_assessed(assessment, (hbk_question){hbk_metric_named(task, "mae")})
            : NULL;
    if (error && !isnan(error->answer.estimate))
        hbk_summarise(result, "On average, a prediction is off by %s.",
                      hbk_readable(error->answer.estimate).text);
}

static void say_verdict(const hbk_evaluation *evaluation, const hbk_figure *difference) {
    const char *verdict = hbk_verdict_of(difference),
               *metric = difference->question.metric->caption;
    const char *first = evaluation->contenders[0].name, *second = evaluation->contenders[1].name;
    if (difference->answer.low > 0 || difference->answer.high < 0)
        hbk_summarise(evaluation->job->result, "Verdict: %s is %s than %s, by %s.", second, verdict,
                      first, metric);
    else
        hbk_summarise(evaluation->job->result, "Verdict: %s whether %s is better than %s, by %s.",
                      verdict, second, first, metric);
}

static void say_method(const hbk_evaluation *evaluation) {
    static const char *const intervals[] = {"Bayesian bootstrap", "percentile bootstrap",
                                            "BCa bootstrap", "jackknife"};
    const hbk_ledger *ledger = &evaluation->ledger;
    const hbk_roles *roles = &evaluation->roles;
    hbk_result *result = evaluation->job->result;
    const char *weights = evaluation->trial.doubly_robust ? "doubly robust"
                          : ledger->calibrated            ? "calibrated weights"
                                                          : "weights of 1/propensity";
    if (ledger->census.explored && ledger->complete)
        hbk_summarise(result,
                      "Of %s rows left to chance, the %s that were let through stand for all (%s).",
                      hbk_readable((double)ledger->census.anchors).text,
                      hbk_readable((double)ledger->census.explored).text, weights);
    hbk_summarise(result, "Ranges are %g%% intervals: a %s by %s.",
                  100 * evaluation->options->interval.level,
                  intervals[evaluation->options->interval.method],
                  ledger->block > 0 ? "block of time"
                  : roles->group    ? "group"
                  : roles->draw     ? "draw"
                                    : "row");
}

void hbk_summarise_evaluation(const hbk_evaluation *evaluation, const hbk_assessment *assessment) {
    const bool binary = evaluation->ledger.classes.task == HBK_BINARY;
    hbk_result *result = evaluation->job->result;
    say_what(evaluation);
    if (binary)
        say_decision(evaluation, 0);
    const hbk_value *before = result->summary.last;
    say_headline(evaluation, assessment);
    if (result->summary.last != before)
        hbk_make_headline(result);
    if (binary && evaluation->model_count > 1)
        say_decision(evaluation, 1);
    const hbk_figure *deciding = hbk_deciding_figure(evaluation, assessment);
    if (deciding) {
        say_verdict(evaluation, deciding);
        hbk_make_headline(result);
    }
    say_method(evaluation);
}
