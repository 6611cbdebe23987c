/* A blueprint's trees in the model's own form. */
#ifndef HBK_IMPORT_BLUEPRINT_TREES_H
#define HBK_IMPORT_BLUEPRINT_TREES_H

#include "model/predictor.h"

#include <holdback/blueprint.h>

/* What the splits on one feature make of it. */
typedef struct hbk_feature_use {
    bool as_number;
    size_t code_count; /* one more than the greatest code in any set; 0 with no split on a set */
} hbk_feature_use;

/* Sets `predictor->trees`, given its outputs, and fills `uses`, which starts zeroed. */
HBK_MUST_USE hbk_status hbk_blueprint_trees(const hbk_blueprint *blueprint, hbk_arena *arena,
                                            hbk_predictor *predictor, hbk_feature_use *uses,
                                            hbk_error *error);

#endif
