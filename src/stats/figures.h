/* One number that is reported, as a function of a line of sums. */
#ifndef HBK_STATS_FIGURES_H
#define HBK_STATS_FIGURES_H

#include "stats/thresholds.h"

typedef enum hbk_subject {
    HBK_THIS_MODEL,
    HBK_OTHER_MODEL,
    HBK_DIFFERENCE, /* the other less this one */
} hbk_subject;

typedef struct hbk_question {
    const hbk_metric *metric;
    hbk_measure_kind measure;
    hbk_subject subject;

    /* For one cut, class or band: its section, and its index there counted from 1. */
    hbk_section within;
    size_t part;
} hbk_question;

/* A formula over some neighbouring sums. */
typedef struct hbk_figure_term {
    size_t start, width, measure;
    double sign;
    const double *costs; /* in place of a formula */
} hbk_figure_term;

/* A figure's inputs are the sums of its terms, end to end. */
typedef struct hbk_figure {
    hbk_question question;
    hbk_figure_term terms[HBK_MOST_MODELS * HBK_MOST_MEASURES];
    size_t term_count, width;
    double exact; /* the estimate, where the line's bins only come near it; else NaN */

    hbk_estimate answer;
    bool degenerate; /* every replicate gave the same value, so there are no bounds */
} hbk_figure;

/* Its answer is NaN as yet. It has no terms if the layout lacks its section. */
hbk_figure hbk_figure_of(const hbk_layout *layout, const hbk_costs *costs, hbk_question question);

/* Adds to the inputs `scales[measure]` times a line that has `lanes` numbers in each place. */
static inline void hbk_figure_add(const hbk_figure *figure, const double *line, size_t lanes,
                                  const double scales[HBK_MOST_MEASURES], double *restrict inputs) {
    for (const hbk_figure_term *term = figure->terms; term < figure->terms + figure->term_count;
         term++) {
        const double scale = scales[term->measure], *sums = line + term->start * lanes;
        for (size_t i = 0; i < term->width; i++)
            inputs[i] += scale * sums[i * lanes];
        inputs += term->width;
    }
}

double hbk_figure_value(const hbk_figure *figure, const double *inputs);

/* For a metric that has a distance: its sum over the terms. */
double hbk_figure_distance(const hbk_figure *figure, const double *inputs, const double *other);

/* The least and the most that the figure can be. */
void hbk_figure_range(const hbk_figure *figure, double range[2]);

#endif
