#include "stats/figures.h"

#include <math.h>

static bool add_term(const hbk_layout *layout, size_t model, size_t measure, const double *costs,
                     hbk_figure *figure) {
    const hbk_question *question = &figure->question;
    const hbk_section section = question->part ? question->within : question->metric->section;
    hbk_figure_term term = {.start = layout->starts[measure][model][section],
                            .width = hbk_section_width(layout, model, section),
                            .measure = measure,
                            .sign = question->subject == HBK_DIFFERENCE && model == 0 ? -1 : 1,
                            .costs = costs};
    if (!term.width)
        return false;
    if (question->part) {
        term.width = section == HBK_RELIABILITY ? (size_t)HBK_BAND_WIDTH : HBK_CONFUSION_WIDTH;
        term.start += (question->part - 1) * term.width;
    }
    figure->terms[figure->term_count++] = term;
    figure->width += term.width;
    return true;
}

hbk_figure hbk_figure_of(const hbk_layout *layout, const hbk_costs *costs, hbk_question question) {
    const hbk_figure empty = {.question = question, .exact = NAN, .answer = {NAN, NAN, NAN}};
    hbk_figure figure = empty;
    const size_t first = question.subject == HBK_OTHER_MODEL;
    const size_t last = question.subject != HBK_THIS_MODEL;
    for (size_t model = first; model <= last; model++) {
        if (question.metric->formula && !add_term(layout, model, question.measure, NULL, &figure))
            return empty;
        for (size_t measure = 0; !question.metric->formula && measure < layout->trial->measures;
             measure++)
            add_term(layout, model, measure, costs->values[measure], &figure);
    }
    return figure;
}

double hbk_figure_value(const hbk_figure *figure, const double *inputs) {
    double value = 0;
    for (const hbk_figure_term *term = figure->terms; term < figure->terms + figure->term_count;
         term++) {
        if (!term->costs)
            value += term->sign * figure->question.metric->formula(inputs, term->width);
        for (size_t cell = 0; term->costs && cell < HBK_CONFUSION_WIDTH; cell++)
            value += term->sign * term->costs[cell] * inputs[cell];
        inputs += term->width;
    }
    return value;
}

double hbk_figure_distance(const hbk_figure *figure, const double *inputs, const double *other) {
    double distance = 0;
    for (size_t term = 0, start = 0; term < figure->term_count;
         start += figure->terms[term++].width)
        distance += figure->question.metric->distance(inputs + start, other + start);
    return distance;
}

void hbk_figure_range(const hbk_figure *figure, double range[2]) {
    const hbk_metric *metric = figure->question.metric;
    const bool difference = figure->question.subject == HBK_DIFFERENCE;
    range[0] = difference ? metric->least - metric->most : metric->least;
    range[1] = difference ? metric->most - metric->least : metric->most;
}
