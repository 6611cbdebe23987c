/* Everything that is asked about one trial: its metrics, curves and thresholds, with bounds. */
#ifndef HBK_STATS_ASSESS_H
#define HBK_STATS_ASSESS_H

#include "stats/bounds.h"

typedef enum hbk_curve_kind {
    HBK_ROC,
    HBK_PRECISION_RECALL,
    HBK_GAIN,
    HBK_LIFT,
    HBK_CALIBRATION,
    HBK_CURVE_COUNT
} hbk_curve_kind;

typedef struct hbk_curve {
    const char *name;
    const hbk_metric *axes[2];
} hbk_curve;

hbk_curve hbk_curve_of(hbk_curve_kind kind);

typedef struct hbk_request {
    const hbk_metric *metrics[HBK_MOST_METRICS];
    size_t metric_count;
    bool curves[HBK_CURVE_COUNT];
    bool slider;   /* what `hbk_slider_question` asks, at every cut */
    bool by_class; /* precision and recall for each class */
    hbk_costs costs;
    hbk_goal goals[HBK_MOST_GOALS];
    size_t goal_count;
    hbk_bounding bounding;
} hbk_request;

/* It points into itself, so it is not to be moved. */
typedef struct hbk_assessment {
    hbk_layout layout;
    hbk_tally tally;
    double *line; /* the sums of the whole log */
    hbk_figure *figures;
    size_t figure_count, figure_capacity;

    /* The layout's cuts are the curves' points and then one for each goal. */
    size_t point_count;
    double thresholds[HBK_MOST_CUTS]; /* NaN for a goal that cannot be met */
    bool binned;
    hbk_rank_error rank_error;
} hbk_assessment;

/* What is reported at each goal's threshold; NULL past the last. */
const hbk_metric *hbk_goal_metric_at(const hbk_request *request, size_t index);

/* What a slider over the cuts shows beside the confusion matrix; no metric past the last. */
hbk_question hbk_slider_question(const hbk_request *request, const hbk_trial *trial, size_t index);

/* Memory comes from the job's arena; its result is not touched. */
HBK_MUST_USE hbk_status hbk_assess(const hbk_job *job, const hbk_trial *trial,
                                   const hbk_request *request, hbk_assessment *assessment,
                                   hbk_error *error);

/* NULL if it was not asked. */
const hbk_figure *hbk_assessed(const hbk_assessment *assessment, hbk_question question);

/* Gives `model` the threshold at which it flags as many rows as model 0's decision now does. */
HBK_MUST_USE hbk_status hbk_match_block_rate(hbk_trial *trial, size_t model, hbk_error *error);

#endif
