/* Each labelled row's loss, under scores that never saw its label. */
#ifndef HBK_DRIFT_LOSSES_H
#define HBK_DRIFT_LOSSES_H

#include "drift/shifts.h"

/* Each array has an element for every row of the side. */
typedef struct hbk_judged {
    const hbk_study_side *side;
    double *weights;       /* 0 for a row that does not count */
    const double *answers; /* rows by outputs: probabilities or values */
    const double *ranks;   /* what a binary task's rows are ranked by */
    double *losses;
} hbk_judged;

typedef enum hbk_scorer_kind {
    HBK_OWN_SCORES,        /* the model's, or the score column */
    HBK_CALIBRATED_SCORES, /* the score column, turned into probabilities */
    HBK_STAND_IN,          /* a model fitted to half of the earlier rows, which then do not count */
} hbk_scorer_kind;

typedef struct hbk_losses {
    bool known;                /* false with too few labels, and nothing below is set */
    bool within;               /* only the data have labels, so both parts are of their periods */
    hbk_judged earlier, later; /* the same arrays if `within` */
    const hbk_classes *classes;
    const char *name; /* of the loss */
    hbk_scorer_kind scorer;
    const hbk_model *stand_in; /* or NULL */
} hbk_losses;

/* Says in a finding why labels that were given cannot be used. */
HBK_MUST_USE hbk_status hbk_losses_find(const hbk_study *study, const hbk_shifts *shifts,
                                        hbk_losses *losses, hbk_error *error);

#endif
