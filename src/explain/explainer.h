/* Why rows got their scores: an effect for each of the model's inputs. */
#ifndef HBK_EXPLAIN_EXPLAINER_H
#define HBK_EXPLAIN_EXPLAINER_H

#include "base/context.h"
#include "model/model.h"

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
} hbk_question;

/* Each array has a number for each row. */
typedef struct hbk_explanation {
    int32_t *outputs; /* what was explained */
    double *scores;
    double *bases;   /* the score with nothing known */
    double *effects; /* one such array after another, for each input */
} hbk_explanation;

/* Lasts as long as its arena and its model. It is not changed by use. */
typedef struct hbk_explainer hbk_explainer;

/* O(nodes). */
HBK_MUST_USE hbk_status hbk_explainer_new(const hbk_model *model, hbk_question question,
                                          hbk_arena *arena, hbk_explainer **explainer,
                                          hbk_error *error);

/* `inputs` is as `hbk_featurize` takes it. The arrays are put in `arena`. */
HBK_MUST_USE hbk_status hbk_explain(hbk_context *context, const hbk_explainer *explainer,
                                    const hbk_table *inputs, hbk_arena *arena,
                                    hbk_explanation *explanation, hbk_error *error);

#endif
