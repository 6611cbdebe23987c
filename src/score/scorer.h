/* What the library itself needs of a scorer, beyond <holdback/score.h>. */
#ifndef HBK_SCORE_SCORER_H
#define HBK_SCORE_SCORER_H

#include "base/text.h"

#include <holdback/score.h>

/* As `hbk_score_cells`, for cells without terminators. An empty one is missing. */
HBK_MUST_USE hbk_status hbk_score_texts(hbk_scorer *scorer, const hbk_text *cells, hbk_scale scale,
                                        double *scores, hbk_error *error);

/* The features of the row that was scored last. */
const double *hbk_scorer_features(const hbk_scorer *scorer);

#endif
