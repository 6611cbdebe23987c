/* Feature templates: cutting a text into terms. Letters are folded to lower case, and runs of
 * white space count as one space. */
#ifndef HBK_FEATURE_TERMS_H
#define HBK_FEATURE_TERMS_H

#include "base/text.h"

#include <stdint.h>

/* Model files hold these values, so new ones go at the end. */
typedef enum hbk_template {
    HBK_TEMPLATE_WORDS, /* runs of letters and digits, and each other mark */
    HBK_TEMPLATE_PAIRS,
    HBK_TEMPLATE_CHARACTERS, /* runs of 2, 3 and 4, with every digit as 0 */
    HBK_TEMPLATE_FIRST,
    HBK_TEMPLATE_LAST,
    HBK_TEMPLATE_LENGTH, /* gives no terms: it stands for the shapes below */
    HBK_TEMPLATES
} hbk_template;

#define HBK_TEMPLATE_NAMES "words", "pairs", "characters", "first", "last", "length"

typedef enum hbk_text_shape {
    HBK_SHAPE_LENGTH, /* in characters */
    HBK_SHAPE_DIGITS, /* a share of the characters */
    HBK_SHAPE_CAPITALS,
    HBK_TEXT_SHAPES
} hbk_text_shape;

enum {
    HBK_MOST_AFFIX = 16
};

typedef struct hbk_templates {
    uint32_t chosen; /* a bit for each hbk_template */
    uint32_t affix;  /* the first and last 1 to this many characters */
} hbk_templates;

/* A term is one byte, which is 'a' plus its template, and then its text. */
typedef void hbk_term_visitor(void *user, hbk_text term);

/* Visits each term as often as it occurs, and measures the shapes. Allocates nothing. */
void hbk_visit_terms(hbk_text text, hbk_templates templates, hbk_term_visitor *visit, void *user,
                     double shapes[HBK_TEXT_SHAPES]);

static inline hbk_template hbk_term_template(hbk_text term) {
    return (hbk_template)(term.bytes[0] - 'a');
}

/* How a term of this template is introduced to people, such as "ends with". */
const char *hbk_template_phrase(hbk_template template);

const char *hbk_shape_name(hbk_text_shape shape);

#endif
