/* Random trees, and rows that meet their thresholds, for testing engines and explanations. */
#ifndef TESTS_SUPPORT_RANDOM_MODEL_H
#define TESTS_SUPPORT_RANDOM_MODEL_H

#include "model/model.h"

/* The features are the numbers and then the categories, whose levels are "0", "1", ... */
typedef struct model_shape {
    size_t trees, depth;
    double leaf_chance;         /* that a node stops early; at 1, one child of each split does */
    size_t numbers, thresholds; /* for each number to choose from */
    size_t categories, levels;
    size_t classes; /* 0 for two */
    bool wide_leaves;
    uint64_t seed;
} model_shape;

/* Free it with `hbk_model_free`. */
hbk_model *random_model(model_shape shape);

/* Values on and next to thresholds, and missing ones. Numbers are float32 if `floats`. */
hbk_table random_rows(model_shape shape, size_t rows, bool floats, hbk_arena *arena);

#endif
