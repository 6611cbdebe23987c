/* Hints that tell the page how to draw an array of objects. Text and JSON ignore them.
 *
 *     hbk_draw(points, (hbk_chart){HBK_LINES, .x = "rows", .y = {"training", "held_out"}});
 *
 * A key may be a path, such as "metrics.auc". Where it leads to an estimate, the interval is drawn
 * too. Axes and series take their names from the captions of the first object's members. An array
 * with a chart is on the page even if it, or what holds it, is a detail. */
#ifndef HBK_BASE_CHART_H
#define HBK_BASE_CHART_H

#include "base/result.h"

enum {
    HBK_MOST_SERIES = 4
};

typedef enum hbk_chart_kind {
    HBK_LINES,     /* each y against x: numbers, or texts that are spaced evenly */
    HBK_BARS,      /* x names a bar, and each y is a length; the first 30 are drawn */
    HBK_WATERFALL, /* x names a step of size y[0], from `start`; steps past 30 are drawn as one */
    HBK_HEAT_MAP,  /* x and y[0] place a cell, and y[1] is its value */
    /* A slider over the thresholds x. y holds the true positives, false positives, false negatives
     * and true negatives; every other member of the chosen object is shown beside them. */
    HBK_SLIDER,
} hbk_chart_kind;

typedef struct hbk_chart {
    hbk_chart_kind kind;
    const char *x, *y[HBK_MOST_SERIES];
    const char *title;   /* NULL: the array's caption */
    const char *note;    /* a sentence on how to read it */
    const char *y_title; /* NULL: the caption of a lone y */
    const char *mark;    /* lines: the name of an upright rule at x = `start`, such as "this row" */
    double start;        /* also where a slider stands at first */
    bool logarithmic;    /* lines: x grows by factors */
    bool steps;          /* lines: y holds until the next x */
    bool diagonal;       /* lines: draw y = x, for reference */
    struct hbk_chart *next;
} hbk_chart;

/* Adds a chart, of which an array may have several. Copies it, and returns `array`. */
hbk_value *hbk_draw(hbk_value *array, hbk_chart chart);

#endif
