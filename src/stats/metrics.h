/* The metrics, each as a formula over the sums of one section of a line. */
#ifndef HBK_STATS_METRICS_H
#define HBK_STATS_METRICS_H

#include "stats/layout.h"

/* The rows whose clusters give a size to a row that might have been seen: a metric's denominator.
 */
typedef enum hbk_crowd {
    HBK_ALL_ROWS,
    HBK_FLAGGED_ROWS,
    HBK_POSITIVE_ROWS,
    HBK_NEGATIVE_ROWS,
    HBK_DISPUTED_ROWS, /* on which two models disagree */
} hbk_crowd;

/* Not finite where the metric does not exist. */
typedef double hbk_formula(const double *sums, size_t width);

typedef struct hbk_metric {
    const char *name, *caption;
    unsigned tasks; /* a bit for each hbk_model_task that offers it */
    hbk_section section;
    hbk_formula *formula; /* NULL for profit, which is the costs times the confusion matrix */
    double least, most;
    int better;          /* 1 if more is better, -1 if less is, else 0 */
    hbk_crowd crowds[2]; /* for a negative row, and for a positive one */
    bool detail;         /* not in terminal text unless it is asked for */

    /* For a sum of absolute values, which resampling can only inflate: the most by which the metric
     * can differ between two lines. */
    double (*distance)(const double *sums, const double *other);
} hbk_metric;

enum {
    HBK_MOST_METRICS = 32
};

/* The metric at `index` among those of a task; NULL past the last. */
const hbk_metric *hbk_metric_at(hbk_model_task task, size_t index);

/* NULL if the task has no such metric. */
const hbk_metric *hbk_metric_named(hbk_model_task task, const char *name);

/* For the points of curves: precision over the share of positives; and in a band of probability,
 * the share of positives and the mean score. */
extern const hbk_metric hbk_lift, hbk_band_rate, hbk_band_score;

#endif
