/* Carrying credits from the margins over to the score.
 *
 * A link bends, so credits that add up on one side of it do not on the other. Between a row and the
 * base, though, a class's score changes by exactly the sum over outputs of `mix` times the change
 * in that margin. The same sum of each input's credits then adds up to the change in the score. */
#ifndef HBK_EXPLAIN_MIX_H
#define HBK_EXPLAIN_MIX_H

#include "model/model.h"

/* A row's, or the base's. */
typedef struct hbk_response {
    const double *margins, *scores;
} hbk_response;

/* Sets one number for each output. `chosen` is the output whose score is explained. */
void hbk_mix_for_score(const hbk_model *model, hbk_response base, hbk_response row, size_t chosen,
                       double *mix);

#endif
