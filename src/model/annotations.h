/* What a model may carry only for explaining itself: rules that describe its decisions, and the
 * words in which to speak of its columns. */
#ifndef HBK_MODEL_ANNOTATIONS_H
#define HBK_MODEL_ANNOTATIONS_H

#include "feature/featurizer.h"

enum {
    HBK_MOST_CONDITIONS = 6, /* in a rule */
    HBK_MOST_LISTED = 3,     /* values in a condition */
    HBK_MOST_RULES = 40,
};

/* Model files hold these values, so new ones go at the end. An unknown value meets only
 * HBK_NOT_AMONG and HBK_UNKNOWN. */
typedef enum hbk_relation {
    HBK_AT_MOST, /* `values[0]` */
    HBK_ABOVE,
    HBK_AMONG, /* the first `count` of `values`, which are numbers or codes */
    HBK_NOT_AMONG,
    HBK_UNKNOWN,
    HBK_SAME, /* level as the feature `other` has */
    HBK_DIFFERENT,
} hbk_relation;

typedef struct hbk_condition {
    uint32_t relation, feature, other, count;
    double values[HBK_MOST_LISTED];
} hbk_condition;

/* It holds where all its conditions do. */
typedef struct hbk_rule {
    uint64_t count;
    hbk_condition conditions[HBK_MOST_CONDITIONS];
    double precision, coverage; /* on rows that were not used to find it; NaN if none met it */
} hbk_rule;

/* A row is flagged where its score reaches `threshold` or, of many classes, where `output` is the
 * likeliest. */
typedef struct hbk_verdict {
    double threshold;
    size_t output;
} hbk_verdict;

typedef struct hbk_rule_set {
    const hbk_rule *rules; /* NULL if none were sought */
    size_t count;
    hbk_verdict verdict;
} hbk_rule_set;

/* Any text may be NULL. */
typedef struct hbk_column_words {
    const char *name, *code;
    const char *sentence; /* in which {value} stands for the value */
    bool hidden, fixed;
} hbk_column_words;

/* What to say where an input has one particular value. */
typedef struct hbk_value_words {
    size_t input;
    const char *value, *sentence;
} hbk_value_words;

typedef struct hbk_wording {
    const hbk_column_words *columns; /* for each input; NULL if there is no wording */
    const hbk_value_words *phrases;
    size_t phrase_count;
} hbk_wording;

static inline bool hbk_is_hidden(const hbk_wording *wording, size_t input) {
    return wording->columns && wording->columns[input].hidden;
}

/* `features` is what `hbk_featurize` makes. */
bool hbk_rule_holds(const hbk_featurizer *featurizer, const hbk_rule *rule,
                    const hbk_table *features, size_t row);

/* True if a rule from a file is safe to test and to print. */
bool hbk_rule_is_sound(const hbk_featurizer *featurizer, const hbk_rule *rule);

#endif
