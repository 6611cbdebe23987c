/* A trained or imported model. It is immutable, so any number of threads may use it at once. */
#ifndef HOLDBACK_MODEL_H
#define HOLDBACK_MODEL_H

#include <holdback/status.h>

typedef struct hbk_model hbk_model;

HBK_API void hbk_model_free(hbk_model *model);

#endif
