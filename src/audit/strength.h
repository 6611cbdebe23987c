/* How much of the label one column explains by itself. */
#ifndef HBK_AUDIT_STRENGTH_H
#define HBK_AUDIT_STRENGTH_H

#include "audit/thin.h"
#include "learn/dataset.h"

#define HBK_MISSING_SORT_KEY UINT64_MAX

/* A sample of the labelled rows, in which classes weigh alike and values are replaced by their
 * ranks: neither a rare class nor a long tail can then hide a leak. */
typedef struct hbk_probe {
    hbk_thinned sample;
    double *targets; /* for each row of the sample: its class, or its rank less the mean rank */
    size_t classes;  /* 0 for a regression */
    double *shares;  /* of each class, under the sample's weights */
    double total, spread; /* of the weights; and the error of knowing no column */
    double effective;     /* rows */
    double median;        /* of a regression's label */
    size_t rare_class;    /* of two, the one with less weight in the whole table */
} hbk_probe;

HBK_MUST_USE hbk_status hbk_probe_draw(const hbk_job *job, const hbk_dataset *data,
                                       hbk_probe *probe, hbk_error *error);

typedef struct hbk_strength {
    /* From 0 to 1: R² of the label, each row being predicted by the other rows of its level or its
     * range of values. */
    double explained;
    size_t distinct;

    /* With two classes: of the values that nearly only the rare class has, the one that covers most
     * of it. `share` is 0 if there is none. */
    struct hbk_giveaway {
        double share; /* of the class */
        uint32_t row; /* of the table, which has that value */
        bool missing;
    } giveaway;
} hbk_strength;

/* `keys` has one for each row of the probe, and is overwritten. If they are `ordered`, neighbouring
 * keys are pooled. O(rows of the probe). */
HBK_MUST_USE hbk_status hbk_strength_of(const hbk_probe *probe, uint64_t *keys, bool ordered,
                                        hbk_arena *scratch, hbk_strength *strength,
                                        hbk_error *error);

/* Above what chance gives, and enough to move a test figure. */
bool hbk_strength_matters(const hbk_probe *probe, double explained);

#endif
