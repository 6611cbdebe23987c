/* A table with a column of every type, and a label that depends on each. */
#ifndef TESTS_SUPPORT_MIXED_H
#define TESTS_SUPPORT_MIXED_H

#include "learn/features.h"

/* The columns are x, gappy, colour, shop (many levels, all noise), when and note. */
hbk_dataset mixed_dataset(hbk_arena *arena, size_t rows, hbk_model_task task);

hbk_feature_options default_feature_options(void);

#endif
