#include "workflow/evaluation/report.h"

#include "base/chart.h"
#include "workflow/evaluation/curves.h"

#include <math.h>

enum {
    MOST_CLASSES_SHOWN = 30,
    MOST_CLASSES_IN_A_MATRIX = 10, /* in terminal text */
    MOST_SLICE_COLUMNS = 4
};

static hbk_value *put_answer(hbk_value *parent, const char *key, const hbk_figure *figure) {
    return hbk_caption(hbk_put_estimate(parent, key, figure->answer), "%s",
                       figure->question.metric->caption);
}

void hbk_put_part(hbk_value *parent, const hbk_assessment *assessment, const hbk_metric *metric,
                  hbk_section within, size_t index) {
    const hbk_question question = {metric, .within = within, .part = index + 1};
    put_answer(parent, metric->name, hbk_assessed(assessment, question));
}

const char *hbk_verdict_of(const hbk_figure *difference) {
    const int better = difference->question.metric->better;
    const int sign = (difference->answer.low > 0) - (difference->answer.high < 0);
    return !better ? NULL : !sign ? "cannot tell yet" : sign == better ? "better" : "worse";
}

/* A long list leaves its lesser metrics, and those that do not exist, to the JSON. */
static bool is_shown(const hbk_request *request, const hbk_figure *figure) {
    return request->metric_count <= MOST_SLICE_COLUMNS ||
           (!figure->question.metric->detail && figure->term_count);
}

hbk_value *hbk_put_figures(hbk_value *parent, const char *key, const hbk_request *request,
                           const hbk_assessment *assessment, hbk_measure_kind measure,
                           hbk_subject subject) {
    hbk_value *object = hbk_put_object(parent, key);
    for (size_t i = 0; i < request->metric_count; i++) {
        const hbk_metric *metric = request->metrics[i];
        const hbk_figure *figure =
            hbk_assessed(assessment, (hbk_question){metric, measure, subject});
        if (!figure)
            continue;
        hbk_value *value = request->bounding.interval
                               ? put_answer(object, metric->name, figure)
                               : hbk_put_number(object, metric->name, figure->answer.estimate);
        if (subject == HBK_DIFFERENCE)
            hbk_detail(hbk_put_text(value, "verdict", hbk_verdict_of(figure)));
        if (!is_shown(request, figure))
            hbk_detail(value);
    }
    return object;
}

const hbk_figure *hbk_deciding_figure(const hbk_evaluation *evaluation,
                                      const hbk_assessment *assessment) {
    const hbk_request *request = &evaluation->request;
    const hbk_model_task task = evaluation->ledger.classes.task;
    const char *name = request->costs.given                             ? "profit"
                       : task == HBK_REGRESSION                         ? "rmse"
                       : task == HBK_MULTICLASS                         ? "accuracy"
                       : evaluation->sources[1] == HBK_EQUAL_BLOCK_RATE ? "recall"
                                                                        : "f1";
    hbk_question question = {hbk_metric_named(task, name), .subject = HBK_DIFFERENCE};
    const hbk_figure *figure = hbk_assessed(assessment, question);
    for (size_t i = 0; !figure && i < request->metric_count; i++) {
        question.metric = request->metrics[i];
        figure = question.metric->better ? hbk_assessed(assessment, question) : NULL;
    }
    return figure;
}

static void put_comparison(const hbk_evaluation *evaluation, const hbk_assessment *assessment,
                           hbk_measure_kind measure, hbk_value *table) {
    const hbk_request *request = &evaluation->request;
    static const char *const keys[] = {"this", "other", "difference"};
    const char *captions[] = {evaluation->contenders[0].name, evaluation->contenders[1].name,
                              "difference"};
    for (size_t i = 0; i < request->metric_count; i++) {
        const hbk_metric *metric = request->metrics[i];
        hbk_value *line = NULL;
        for (hbk_subject subject = HBK_THIS_MODEL; subject <= HBK_DIFFERENCE; subject++) {
            const hbk_figure *figure =
                hbk_assessed(assessment, (hbk_question){metric, measure, subject});
            if (!figure || (!line && !is_shown(request, figure)))
                break;
            line = line ? line
                        : hbk_caption(hbk_put_object(table, metric->name), "%s", metric->caption);
            hbk_caption(hbk_put_estimate(line, keys[subject], figure->answer), "%s",
                        captions[subject]);
            if (subject == HBK_DIFFERENCE && metric->better)
                hbk_put_text(line, "verdict", hbk_verdict_of(figure));
        }
    }
}

static void put_decision(const hbk_evaluation *evaluation, size_t model, hbk_value *parent) {
    static const char *const sources[] = {"given", "live", "equal_block_rate", "default"};
    if (evaluation->ledger.classes.task != HBK_BINARY)
        return;
    hbk_detail(hbk_put_number(parent, "threshold", evaluation->trial.decisions[model].threshold));
    hbk_detail(hbk_put_text(parent, "threshold_source", sources[evaluation->sources[model]]));
}

/* Terminal text has one table for each measure: the metrics, or else the comparison. */
static void put_measures(const hbk_evaluation *evaluation, const hbk_assessment *assessment,
                         hbk_value *parent, bool shown) {
    static const char *const keys[][3] = {
        {"metrics", "difference", "comparison"},
        {"amount_metrics", "amount_difference", "amount_comparison"}};
    const hbk_request *request = &evaluation->request;
    const bool compared = evaluation->model_count > 1;
    hbk_value *against = compared ? hbk_detail(hbk_put_object(parent, "against")) : NULL;
    if (shown)
        put_decision(evaluation, 1, against);
    for (hbk_measure_kind measure = 0;
         measure < HBK_MIN(evaluation->trial.measures, HBK_MOST_MEASURES); measure++) {
        const char *const *key = keys[measure];
        hbk_value *table =
            hbk_put_figures(parent, key[0], request, assessment, measure, HBK_THIS_MODEL);
        if (compared || !shown || !request->metric_count)
            hbk_detail(table);
        if (compared) {
            hbk_put_figures(against, key[0], request, assessment, measure, HBK_OTHER_MODEL);
            hbk_detail(
                hbk_put_figures(parent, key[1], request, assessment, measure, HBK_DIFFERENCE));
        }
        if (compared && shown)
            put_comparison(evaluation, assessment, measure, table = hbk_put_object(parent, key[2]));
        if (measure == HBK_BY_AMOUNT)
            hbk_caption(table, "By %s", evaluation->roles.amount);
        else
            hbk_caption(table, evaluation->roles.amount ? "By count" : "Metrics");
    }
}

static bool heads_a_slice(const hbk_evaluation *evaluation, size_t index) {
    static const char *const binary[] = {"precision", "recall", "auc", "positives"};
    static const char *const other[] = {"accuracy", "log_loss", "rmse", "mae", "r2"};
    const char *name = evaluation->request.metrics[index]->name;
    if (evaluation->options->metrics.count)
        return index < MOST_SLICE_COLUMNS;
    if (evaluation->ledger.classes.task == HBK_BINARY)
        return hbk_class_named(binary, evaluation->model_count > 1 ? 2 : HBK_COUNT(binary), name) >=
               0;
    return hbk_class_named(other, HBK_COUNT(other), name) >= 0;
}

void hbk_report_slice(const hbk_evaluation *evaluation, const hbk_assessment *assessment,
                      hbk_value *line) {
    const hbk_request *request = &evaluation->request;
    hbk_put_number(line, "rows", assessment->line[HBK_ROW_COUNT]);
    hbk_detail(hbk_put_number(line, "effective_rows", hbk_effective_rows(assessment)));
    for (size_t i = 0; i < request->metric_count; i++) {
        const hbk_figure *figure = hbk_assessed(assessment, (hbk_question){request->metrics[i]});
        if (heads_a_slice(evaluation, i) && figure->term_count)
            put_answer(line, request->metrics[i]->name, figure);
    }
    const hbk_figure *deciding = hbk_deciding_figure(evaluation, assessment);
    if (deciding) {
        hbk_caption(hbk_put_estimate(line, "deciding_difference", deciding->answer),
                    "difference in %s", deciding->question.metric->caption);
        hbk_put_text(line, "verdict", hbk_verdict_of(deciding));
    }
    put_measures(evaluation, assessment, line, false);
}

static void put_goals(const hbk_evaluation *evaluation, const hbk_assessment *assessment,
                      hbk_value *parent) {
    const hbk_request *request = &evaluation->request;
    hbk_value *table = hbk_caption(hbk_put_array(parent, "goals"), "Thresholds for %s",
                                   evaluation->contenders[0].name);
    for (size_t goal = 0; goal < request->goal_count; goal++) {
        const size_t cut = assessment->point_count + goal;
        const hbk_metric *metric = request->goals[goal].metric;
        hbk_value *line = hbk_put_object(table, NULL);
        hbk_put_text(line, "goal", metric->name);
        hbk_caption(hbk_put_number(line, "value", request->goals[goal].value), "of");
        hbk_put_number(line, "threshold", assessment->thresholds[cut]);
        for (size_t i = 0;
             !isnan(assessment->thresholds[cut]) && (metric = hbk_goal_metric_at(request, i)); i++)
            hbk_put_part(line, assessment, metric, HBK_CUTS, cut);
    }
}

/* Terminal text has only the curves that --metrics names. */
static void put_curves(const hbk_evaluation *evaluation, const hbk_assessment *assessment,
                       hbk_value *parent) {
    const hbk_list *named = &evaluation->options->metrics;
    hbk_value *curves = hbk_detail(hbk_put_curves(&evaluation->request, assessment, parent));
    for (hbk_value *curve = curves ? curves->first : NULL; curve; curve = curve->next) {
        curve->detail = hbk_class_named(named->items, named->count, curve->key) < 0;
        curves->detail &= curve->detail;
    }
}

static void put_classes(const hbk_evaluation *evaluation, const hbk_assessment *assessment,
                        hbk_value *parent) {
    const hbk_classes *classes = &evaluation->ledger.classes;
    const double *sums = assessment->line + assessment->layout.starts[HBK_BY_COUNT][0][HBK_CLASSES];
    hbk_value *table = hbk_caption(hbk_put_array(parent, "classes"), "By class");
    for (size_t class = 0; class < classes->count; class ++, sums += HBK_CONFUSION_WIDTH) {
        hbk_value *line = hbk_put_object(table, NULL);
        hbk_put_text(line, "class", classes->names[class]);
        hbk_put_number(line, "rows", sums[HBK_TRUE_POSITIVE] + sums[HBK_FALSE_NEGATIVE]);
        hbk_put_part(line, assessment, hbk_metric_named(HBK_BINARY, "precision"), HBK_CLASSES,
                     class);
        hbk_put_part(line, assessment, hbk_metric_named(HBK_BINARY, "recall"), HBK_CLASSES, class);
    }
    if (classes->count > MOST_CLASSES_SHOWN)
        hbk_detail(table);
}

typedef struct matrix {
    size_t size;
    double *cells; /* by label, then by prediction */
} matrix;

static hbk_status count_confusions(void *state, const hbk_cases *cases, hbk_error *error) {
    (void)error;
    const matrix *counts = state;
    for (size_t i = 0; i < cases->rows.count; i++)
        if (cases->masses[HBK_BY_COUNT][i] != 0)
            counts->cells[(size_t)cases->targets[i] * counts->size +
                          (size_t)cases->rows.models[0].classes[i]] +=
                cases->masses[HBK_BY_COUNT][i];
    return HBK_OK;
}

/* A matrix that is too large to read is drawn. */
static void draw_confusions(const hbk_classes *classes, const double *cells, hbk_value *parent) {
    hbk_value *drawn = hbk_detail(hbk_put_array(parent, "confusion_cells"));
    hbk_caption(drawn, "Labels by predictions");
    hbk_draw(drawn, (hbk_chart){HBK_HEAT_MAP, .x = "prediction", .y = {"label", "rows"}});
    for (size_t i = 0; i < classes->count * classes->count; i++) {
        hbk_value *cell = hbk_put_object(drawn, NULL);
        hbk_put_text(cell, "label", classes->names[i / classes->count]);
        hbk_put_text(cell, "prediction", classes->names[i % classes->count]);
        hbk_put_number(cell, "rows", cells[i]);
    }
}

static hbk_status put_confusion(const hbk_evaluation *evaluation, const hbk_assessment *assessment,
                                hbk_value *parent, hbk_error *error) {
    const hbk_classes *classes = &evaluation->ledger.classes;
    matrix counts = {classes->count,
                     assessment->line + assessment->layout.starts[0][0][HBK_CONFUSION]};
    if (classes->task == HBK_MULTICLASS) {
        HBK_TRY(HBK_NEW(evaluation->job->arena, counts.cells, counts.size * counts.size, error));
        HBK_TRY(hbk_cases_visit(&evaluation->trial, HBK_WEIGH_OUTCOMES, count_confusions, &counts,
                                error));
    }
    hbk_value *table =
        hbk_caption(hbk_put_object(parent, "confusion"), "Labels (down) by predictions (across)");
    for (size_t label = 0; label < counts.size; label++) {
        hbk_value *line = hbk_put_object(table, classes->names[label]);
        for (size_t guess = 0; guess < counts.size; guess++) {
            const double count = counts.cells[label * counts.size + guess];
            if (count != 0 || counts.size <= MOST_CLASSES_SHOWN)
                hbk_put_number(line, classes->names[guess], count);
        }
    }
    if (counts.size > MOST_CLASSES_IN_A_MATRIX || evaluation->model_count > 1 ||
        assessment->tally.unknowable)
        hbk_detail(table);
    if (counts.size > MOST_CLASSES_IN_A_MATRIX && counts.size <= MOST_CLASSES_SHOWN &&
        !assessment->tally.unknowable && evaluation->job->result->for_page)
        draw_confusions(classes, counts.cells, parent);
    return HBK_OK;
}

static void put_counts(const hbk_evaluation *evaluation, const hbk_assessment *assessment,
                       hbk_value *parent) {
    const hbk_census *census = &evaluation->ledger.census;
    const struct {
        const char *key;
        double count;
    } counts[] = {
        {"rows", (double)evaluation->ledger.spool.rows},
        {"seen_rows", (double)census->seen},
        {"rows_left_to_chance", (double)census->anchors},
        {"rows_let_through", (double)census->explored},
        {"effective_rows", hbk_effective_rows(assessment)},
    };
    for (size_t i = 0; i < HBK_COUNT(counts); i++)
        hbk_detail(hbk_put_number(parent, counts[i].key, counts[i].count));
    hbk_value *heaviest = hbk_detail(hbk_put_array(parent, "heaviest_weights"));
    for (size_t i = 0; i < HBK_MIN(census->seen, HBK_HEAVIEST_KEPT); i++)
        hbk_put_number(heaviest, NULL, assessment->tally.weights.heaviest[i]);
}

static void put_method(const hbk_evaluation *evaluation, const hbk_assessment *assessment,
                       hbk_value *parent) {
    static const char *const estimators[] = {HBK_ESTIMATOR_NAMES};
    const hbk_ledger *ledger = &evaluation->ledger;
    const hbk_evaluation_options *options = evaluation->options;
    const bool fell_back =
        options->estimator == HBK_CALIBRATED && ledger->census.anchors && !ledger->calibrated;
    hbk_detail(hbk_put_text(parent, "task", hbk_task_name(ledger->classes.task)));
    if (ledger->classes.task == HBK_BINARY)
        hbk_detail(hbk_put_text(parent, "positive", ledger->classes.names[1]));
    put_decision(evaluation, 0, parent);
    hbk_detail(
        hbk_put_text(parent, "estimator", estimators[fell_back ? HBK_IPW : options->estimator]));
    hbk_detail(hbk_put_text(parent, "interval", hbk_interval_name(options->interval.method)));
    hbk_detail(hbk_put_number(parent, "level", options->interval.level));
    if (assessment->binned) {
        hbk_value *errors = hbk_detail(hbk_put_object(parent, "binning_error"));
        hbk_put_number(errors, "auc", assessment->rank_error.auc);
        hbk_put_number(errors, "average_precision", assessment->rank_error.average_precision);
    }
}

hbk_status hbk_report_evaluation(const hbk_evaluation *evaluation, const hbk_assessment *assessment,
                                 hbk_error *error) {
    const hbk_request *request = &evaluation->request;
    hbk_value *root = &evaluation->job->result->root;
    put_method(evaluation, assessment, root);
    put_counts(evaluation, assessment, root);
    const hbk_figure *deciding = hbk_deciding_figure(evaluation, assessment);
    if (deciding) {
        hbk_detail(hbk_put_text(root, "verdict", hbk_verdict_of(deciding)));
        hbk_detail(hbk_put_text(root, "verdict_metric", deciding->question.metric->name));
    }
    put_measures(evaluation, assessment, root, true);
    if (request->by_class)
        put_classes(evaluation, assessment, root);
    if (!evaluation->options->metrics.count && evaluation->ledger.classes.count)
        HBK_TRY(put_confusion(evaluation, assessment, root, error));
    if (request->goal_count)
        put_goals(evaluation, assessment, root);
    put_curves(evaluation, assessment, root);
    return HBK_OK;
}
