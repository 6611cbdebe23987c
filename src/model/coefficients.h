/* A linear part as people write one: coefficients of the features' own powers, in their units. */
#ifndef HBK_MODEL_COEFFICIENTS_H
#define HBK_MODEL_COEFFICIENTS_H

#include "model/model.h"

/* Adds the array `coefficients` to `parent`: for each output the intercept, then rising degrees. */
HBK_MUST_USE hbk_status hbk_put_coefficients(const hbk_model *model, hbk_value *parent,
                                             hbk_error *error);

#endif
