/* What the reader of an evaluation should know before trusting it. */
#include "report/cell.h"
#include "workflow/evaluation/report.h"

#include <math.h>
#include <stdio.h>

enum {
    FEW_LET_THROUGH = 25,
    FEW_EFFECTIVE_ROWS = 100,
    FEW_CLUSTERS = 20
};

#define HEAVY_SHARE 0.05

static void check_weights(const hbk_evaluation *evaluation, const hbk_assessment *assessment) {
    const hbk_roles *roles = &evaluation->roles;
    const hbk_weight_summary *weights = &assessment->tally.weights;
    const char *column = roles->propensity ? roles->propensity : roles->weight;
    const double effective = hbk_effective_rows(assessment),
                 seen = (double)evaluation->ledger.census.seen;
    hbk_result *result = evaluation->job->result;
    if (effective < 0.9 * seen)
        hbk_finding(
            result, "effective_rows", effective < FEW_EFFECTIVE_ROWS ? HBK_WARNING : HBK_NOTE,
            column, "With their unequal weights, the %s seen rows are worth about %s equal ones.",
            hbk_readable(seen).text,
            hbk_readable(effective < 10 ? round(10 * effective) / 10 : round(effective)).text);
    const hbk_figure *positives =
        hbk_assessed(assessment, (hbk_question){hbk_metric_named(HBK_BINARY, "positives")});
    const bool by_positives = positives && positives->answer.estimate > 0;
    const double share =
        weights->heaviest[0] / (by_positives ? positives->answer.estimate : weights->total);
    if (share >= HEAVY_SHARE && weights->heaviest[0] > 2 * weights->total / seen)
        hbk_finding(
            result, "heavy_weights", HBK_WARNING, column,
            "The heaviest seen rows count for %s, %s and %s. The first is as much as %.0f%% of "
            "all the %s, so one label can move the figures.",
            hbk_readable(weights->heaviest[0]).text, hbk_readable(weights->heaviest[1]).text,
            hbk_readable(weights->heaviest[2]).text, 100 * share,
            by_positives ? "positives" : "rows");
}

static void check_exploration(const hbk_evaluation *evaluation, const hbk_assessment *assessment) {
    const hbk_ledger *ledger = &evaluation->ledger;
    const char *column = evaluation->roles.propensity;
    hbk_result *result = evaluation->job->result;
    if (evaluation->trial.strata.unexplored)
        hbk_finding(result, "nothing_let_through", HBK_SERIOUS, column,
                    "No outcome was seen for any of the %s rows that were left to chance.",
                    hbk_readable((double)ledger->census.anchors).text);
    else if (ledger->census.anchors && ledger->census.explored < FEW_LET_THROUGH)
        hbk_finding(result, "few_let_through", HBK_WARNING, column,
                    "Rows let through by chance: only %zu, so little is known of the blocked rows.",
                    ledger->census.explored);
    if (assessment->tally.unknowable)
        hbk_finding(
            result, "bounds_only", HBK_WARNING, column,
            "The intervals allow any labels for the %s rows that nothing can stand for, and "
            "estimates leave them out. Only letting some through can narrow this.",
            hbk_readable((double)assessment->tally.unknowable).text);
    if (!ledger->complete && isnan(evaluation->options->least_propensity))
        hbk_finding(
            result, "unknown_floor", HBK_NOTE, column,
            "Rows with a propensity far below the least seen (%s) may be missing altogether; "
            "--least-propensity gives the policy's floor.",
            hbk_readable(assessment->tally.crowds.least_propensity).text);
}

static void check_clusters(const hbk_evaluation *evaluation, const hbk_assessment *assessment) {
    const size_t units = assessment->tally.unit_count;
    const char *column =
        evaluation->ledger.block > 0 ? evaluation->roles.time : evaluation->roles.group;
    if (units < 2 || (column && units < FEW_CLUSTERS))
        hbk_finding(evaluation->job->result, "few_groups", HBK_WARNING, column,
                    "Independent groups or blocks of time: only %zu, so %s.", units,
                    units < 2 ? "there are no intervals"
                              : "intervals allow for one more that is wholly unlike them; if there "
                                "can be none, --interval jackknife is narrower");
}

static void list_metrics(const hbk_assessment *assessment, bool degenerate, hbk_cell *names) {
    size_t used = 0;
    names->text[0] = 0;
    for (size_t i = 0; i < assessment->figure_count; i++) {
        const hbk_figure *figure = &assessment->figures[i];
        const hbk_question *asked = &figure->question;
        const bool absent =
            figure->term_count && isnan(figure->answer.estimate) && isnan(figure->answer.low);
        if (asked->part || !(degenerate ? figure->degenerate : absent) ||
            used > sizeof names->text - 100)
            continue;
        used += (size_t)snprintf(
            names->text + used, sizeof names->text - used, "%s%s%s%s", used ? ", " : "",
            asked->subject == HBK_DIFFERENCE    ? "the difference in "
            : asked->subject == HBK_OTHER_MODEL ? "the other model's "
                                                : "",
            asked->metric->name, asked->measure == HBK_BY_AMOUNT ? " by amount" : "");
    }
}

static void check_figures(const hbk_evaluation *evaluation, const hbk_assessment *assessment) {
    hbk_result *result = evaluation->job->result;
    hbk_cell names;
    list_metrics(assessment, false, &names);
    if (names.text[0])
        hbk_finding(
            result, "undefined_metric", HBK_WARNING, NULL,
            "No value exists for %s: the denominator is 0, as when no row is flagged, or the "
            "numbers are too large.",
            names.text);
    list_metrics(assessment, true, &names);
    if (names.text[0])
        hbk_finding(result, "no_interval", HBK_WARNING, NULL,
                    "There is no interval for %s, since every resample gives the same value.%s",
                    names.text,
                    evaluation->options->interval.method == HBK_INTERVAL_BAYESIAN
                        ? ""
                        : " The default --interval allows for rows that were not seen.");
    if (assessment->binned)
        hbk_finding(
            result, "binned_scores", HBK_NOTE, NULL,
            "Past %s rows, scores are ranked in bins. That can move AUC by at most %.1g, and "
            "average precision by at most %.1g.",
            hbk_readable(HBK_MOST_RANKED_ROWS).text, assessment->rank_error.auc,
            assessment->rank_error.average_precision);
}

static void check_scores(const hbk_evaluation *evaluation, const hbk_assessment *assessment) {
    hbk_result *result = evaluation->job->result;
    const bool *has = assessment->layout.has;
    for (size_t m = 0; m < evaluation->model_count; m++) {
        const hbk_contender *contender = &evaluation->contenders[m];
        if (contender->model)
            hbk_feed_report(&contender->feed, result);
        const bool misfit = evaluation->ledger.classes.task == HBK_BINARY &&
                            evaluation->sources[m] == HBK_DEFAULT_THRESHOLD;
        if (!evaluation->trial.probabilities[m] &&
            (has[HBK_LOSSES] || has[HBK_RELIABILITY] || misfit))
            hbk_finding(result, "not_probabilities", misfit ? HBK_WARNING : HBK_NOTE,
                        contender->column,
                        "%s does not hold probabilities, so it has no log loss, Brier score or "
                        "calibration%s.",
                        contender->name, misfit ? ", and a threshold of 0.5 may not suit it" : "");
    }
    if (evaluation->ledger.census.unscored)
        hbk_finding(result, "unscored_rows", HBK_WARNING, evaluation->contenders[0].column,
                    "Rows left out for having no score: %s.",
                    hbk_readable((double)evaluation->ledger.census.unscored).text);
    if (evaluation->sources[0] == HBK_LIVE_DECISION && !evaluation->score_is_live)
        hbk_finding(
            result, "not_the_live_score", HBK_WARNING, evaluation->contenders[0].column,
            "No one threshold on %s gives the live decision. Precision, recall and the like "
            "describe that decision; to judge the score, give --threshold, or name it with "
            "--against.",
            evaluation->contenders[0].name);
}

static void check_goals(const hbk_evaluation *evaluation, const hbk_assessment *assessment) {
    const hbk_request *request = &evaluation->request;
    for (size_t i = 0; i < request->goal_count; i++)
        if (isnan(assessment->thresholds[assessment->point_count + i]))
            hbk_finding(evaluation->job->result, "goal_not_met", HBK_WARNING, NULL,
                        "No threshold gives a %s of %g.", request->goals[i].metric->caption,
                        request->goals[i].value);
    if (request->goal_count)
        hbk_finding(
            evaluation->job->result, "chosen_threshold", HBK_NOTE, NULL,
            "A threshold that is chosen on these rows looks a little better on them than it "
            "will on new ones.");
}

void hbk_add_evaluation_findings(const hbk_evaluation *evaluation,
                                 const hbk_assessment *assessment) {
    check_scores(evaluation, assessment);
    check_exploration(evaluation, assessment);
    check_weights(evaluation, assessment);
    check_clusters(evaluation, assessment);
    check_figures(evaluation, assessment);
    check_goals(evaluation, assessment);
}
