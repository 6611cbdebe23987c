/* Scoring rows that are in memory. Each function fills rows by outputs numbers, with the bits that
 * `hbk_predictor_margins` gives. It uses the context's threads, and may be called from a task. */
#ifndef HBK_SCORE_SCORE_H
#define HBK_SCORE_SCORE_H

#include "base/context.h"
#include "model/model.h"

#include <holdback/score.h>

/* base + trees + linear. `features` has a number or a category column for each feature. */
HBK_MUST_USE hbk_status hbk_score_predictor(hbk_context *context, const hbk_predictor *predictor,
                                            const hbk_table *features, double *margins,
                                            hbk_error *error);

/* These take a draft too. A model that is no draft keeps its engine for later calls. */

/* `features` is what `hbk_featurize` makes. */
HBK_MUST_USE hbk_status hbk_score_features(hbk_context *context, const hbk_model *model,
                                           const hbk_table *features, hbk_scale scale,
                                           double *scores, hbk_error *error);

/* `inputs` starts with the model's inputs, from `hbk_featurizer_wants` or `hbk_featurizer_bind`. */
HBK_MUST_USE hbk_status hbk_score_inputs(hbk_context *context, const hbk_model *model,
                                         const hbk_table *inputs, hbk_scale scale, double *scores,
                                         hbk_error *error);

/* The first of the greatest of a row's `count` scores. */
static inline int32_t hbk_likeliest_class(const double *scores, size_t count) {
    size_t best = 0;
    for (size_t i = 1; i < count; i++)
        best = scores[i] > scores[best] ? i : best;
    return (int32_t)best;
}

/* What a model's numbers are: "probability", "log-odds", "logit", "value" or "log of the value". */
const char *hbk_scale_unit(const hbk_model *model, hbk_scale scale);

#endif
