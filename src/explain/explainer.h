/* Why rows got their scores: an effect for each of the model's inputs. */
#ifndef HBK_EXPLAIN_EXPLAINER_H
#define HBK_EXPLAIN_EXPLAINER_H

#include "explain/cases.h"

#include <holdback/score.h>

typedef enum hbk_explain_method {
    HBK_EXPLAIN_SHAP,    /* Shapley values: the base and a row's effects add up to its score */
    HBK_EXPLAIN_MISSING, /* the score, less what it would be with that input alone unknown */
} hbk_explain_method;

enum {
    HBK_LIKELIEST_CLASS = -1
};

typedef struct hbk_question {
    hbk_explain_method method;
    hbk_scale scale;
    int32_t output; /* the class to explain, or HBK_LIKELIEST_CLASS; 0 with one output */

    /* The rows whose values stand in for unknown ones; NULL for the model's own training weights.
     * An explainer takes one only for Shapley values. */
    const hbk_case_table *background;
    bool pairs; /* split Shapley values among pairs of inputs, in the order of `hbk_pair_index` */
} hbk_question;

/* Each array has a number for each row. */
typedef struct hbk_explanation {
    int32_t *outputs; /* what was explained */
    double *scores;
    double *bases;   /* the score with nothing known */
    double *effects; /* one such array after another, for each input or pair */
} hbk_explanation;

/* `shown` and `scores` are rows by outputs: on the scale explained, and after the link. */
typedef struct hbk_scored {
    size_t rows, outputs;
    const double *shown, *scores, *bases;
} hbk_scored;

/* Fills in all but the `count` effects of each row, which it zeroes. */
HBK_MUST_USE hbk_status hbk_explanation_start(hbk_scored scored, int32_t output, size_t count,
                                              hbk_arena *arena, hbk_explanation *explanation,
                                              hbk_error *error);

/* Lasts as long as its arena and its model. It is not changed by use. */
typedef struct hbk_explainer hbk_explainer;

/* O(nodes) for a draft and for a model's first. */
HBK_MUST_USE hbk_status hbk_explainer_new(const hbk_model *model, hbk_question question,
                                          hbk_arena *arena, hbk_explainer **explainer,
                                          hbk_error *error);

/* `inputs` is as `hbk_featurize` takes it. The arrays are put in `arena`. */
HBK_MUST_USE hbk_status hbk_explain(hbk_context *context, const hbk_explainer *explainer,
                                    const hbk_table *inputs, hbk_arena *arena,
                                    hbk_explanation *explanation, hbk_error *error);

#endif
