/* Splitting the change in a mean into the part that the changed inputs explain, and the rest.
 *
 * The rest is the difference between later and earlier rows with the same inputs, where both kinds
 * are found: the slope of (value - m(x)) on (later - p(x)), with m the value to expect and p the
 * chance of being a later row, both cross-fitted (Robinson 1988; Chernozhukov et al. 2018). An
 * error in m or p alone does not bias it, and no weight is large. */
#ifndef HBK_DRIFT_CONCEPT_H
#define HBK_DRIFT_CONCEPT_H

#include "drift/losses.h"

typedef struct hbk_change {
    double before, after;
    hbk_estimate total, inputs, rest; /* the last two are NaN if the sides have little in common */
    double unit;                      /* what a tolerance is a share of */
} hbk_change;

/* The sums of a segment's rows. */
typedef struct hbk_outcome_sums {
    double weight, spread, label, loss;
} hbk_outcome_sums;

typedef struct hbk_concept {
    size_t since; /* the first later segment, if both sides are of the data; else 0 */
    hbk_outcome_sums *segments;
    hbk_change loss, label; /* `label` is not set for many classes */
    hbk_change auc;         /* of two classes, without parts; NaN if a side lacks a class */
} hbk_concept;

/* `losses` are known. Sets `found->segments` to NULL if no cut has enough labels on each side. */
HBK_MUST_USE hbk_status hbk_concept_measure(const hbk_study *study, const hbk_shifts *shifts,
                                            const hbk_losses *losses, hbk_concept *found,
                                            hbk_error *error);

/* Sets `segments` and `since`; for `hbk_concept_measure`. */
HBK_MUST_USE hbk_status hbk_concept_place(const hbk_study *study, const hbk_losses *losses,
                                          hbk_concept *found, hbk_error *error);

/* Adds `outcomes`, its findings, and sentences of the summary. */
void hbk_concept_report(const hbk_study *study, const hbk_losses *losses, const hbk_concept *found);

#endif
