/* Scores as the columns that `predict` writes. */
#ifndef HBK_SCORE_COLUMNS_H
#define HBK_SCORE_COLUMNS_H

#include "base/task.h"
#include "table/table.h"

typedef struct hbk_score_layout {
    hbk_model_task task;
    const hbk_dictionary *classes;
    double threshold; /* of two classes, the positive one is predicted from this probability up */
} hbk_score_layout;

/* Fails if two names are the same. */
HBK_MUST_USE hbk_status hbk_class_levels(const char *const *classes, size_t count, hbk_arena *arena,
                                         hbk_dictionary *levels, hbk_error *error);

/* Makes `score`, `prediction` and, for many classes, each one's `p_CLASS`. `scores` is rows by
 * outputs, and may be shared with the columns; a row of NaN gives missing cells. If there are
 * `margins`, they are written in place of the scores, and as `margin_CLASS`. */
HBK_MUST_USE hbk_status hbk_score_columns(const hbk_score_layout *layout, size_t rows,
                                          double *scores, double *margins, hbk_arena *arena,
                                          hbk_table *table, hbk_error *error);

#endif
