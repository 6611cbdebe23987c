/* What the steps of learning a featurizer share. Each step is given one column, and appends its
 * input and features. */
#ifndef HBK_LEARN_LESSON_H
#define HBK_LEARN_LESSON_H

#include "learn/features.h"

enum {
    HBK_INNER_FOLDS = 5
};

typedef struct hbk_lesson {
    const hbk_job *job; /* its arena holds what is kept */
    hbk_arena scratch;  /* freed after each column */
    const hbk_dataset *raw;
    const hbk_feature_options *options;
    uint32_t *rows; /* those with weight */
    size_t row_count;
    uint8_t *folds; /* for each of `rows`, once `hbk_lesson_fold` has been called */

    hbk_input *inputs;
    hbk_feature *features;
    hbk_column *columns; /* one for each feature */
    size_t input_count, feature_count, feature_capacity, column_capacity;
} hbk_lesson;

/* Appends a feature to the last input. Its name is the input's, then ": " and `suffix` unless that
 * is NULL, then `quoted` in quotes unless that is NULL. */
HBK_MUST_USE hbk_status hbk_lesson_add(hbk_lesson *lesson, hbk_feature feature, const char *suffix,
                                       const char *quoted, hbk_error *error);

/* Appends a feature for each output of the task, whose `index` counts them. */
HBK_MUST_USE hbk_status hbk_lesson_add_outputs(hbk_lesson *lesson, hbk_feature_kind kind,
                                               const char *suffix, hbk_error *error);

/* Makes the columns of the last input's features, as scoring would. */
HBK_MUST_USE hbk_status hbk_lesson_apply(hbk_lesson *lesson, const hbk_column *column,
                                         hbk_error *error);

HBK_MUST_USE hbk_status hbk_lesson_fold(hbk_lesson *lesson, hbk_error *error);

HBK_MUST_USE hbk_status hbk_learn_category(hbk_lesson *lesson, const hbk_column *column,
                                           hbk_error *error);
HBK_MUST_USE hbk_status hbk_learn_text(hbk_lesson *lesson, const hbk_column *column,
                                       hbk_error *error);

#endif
