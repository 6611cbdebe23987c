/* From a table's columns (the inputs) to the numbers and categories that a predictor reads (the
 * features). Training, batch scoring and single rows all come through here. learn/features.h makes
 * a featurizer from training data. */
#ifndef HBK_FEATURE_FEATURIZER_H
#define HBK_FEATURE_FEATURIZER_H

#include "base/result.h"
#include "table/source.h"

#include <math.h>

enum {
    HBK_MOST_FEATURES = 1 << 24,
    HBK_MOST_LEVELS = 1 << 24 /* so that a float32 holds any code */
};

typedef struct hbk_input {
    const char *name;
    hbk_type type;                /* a number, a category, text or a time */
    const hbk_dictionary *levels; /* of a category; in a trained model, the commonest first */
    const struct hbk_vocabulary *vocabulary; /* of text */
    size_t first_feature, feature_count;     /* an input's features stand together */
} hbk_input;

/* Model files hold these values, so new ones go at the end. */
typedef enum hbk_feature_kind {
    HBK_FEATURE_NUMBER,      /* a number or a time as it is */
    HBK_FEATURE_NONZERO,     /* the same, but within 1e-35 of 0 is missing, as LightGBM can ask */
    HBK_FEATURE_CODE,        /* a number taken as a code; out of range, it is the last code */
    HBK_FEATURE_CATEGORY,    /* one of the input's first `level_count` levels, or else missing */
    HBK_FEATURE_LEVEL_VALUE, /* `values[code]`, whose last entry is for missing and unseen levels */
    HBK_FEATURE_LEVEL_SHARE, /* the same, where the values are the levels' shares of the rows */
    HBK_FEATURE_CALENDAR,    /* `index` is an hbk_calendar_part */
    HBK_FEATURE_TEXT_SHAPE,  /* `index` is an hbk_text_shape */
    HBK_FEATURE_TEXT_SCORE,  /* `index` is one of the vocabulary's outputs */
    HBK_FEATURE_TEXT_TERM,   /* 1 if the text has the vocabulary's term `index`, else 0 */
} hbk_feature_kind;

typedef struct hbk_feature {
    const char *name; /* the input's, or such as "signup: weekday" */
    hbk_feature_kind kind;
    uint32_t input, index;
    uint32_t level_count; /* every code is below this; 0 for a feature that is a number */
    const double *values;
} hbk_feature;

/* A column that was offered for training, and not used. */
typedef struct hbk_left_out {
    const char *name;
    bool identifier; /* or else it never varies */
} hbk_left_out;

/* A view: its memory is an arena's or a model's. */
typedef struct hbk_featurizer {
    size_t input_count, feature_count, left_out_count;
    const hbk_input *inputs;
    const hbk_feature *features;
    const hbk_left_out *left_out;
    bool by_position; /* the names are made up, because an imported model had none */
} hbk_featurizer;

static inline bool hbk_feature_is_category(const hbk_feature *feature) {
    return feature->level_count > 0;
}

/* A cell of a number, time or category column as a predictor reads it: NaN where missing. */
static inline double hbk_feature_at(const hbk_column *column, size_t row) {
    if (column->type != HBK_CATEGORY)
        return hbk_number_at(column, row);
    return column->codes[row] < 0 ? (double)NAN : column->codes[row];
}

/* What to ask a source for: one want for each input, in order. */
HBK_MUST_USE hbk_status hbk_featurizer_wants(const hbk_featurizer *featurizer, hbk_arena *arena,
                                             hbk_want **wants, hbk_error *error);

/* Gives a category column new codes, into `levels`; HBK_UNSEEN_CODE for a level not among them. */
HBK_MUST_USE hbk_status hbk_recode(const hbk_dictionary *levels, size_t rows, hbk_arena *arena,
                                   hbk_column *column, hbk_error *error);

/* Picks the inputs out of `table` by exact name, and puts them in order. Categories are coded
 * again where their levels are not the input's own; nothing else is copied. */
HBK_MUST_USE hbk_status hbk_featurizer_bind(const hbk_featurizer *featurizer,
                                            const hbk_table *table, hbk_arena *arena,
                                            hbk_table *inputs, hbk_error *error);

/* Makes a column for each feature from a table whose first columns are the inputs, as the two
 * functions above give them. Plain numbers and categories are shared with `inputs`, so a number
 * may be `floats`, and any negative code is missing. A category column's `levels` is NULL for
 * HBK_FEATURE_CODE: use the feature's `level_count`. */
HBK_MUST_USE hbk_status hbk_featurize(const hbk_featurizer *featurizer, const hbk_table *inputs,
                                      hbk_arena *arena, hbk_table *features, hbk_error *error);

/* The same for one input, given its own `features` and as many `columns` to fill. */
HBK_MUST_USE hbk_status hbk_featurize_input(const hbk_input *input, const hbk_feature *features,
                                            const hbk_column *from, size_t rows, hbk_arena *arena,
                                            hbk_column *columns, hbk_error *error);

/* The same for one row, allocating nothing. `numbers[i]` is read for an input that is a number or
 * a time, and `texts[i]` for text or a category's canonical level. Where `texts` is NULL,
 * `numbers[i]` is a category's code, and text is missing. Features are NaN where missing. */
void hbk_featurize_row(const hbk_featurizer *featurizer, const double *numbers,
                       const hbk_text *texts, double *features);

/* True if a row of numbers and valid codes is its own features, so that no call is needed. */
bool hbk_featurizer_is_plain(const hbk_featurizer *featurizer);

/* Copies one row of what `hbk_featurize` made, in the form that `hbk_featurize_row` gives. */
void hbk_features_row(const hbk_table *features, size_t row, double *values);

/* Adds to `unseen[i]` the cells of input i that hold a level which the model does not know. */
void hbk_count_unseen(const hbk_featurizer *featurizer, const hbk_table *inputs, size_t *unseen);

/* These add findings: `unseen_levels`; and `identifier` and `constant` for columns left out. */
void hbk_report_unseen(const hbk_featurizer *featurizer, const size_t *unseen, hbk_result *result);
void hbk_report_left_out(const hbk_featurizer *featurizer, hbk_result *result);

/* A column of an imported model, which is one input and one feature. */
typedef struct hbk_plain_column {
    const char *name;
    hbk_feature_kind kind;     /* NUMBER, NONZERO, CODE or CATEGORY */
    size_t level_count;        /* for CODE, count one more code than any split names */
    const char *const *levels; /* for CATEGORY: canonical, distinct, in the order of their codes */
} hbk_plain_column;

/* Copies what it is given into `arena`. */
HBK_MUST_USE hbk_status hbk_featurizer_plain(const hbk_plain_column *columns, size_t count,
                                             hbk_arena *arena, hbk_featurizer *featurizer,
                                             hbk_error *error);

#endif
