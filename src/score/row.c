#include "score/row.h"

hbk_status hbk_row_walker_new(const hbk_predictor *predictor, const hbk_engine *engine, hbk_isa isa,
                              hbk_arena *arena, hbk_row_walker *walker, hbk_error *error) {
    *walker = (hbk_row_walker){predictor, engine, isa};
    if (!engine)
        return HBK_OK;
    HBK_TRY(HBK_NEW_UNSET(arena, walker->room.ranks, engine->coder_count, error));
    HBK_TRY(HBK_NEW_UNSET(arena, walker->room.answers, engine->question_count, error));
    return HBK_NEW_UNSET(arena, walker->room.codes, engine->coder_count * HBK_CODES_STRIDE, error);
}

void hbk_row_margins(const hbk_row_walker *walker, const double *features, double *margins) {
    const hbk_predictor *predictor = walker->predictor;
    if (!walker->engine) {
        hbk_predictor_margins(predictor, features, margins);
        return;
    }
    memcpy(margins, predictor->base, predictor->outputs * sizeof *margins);
    HBK_CHOOSE(walker->isa, hbk_walk_row)(walker->engine, &walker->room, features, margins);
    hbk_linear_add_row(&predictor->linear, features, margins);
}
