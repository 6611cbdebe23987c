#include "workflow/evaluation/curves.h"

#include "base/chart.h"
#include "report/cell.h"
#include "workflow/evaluation/report.h"

#include <math.h>
#include <stdlib.h>

static const hbk_chart drawings[HBK_CURVE_COUNT] = {
    [HBK_ROC] = {.title = "ROC",
                 .note = "Higher is better; the dashes are chance.",
                 .diagonal = true},
    [HBK_PRECISION_RECALL] = {.title = "Precision and recall",
                              .note = "What catching more costs in precision."},
    [HBK_GAIN] = {.title = "Gain", .note = "The positives among the top scores.", .diagonal = true},
    [HBK_LIFT] = {.title = "Lift", .note = "How many times better than chance."},
    [HBK_CALIBRATION] = {.title = "Calibration",
                         .note = "On the dashes, scores are true probabilities.",
                         .diagonal = true},
};

void hbk_request_page(hbk_model_task task, hbk_request *request) {
    for (hbk_curve_kind kind = 0; kind < HBK_CURVE_COUNT; kind++)
        request->curves[kind] = hbk_offers_curve(task, kind);
    request->slider = task == HBK_BINARY;
}

static void put_curve(const hbk_assessment *assessment, hbk_curve_kind kind, hbk_value *points) {
    const hbk_curve curve = hbk_curve_of(kind);
    const bool banded = kind == HBK_CALIBRATION;
    const hbk_section within = banded ? HBK_RELIABILITY : HBK_CUTS;
    hbk_chart chart = drawings[kind];
    chart.x = curve.axes[0]->name;
    chart.y[0] = curve.axes[1]->name;
    hbk_draw(points, chart);
    for (size_t i = 0; i < (banded ? HBK_BAND_COUNT : assessment->point_count); i++) {
        const hbk_question question = {curve.axes[0], .within = within, .part = i + 1};
        if (banded && isnan(hbk_assessed(assessment, question)->answer.estimate))
            continue;
        hbk_value *point = hbk_put_object(points, NULL);
        if (banded) {
            hbk_put_number(point, "from", (double)i / HBK_BAND_COUNT);
            hbk_put_number(point, "to", (double)(i + 1) / HBK_BAND_COUNT);
        } else {
            hbk_put_number(point, "threshold", assessment->thresholds[i]);
        }
        for (size_t axis = 0; axis < 2; axis++)
            hbk_put_part(point, assessment, curve.axes[axis], within, i);
    }
}

/* A place on the slider: a cut, counted from 1, or with part 0 the model's own decision. */
typedef struct stop {
    double threshold;
    size_t part;
} stop;

static int by_threshold(const void *left, const void *right) {
    const stop *a = left, *b = right;
    return a->threshold != b->threshold
               ? (a->threshold > b->threshold) - (a->threshold < b->threshold)
               : (a->part > b->part) - (a->part < b->part);
}

static const double *matrix_at(const hbk_assessment *assessment, size_t part) {
    const size_t *starts = assessment->layout.starts[HBK_BY_COUNT][0];
    return assessment->line +
           (part ? starts[HBK_CUTS] + (part - 1) * HBK_CONFUSION_WIDTH : starts[HBK_CONFUSION]);
}

static double flagged_at(const hbk_assessment *assessment, size_t part) {
    const double *matrix = matrix_at(assessment, part);
    return matrix[HBK_TRUE_POSITIVE] + matrix[HBK_FALSE_POSITIVE];
}

/* In rising order, without repeats. A live decision has no threshold, and so is no stop. */
static size_t list_stops(const hbk_assessment *assessment, stop *stops) {
    const hbk_decision *decision = &assessment->layout.trial->decisions[0];
    size_t count = 0, kept = 0;
    if (!decision->live && isfinite(decision->threshold))
        stops[count++] = (stop){decision->threshold};
    for (size_t cut = 0; cut < assessment->layout.cut_count; cut++)
        if (isfinite(assessment->thresholds[cut]))
            stops[count++] = (stop){assessment->thresholds[cut], cut + 1};
    qsort(stops, count, sizeof *stops, by_threshold);
    for (size_t i = 0; i < count; i++)
        if (!kept || stops[i].threshold != stops[kept - 1].threshold)
            stops[kept++] = stops[i];
    return kept;
}

static const struct {
    const char *key, *caption;
    size_t place;
} cells[] = {
    {"true_positives", "caught", HBK_TRUE_POSITIVE},
    {"false_positives", "false alarms", HBK_FALSE_POSITIVE},
    {"false_negatives", "missed", HBK_FALSE_NEGATIVE},
    {"true_negatives", "rightly passed", HBK_TRUE_NEGATIVE},
};

static void put_stop(const hbk_request *request, const hbk_assessment *assessment, stop at,
                     hbk_value *point) {
    hbk_put_number(point, "threshold", at.threshold);
    for (size_t i = 0; i < HBK_COUNT(cells); i++)
        hbk_caption(
            hbk_put_number(point, cells[i].key, matrix_at(assessment, at.part)[cells[i].place]),
            "%s", cells[i].caption);
    hbk_question question;
    for (size_t i = 0;
         (question = hbk_slider_question(request, assessment->layout.trial, i)).metric; i++) {
        const bool by_amount = question.measure == HBK_BY_AMOUNT;
        question.within = at.part ? HBK_CUTS : HBK_CONFUSION;
        question.part = at.part;
        char key[64];
        snprintf(key, sizeof key, "%s%s", by_amount ? "amount_" : "", question.metric->name);
        hbk_caption(hbk_put_estimate(point, key, hbk_assessed(assessment, question)->answer),
                    "%s%s", question.metric->caption, by_amount ? ", by amount" : "");
    }
}

/* It starts at the model's decision, or else at the stop that flags most nearly as many rows. */
static void put_slider(const hbk_request *request, const hbk_assessment *assessment,
                       hbk_value *points) {
    stop stops[HBK_MOST_CUTS + 1];
    const size_t count = list_stops(assessment, stops);
    double start = NAN, least = INFINITY;
    for (const stop *at = stops; at < stops + count; at++) {
        const double distance =
            at->part ? fabs(flagged_at(assessment, at->part) - flagged_at(assessment, 0)) : -1;
        if (distance < least) {
            least = distance;
            start = at->threshold;
        }
        put_stop(request, assessment, *at, hbk_put_object(points, NULL));
    }
    hbk_draw(points, (hbk_chart){HBK_SLIDER,
                                 "threshold",
                                 {cells[0].key, cells[1].key, cells[2].key, cells[3].key},
                                 "Choose a threshold",
                                 "Drag the slider, or use the arrow keys.",
                                 .start = start});
    hbk_draw(points,
             (hbk_chart){
                 HBK_LINES, "threshold", {"precision", "recall"}, "By threshold", .start = start});
    if (request->costs.given)
        hbk_draw(points, (hbk_chart){HBK_LINES,
                                     "threshold",
                                     {"profit"},
                                     "Profit",
                                     "With the gains and losses that were given.",
                                     .start = start});
}

hbk_value *hbk_put_curves(const hbk_request *request, const hbk_assessment *assessment,
                          hbk_value *parent) {
    if (!memchr(request->curves, true, HBK_CURVE_COUNT))
        return NULL;
    hbk_value *curves = hbk_caption(hbk_put_object(parent, "curves"), "Curves");
    /* Where some outcomes can never be known, a confusion matrix would count only the others. */
    if (request->slider && !assessment->tally.unknowable)
        put_slider(request, assessment, hbk_put_array(curves, "thresholds"));
    for (hbk_curve_kind kind = 0; kind < HBK_CURVE_COUNT; kind++)
        if (request->curves[kind])
            put_curve(assessment, kind, hbk_put_array(curves, hbk_curve_of(kind).name));
    return curves;
}

void hbk_draw_periods(hbk_value *periods) {
    const hbk_value *line = periods ? periods->first : NULL;
    for (const hbk_value *cell = line ? line->first : NULL; cell; cell = cell->next)
        if (hbk_has_bounds(cell))
            hbk_draw(periods, (hbk_chart){HBK_LINES, "start", {cell->key}});
}
