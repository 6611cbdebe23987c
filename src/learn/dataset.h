/* What every learner is given. */
#ifndef HBK_LEARN_DATASET_H
#define HBK_LEARN_DATASET_H

#include "base/task.h"
#include "table/table.h"

/* A view: it owns nothing. */
typedef struct hbk_dataset {
    const hbk_table *features; /* HBK_NUMBER (perhaps as `floats`) and HBK_CATEGORY columns */
    const double *targets;     /* finite: a value, or a class counted from 0 */
    const double *weights;     /* finite and not negative, or NULL for all 1; 0 leaves a row out */
    hbk_model_task task;
    size_t class_count; /* read only where the task is HBK_MULTICLASS */
} hbk_dataset;

static inline double hbk_weight_at(const hbk_dataset *data, size_t row) {
    return data->weights ? data->weights[row] : 1;
}

static inline size_t hbk_dataset_outputs(const hbk_dataset *data) {
    return hbk_task_outputs(data->task, data->class_count);
}

/* Regularisers are measured in rows, so weights need a scale. Small whole numbers count copies of
 * a row. Any other weights are relative, and are divided by their mean. */
typedef struct hbk_weighting {
    size_t rows; /* whose weight is above 0 */
    bool copies;
    double unit;  /* the weight of one row */
    double total; /* of the weights, in units */
} hbk_weighting;

/* O(rows). */
hbk_weighting hbk_dataset_weighting(const hbk_dataset *data);

/* What brings regression targets near 0 and 1, where single precision holds them well. */
typedef struct hbk_target_scale {
    double centre; /* the weighted mean */
    double unit;   /* a power of two, near the mean distance from it */
} hbk_target_scale;

/* Some row must have a weight above 0. O(rows). */
hbk_target_scale hbk_dataset_target_scale(const hbk_dataset *data);

/* From 0.4 to 0.81 times `magnitude`, or 1 if that is 0. It steps at no round number, so the last
 * bits of a sum do not decide it. */
double hbk_power_of_two_near(double magnitude);

#endif
