/* Training sets whose truth is known, and plain ways to grow and walk trees on them. */
#ifndef TESTS_SUPPORT_GROWN_H
#define TESTS_SUPPORT_GROWN_H

#include "learn/boost.h"
#include "learn/forest.h"

/* "smooth", "gappy" (a number with missing values, which say something), "coded" (7 levels and
 * missing), "many" (200 levels of noise), and numbers of noise. */
enum {
    SMOOTH,
    GAPPY,
    CODED,
    MANY,
    MADE_FEATURES = 9,
    MADE_CLASSES = 4
};

/* Regression targets are `true_signal` plus a standard normal. */
hbk_dataset make_training_set(hbk_job *job, hbk_model_task task, size_t rows, uint64_t seed);
double true_signal(const hbk_table *table, size_t row);

/* The given rows, without weights. */
hbk_dataset take_rows(hbk_job *job, const hbk_dataset *data, const uint32_t *rows, size_t count);

/* Settings are written "trees=3 max_depth=2". */
void parse_settings(hbk_job *job, const hbk_option *declared, void *options, const char *settings);
hbk_forest grow_forest(hbk_job *job, const hbk_dataset *data, const char *settings);
hbk_boosted boost(hbk_job *job, const hbk_dataset *data, const char *settings,
                  const hbk_boost_extras *extras);

double cell_value(const hbk_table *table, size_t row, size_t feature);

/* The sum of the trees' leaves for one output. */
double walk_trees(const hbk_trees *trees, const hbk_table *table, size_t row, size_t output);

#endif
