/* The tables of a drift study, read and cut into segments. */
#ifndef HBK_DRIFT_STUDY_H
#define HBK_DRIFT_STUDY_H

#include "drift/drift.h"
#include "report/cell.h"
#include "stats/outcomes.h"

enum {
    HBK_MOST_PERIODS = 1000
};

/* Each array has an element for every row, or is NULL. */
typedef struct hbk_study_side {
    hbk_table table; /* the columns to compare, alike on both sides; no rows if there is no side */
    const double *weights, *spreads; /* both or neither; see `hbk_histogram` */
    const uint64_t *groups;
    const double *times;
    const uint16_t *periods; /* counted from 1; NULL for the reference, or without periods */

    const double *answers; /* of the model, rows by outputs; or the score column */
    double *scores;        /* the same as one number: of many classes, the greatest probability */
    bool trained_on;       /* by the model */

    const char *label;     /* NULL where no row has one */
    const char *new_class; /* one that the reference lacks; `label` is then NULL too */
    hbk_outcomes outcomes;
} hbk_study_side;

/* Segment 0 is the reference, and the data are segments 1 to `period_count`. */
typedef struct hbk_study {
    const hbk_job *job;
    const hbk_drift_options *options;
    const hbk_model *model;
    const hbk_profile *profile; /* where that is the reference */
    hbk_study_side reference, data;
    size_t period_count;
    const char **period_names; /* by segment */
} hbk_study;

/* Reads both sides, and scores them. Findings go to the job's result. */
HBK_MUST_USE hbk_status hbk_study_read(hbk_study *study, const hbk_drift_inputs *inputs,
                                       hbk_error *error);

/* Cuts the data into periods by their times or, if there is no reference either, by their order. */
HBK_MUST_USE hbk_status hbk_study_cut(hbk_study *study, hbk_error *error);

static inline bool hbk_study_has_reference(const hbk_study *study) {
    return study->profile || study->reference.table.rows;
}

static inline size_t hbk_segment_at(const hbk_study *study, const hbk_study_side *side,
                                    size_t row) {
    return side->periods ? side->periods[row] : side == &study->data;
}

/* The chance of a false alarm that one comparison may take: each column and each other figure has
 * an equal share, which is divided among its periods and the cuts between them. */
static inline double hbk_study_risk(const hbk_study *study) {
    enum {
        OTHER_FIGURES = 5
    };
    const size_t comparisons = study->period_count > 1 ? 2 * study->period_count : 1;
    return (1 - study->options->level) /
           (double)((study->data.table.column_count + OTHER_FIGURES) * comparisons);
}

/* Whether a cell of any type has no value. */
static inline bool hbk_cell_is_missing(const hbk_column *column, size_t row) {
    return column->type == HBK_TEXT ? hbk_text_at(column, row).length == 0
                                    : isnan(hbk_feature_at(column, row));
}

#endif
