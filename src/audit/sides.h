/* Two tables that are to be compared, and one sample of both. */
#ifndef HBK_AUDIT_SIDES_H
#define HBK_AUDIT_SIDES_H

#include "audit/thin.h"
#include "learn/dataset.h"

/* Two sides have the same columns, in the same order and of the same types, though a category's
 * levels may differ. They may be one table under different weights. */
typedef struct hbk_side {
    const hbk_table *table;
    const double *weights;  /* NULL for all 1; 0 leaves a row out */
    const uint64_t *groups; /* rows that are not independent, or NULL */
} hbk_side;

/* It points into itself, so it may not be moved. */
typedef struct hbk_joint_sample {
    hbk_thinned sides[2];
    hbk_table table;  /* the first side's rows, then the second's */
    hbk_dataset data; /* the target is the side; each side's weights add up to half the rows */
    uint64_t *groups; /* NULL if neither side has any */
} hbk_joint_sample;

/* Takes about `most` rows of each side at most. */
HBK_MUST_USE hbk_status hbk_sample_sides(const hbk_job *job, const hbk_side sides[2], size_t most,
                                         hbk_joint_sample *joint, hbk_error *error);

#endif
