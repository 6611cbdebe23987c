/* A model to and from the bytes of its file. */
#ifndef HBK_MODEL_FILE_H
#define HBK_MODEL_FILE_H

#include "model/model.h"

/* True if a file that starts so is a model of ours, whole or not. */
bool hbk_model_recognises(hbk_text start);

/* Makes a model of `file`, which is a block of `arena`. On success the model takes over all of
 * that arena. The message of a failure does not name the file. */
HBK_MUST_USE hbk_status hbk_model_decode(hbk_text file, hbk_arena *arena, hbk_model **model,
                                         hbk_error *error);

/* Fails unless every index in the model is in range, every tree is a tree, and every number that
 * reaches a score is finite. O(size). */
HBK_MUST_USE hbk_status hbk_model_validate(const hbk_model *model, hbk_error *error);

#endif
