/* How far each column, and the score, has moved, and when. */
#ifndef HBK_DRIFT_SHIFTS_H
#define HBK_DRIFT_SHIFTS_H

#include "drift/bins.h"

typedef struct hbk_shift {
    const char *name;
    const char *remark; /* why its values are not compared, or NULL */
    bool ignored;
    hbk_bins bins;
    bool empty, constant; /* throughout */
    double importance;    /* NaN if unknown */

    hbk_gap gap;
    bool drifted;
    size_t since;  /* the segment with which a lasting change began, or 0 */
    size_t during; /* the segment that `gap` is about if no change lasted, or 0 */

    hbk_gap novelty;       /* the share of new levels */
    hbk_estimate *periods; /* by segment: the gap to the reference, or to the rows before `since` */
} hbk_shift;

typedef struct hbk_shifts {
    hbk_shift *columns; /* in the table's order */
    size_t count;
    hbk_shift *score; /* NULL if there is none to compare */
} hbk_shifts;

/* O(rows * columns), on the job's threads. */
HBK_MUST_USE hbk_status hbk_shifts_measure(const hbk_study *study, hbk_shifts *shifts,
                                           hbk_error *error);

/* The columns of a side that a learner may be given: not ignored, and no time or identifier. */
HBK_MUST_USE hbk_status hbk_shifts_usable(const hbk_shifts *shifts, const hbk_study_side *side,
                                          hbk_arena *arena, hbk_table *usable, hbk_error *error);

/* Sets each column's importance from `model`, whose inputs are among the data's columns. */
HBK_MUST_USE hbk_status hbk_shifts_weigh(const hbk_study *study, const hbk_model *model,
                                         hbk_shifts *shifts, hbk_error *error);

/* Adds `columns` and `score`, their findings, and a sentence of the summary. */
HBK_MUST_USE hbk_status hbk_shifts_report(const hbk_study *study, const hbk_shifts *shifts,
                                          hbk_error *error);

#endif
