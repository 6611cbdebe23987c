/* LightGBM lists the levels of a data frame's categorical columns in order, but does not say which
 * columns those were. That is worked out from the values that each feature had in training. */
#ifndef HBK_IMPORT_PANDAS_LEVELS_H
#define HBK_IMPORT_PANDAS_LEVELS_H

#include "import/formats.h"

typedef struct hbk_seen_values {
    bool unused;   /* too nearly constant for any split, and nothing else is known */
    bool category; /* LightGBM took it as one; it takes an ordered column as a number */
    bool whole;    /* its least and greatest values could be codes */
    double greatest;
} hbk_seen_values;

/* Gives each of `lists`, a JSON array of arrays, to a feature, and refuses if there are two ways
 * to do so that would score differently. O(features × lists). */
HBK_MUST_USE hbk_status hbk_assign_pandas_levels(hbk_text lists, const hbk_seen_values *seen,
                                                 hbk_blueprint_feature *features, size_t count,
                                                 hbk_arena *arena, hbk_error *error);

#endif
