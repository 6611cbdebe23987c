#include "stats/assess.h"

#include <math.h>

enum {
    MOST_POINTS = 50
};

typedef struct assessor {
    const hbk_job *job;
    const hbk_trial *trial;
    const hbk_request *request;
    hbk_assessment *assessment;
    double exact[HBK_MOST_MODELS][HBK_MOST_MEASURES][HBK_MOST_METRICS];
} assessor;

static const hbk_metric *binary(const char *name) {
    return hbk_metric_named(HBK_BINARY, name);
}

hbk_curve hbk_curve_of(hbk_curve_kind kind) {
    const hbk_curve curves[HBK_CURVE_COUNT] = {
        [HBK_ROC] = {"roc", {binary("fpr"), binary("recall")}},
        [HBK_PRECISION_RECALL] = {"precision_recall", {binary("recall"), binary("precision")}},
        [HBK_GAIN] = {"gain", {binary("block_rate"), binary("recall")}},
        [HBK_LIFT] = {"lift", {binary("block_rate"), &hbk_lift}},
        [HBK_CALIBRATION] = {"calibration", {&hbk_band_score, &hbk_band_rate}},
    };
    return curves[kind];
}

const hbk_metric *hbk_goal_metric_at(const hbk_request *request, size_t index) {
    static const char *const names[] = {"precision", "recall", "fpr", "block_rate", "profit"};
    return index < HBK_COUNT(names) - !request->costs.given ? binary(names[index]) : NULL;
}

hbk_question hbk_slider_question(const hbk_request *request, const hbk_trial *trial, size_t index) {
    static const char *const by_amount[] = {"missed_positives", "false_alarms"};
    size_t counted = 0;
    while (hbk_goal_metric_at(request, counted))
        counted++;
    if (index < counted || trial->measures == 1 || index - counted >= HBK_COUNT(by_amount))
        return (hbk_question){hbk_goal_metric_at(request, index)};
    return (hbk_question){binary(by_amount[index - counted]), HBK_BY_AMOUNT};
}

static bool has_threshold_curve(const hbk_request *request) {
    return memchr(request->curves, true, HBK_CALIBRATION) != NULL;
}

static void choose_cuts(const assessor *work, const hbk_ranking *ranking, const size_t *goals) {
    hbk_assessment *assessment = work->assessment;
    hbk_layout *layout = &assessment->layout;
    const hbk_bins *bins = &layout->bins[0];
    const size_t points =
        has_threshold_curve(work->request) ? HBK_MIN(bins->count, MOST_POINTS) : 0;
    for (size_t point = 0; point < points; point++) {
        const size_t flagged = layout->cuts[point] = (point + 1) * bins->count / points;
        assessment->thresholds[point] = flagged < bins->count
                                            ? bins->lowest[flagged - 1]
                                            : hbk_cut_threshold(ranking, ranking->count);
    }
    layout->cut_count = assessment->point_count = points;
    for (size_t goal = 0; goal < work->request->goal_count; goal++, layout->cut_count++) {
        const double threshold =
            goals[goal] == SIZE_MAX ? NAN : hbk_cut_threshold(ranking, goals[goal]);
        assessment->thresholds[layout->cut_count] = threshold;
        layout->cuts[layout->cut_count] = goals[goal] ? hbk_bin_of(bins, threshold) + 1 : 0;
    }
}

static void read_ranking(assessor *work, size_t model, const hbk_ranking *ranking) {
    const hbk_request *request = work->request;
    hbk_assessment *assessment = work->assessment;
    size_t goals[HBK_MOST_GOALS] = {0};
    const size_t goal_count = model == 0 ? request->goal_count : 0;
    for (size_t goal = 0; goal < goal_count; goal++)
        goals[goal] = hbk_cut_for_goal(ranking, request->goals[goal], &request->costs);
    hbk_choose_bins(ranking, goals, goal_count, &assessment->layout.bins[model]);
    if (model == 0)
        choose_cuts(work, ranking, goals);
    assessment->binned = ranking->mixed != NULL;
    for (size_t measure = 0; measure < work->trial->measures; measure++) {
        for (size_t i = 0; i < request->metric_count; i++)
            if (request->metrics[i]->section == HBK_BINS)
                work->exact[model][measure][i] =
                    request->metrics[i]->formula(ranking->pairs[measure], 2 * ranking->count);
        const hbk_rank_error found = hbk_ranking_error(ranking, measure);
        hbk_rank_error *most = &assessment->rank_error;
        most->auc = fmax(most->auc, found.auc);
        most->average_precision = fmax(most->average_precision, found.average_precision);
    }
}

static hbk_status lay_out(assessor *work, hbk_error *error) {
    const hbk_request *request = work->request;
    hbk_layout *layout = &work->assessment->layout;
    layout->trial = work->trial;
    for (size_t i = 0; i < request->metric_count; i++)
        layout->has[request->metrics[i]->section] = true;
    layout->has[HBK_CUTS] = has_threshold_curve(request) || request->goal_count;
    layout->has[HBK_BINS] |= layout->has[HBK_CUTS];
    layout->has[HBK_RELIABILITY] |= request->curves[HBK_CALIBRATION];
    layout->has[HBK_CONFUSION] |= request->slider;
    layout->has[HBK_CLASSES] |= request->by_class;
    for (size_t model = 0; layout->has[HBK_BINS] && model < work->trial->models; model++) {
        hbk_arena arena = {0};
        hbk_ranking ranking;
        const hbk_status status =
            hbk_rank(work->trial, model, HBK_WEIGH_OUTCOMES, &arena, &ranking, error);
        if (status == HBK_OK)
            read_ranking(work, model, &ranking);
        hbk_arena_free(&arena);
        HBK_TRY(status);
    }
    hbk_layout_place(layout);
    return HBK_OK;
}

const hbk_figure *hbk_assessed(const hbk_assessment *assessment, hbk_question question) {
    for (size_t i = 0; i < assessment->figure_count; i++) {
        const hbk_question *asked = &assessment->figures[i].question;
        if (asked->metric == question.metric && asked->measure == question.measure &&
            asked->subject == question.subject && asked->part == question.part &&
            asked->within == question.within)
            return &assessment->figures[i];
    }
    return NULL;
}

static hbk_status ask(const assessor *work, hbk_question question, double exact, hbk_error *error) {
    hbk_assessment *assessment = work->assessment;
    if (hbk_assessed(assessment, question))
        return HBK_OK;
    HBK_TRY(HBK_RESERVE(work->job->arena, assessment->figures, assessment->figure_capacity,
                        assessment->figure_count + 1, error));
    hbk_figure *figure = &assessment->figures[assessment->figure_count++];
    *figure = hbk_figure_of(&assessment->layout, &work->request->costs, question);
    figure->exact = exact;
    return HBK_OK;
}

static hbk_status ask_metric(const assessor *work, size_t index, hbk_measure_kind measure,
                             hbk_error *error) {
    const hbk_metric *metric = work->request->metrics[index];
    const bool ranked = metric->section == HBK_BINS;
    const double own = ranked ? work->exact[0][measure][index] : NAN;
    const double other = ranked ? work->exact[1][measure][index] : NAN;
    HBK_TRY(ask(work, (hbk_question){metric, measure, HBK_THIS_MODEL}, own, error));
    if (work->trial->models == 1)
        return HBK_OK;
    HBK_TRY(ask(work, (hbk_question){metric, measure, HBK_OTHER_MODEL}, other, error));
    if (!metric->better && strcmp(metric->name, "block_rate") != 0)
        return HBK_OK;
    return ask(work, (hbk_question){metric, measure, HBK_DIFFERENCE}, other - own, error);
}

static hbk_status ask_parts(const assessor *work, const hbk_metric *metric, hbk_section within,
                            size_t first, size_t end, hbk_error *error) {
    for (size_t part = first; part < end; part++)
        HBK_TRY(ask(work, (hbk_question){metric, .within = within, .part = part + 1}, NAN, error));
    return HBK_OK;
}

/* At the model's own decision, and at each cut. */
static hbk_status ask_slider(const assessor *work, hbk_error *error) {
    hbk_question question;
    for (size_t i = 0; (question = hbk_slider_question(work->request, work->trial, i)).metric;
         i++) {
        HBK_TRY(ask(work, question, NAN, error));
        question.within = HBK_CUTS;
        while (question.part++ < work->assessment->layout.cut_count)
            HBK_TRY(ask(work, question, NAN, error));
    }
    return HBK_OK;
}

static hbk_status ask_all(const assessor *work, hbk_error *error) {
    const hbk_request *request = work->request;
    const size_t points = work->assessment->point_count;
    for (size_t i = 0; i < request->metric_count; i++)
        for (size_t measure = 0;
             measure < (request->metrics[i]->formula ? work->trial->measures : 1); measure++)
            HBK_TRY(ask_metric(work, i, (hbk_measure_kind)measure, error));
    for (hbk_curve_kind kind = 0; kind < HBK_CURVE_COUNT; kind++) {
        const bool banded = kind == HBK_CALIBRATION;
        for (size_t axis = 0; request->curves[kind] && axis < 2; axis++)
            HBK_TRY(ask_parts(work, hbk_curve_of(kind).axes[axis],
                              banded ? HBK_RELIABILITY : HBK_CUTS, 0,
                              banded ? HBK_BAND_COUNT : points, error));
    }
    for (size_t i = 0; hbk_goal_metric_at(request, i); i++)
        HBK_TRY(ask_parts(work, hbk_goal_metric_at(request, i), HBK_CUTS, points,
                          points + request->goal_count, error));
    if (request->slider)
        HBK_TRY(ask_slider(work, error));
    const size_t classes = request->by_class ? work->trial->ledger->classes.count : 0;
    HBK_TRY(ask_parts(work, binary("precision"), HBK_CLASSES, 0, classes, error));
    return ask_parts(work, binary("recall"), HBK_CLASSES, 0, classes, error);
}

hbk_status hbk_assess(const hbk_job *job, const hbk_trial *trial, const hbk_request *request,
                      hbk_assessment *assessment, hbk_error *error) {
    memset(assessment, 0, sizeof *assessment);
    assessor work = {.job = job, .trial = trial, .request = request, .assessment = assessment};
    HBK_TRY(lay_out(&work, error));
    HBK_TRY(ask_all(&work, error));
    HBK_TRY(hbk_tally_rows(&assessment->layout, request->bounding.interval != NULL, job->seed,
                           job->arena, &assessment->tally, error));
    HBK_TRY(HBK_NEW(job->arena, assessment->line, assessment->layout.width, error));
    HBK_TRY(hbk_answer_figures(job, &assessment->tally, request->bounding, assessment->figures,
                               assessment->figure_count, assessment->line, error));

    /* With nothing let through, an estimate from the allowed rows alone would only mislead. */
    const bool blind = assessment->tally.unknowable && hbk_trial_task(trial) == HBK_BINARY &&
                       (!trial->strata.count || trial->strata.unexplored);
    for (size_t i = 0; blind && request->bounding.interval && i < assessment->figure_count; i++)
        assessment->figures[i].answer.estimate = NAN;
    return HBK_OK;
}

hbk_status hbk_match_block_rate(hbk_trial *trial, size_t model, hbk_error *error) {
    hbk_arena arena = {0};
    hbk_ranking ranking;
    hbk_trial by_count = *trial;
    by_count.measures = 1;
    const hbk_status status =
        hbk_rank(&by_count, model, HBK_WEIGH_TRAFFIC, &arena, &ranking, error);
    if (status == HBK_OK)
        trial->decisions[model] = (hbk_decision){
            .threshold = hbk_cut_threshold(&ranking, hbk_cut_at_equal_rate(&ranking))};
    hbk_arena_free(&arena);
    return status;
}
