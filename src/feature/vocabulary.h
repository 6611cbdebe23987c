/* The terms that a model knows in one text column, and what each says about the label. */
#ifndef HBK_FEATURE_VOCABULARY_H
#define HBK_FEATURE_VOCABULARY_H

#include "feature/terms.h"
#include "table/dictionary.h"

#include <math.h>
#include <stdbool.h>

enum {
    HBK_MOST_TEXT_SCORES = 1000,
    HBK_MOST_TERM_FEATURES = 1024 /* only the first terms can be features of their own */
};

/* A text's score is the bias, plus its terms' weights times `hbk_term_scale`. */
typedef struct hbk_vocabulary {
    hbk_templates templates;
    const hbk_dictionary *terms;
    size_t outputs;
    const double *bias;
    const float *weights; /* terms by outputs */
} hbk_vocabulary;

/* `count` is of all a text's terms, known or not, so that a long text is not a loud one. */
static inline double hbk_term_scale(size_t count) {
    return count ? 1 / sqrt((double)count) : 0;
}

/* Everything that a text's features are picked from. */
typedef struct hbk_text_reading {
    double shapes[HBK_TEXT_SHAPES];
    double scores[HBK_MOST_TEXT_SCORES];
    bool has[HBK_MOST_TERM_FEATURES];
} hbk_text_reading;

/* Allocates nothing. */
void hbk_read_text(const hbk_vocabulary *vocabulary, hbk_text text, hbk_text_reading *reading);

#endif
