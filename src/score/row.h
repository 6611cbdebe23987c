/* One row's margins at a time, with no allocation. */
#ifndef HBK_SCORE_ROW_H
#define HBK_SCORE_ROW_H

#include "score/walk.h"

/* Serves one thread. */
typedef struct hbk_row_walker {
    const hbk_predictor *predictor;
    const hbk_engine *engine; /* NULL for plain walks */
    hbk_isa isa;
    hbk_row_room room;
} hbk_row_walker;

HBK_MUST_USE hbk_status hbk_row_walker_new(const hbk_predictor *predictor, const hbk_engine *engine,
                                           hbk_isa isa, hbk_arena *arena, hbk_row_walker *walker,
                                           hbk_error *error);

/* `features` is as `hbk_featurize_row` gives it. */
void hbk_row_margins(const hbk_row_walker *walker, const double *features, double *margins);

#endif
