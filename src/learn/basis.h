/* Choosing the terms of a linear part, and laying them out as a design. */
#ifndef HBK_LEARN_BASIS_H
#define HBK_LEARN_BASIS_H

#include "feature/featurizer.h"
#include "learn/design.h"
#include "model/linear_part.h"

typedef struct hbk_basis {
    hbk_linear_part part; /* with no weights or means yet */
    hbk_design design;    /* with no penalties yet; it points back here, so a basis cannot move */
    uint32_t *columns;    /* each slot's column in the design; 0 for one that no row uses */
} hbk_basis;

/* Numbers get their powers and products up to `degree`, or as far as their distinct values allow,
 * and categories get a slot for each level. The part's arrays go in `kept`, and everything else in
 * the job's arena. */
HBK_MUST_USE hbk_status hbk_basis_make(const hbk_job *job, const hbk_dataset *data,
                                       const hbk_featurizer *featurizer, size_t degree,
                                       hbk_arena *kept, hbk_basis *basis, hbk_error *error);

#endif
