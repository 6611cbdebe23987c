/* Building the result document: a tree shaped like JSON, with hints for people's renderings.
 *
 * The `hbk_put` functions add a member to an object, or an element to an array (with a NULL key).
 * They copy what they are given. If memory runs out they return NULL, which they also accept as a
 * parent, and `hbk_result_check` fails later; so their callers need not check. */
#ifndef HBK_BASE_RESULT_H
#define HBK_BASE_RESULT_H

#include "base/arena.h"

#include <holdback/result.h>

#include <stdbool.h>

typedef enum hbk_value_type {
    HBK_VALUE_NULL,
    HBK_VALUE_FLAG,
    HBK_VALUE_NUMBER,
    HBK_VALUE_TEXT,
    HBK_VALUE_OBJECT,
    HBK_VALUE_ARRAY,
} hbk_value_type;

typedef struct hbk_value {
    hbk_value_type type;
    const char *key;
    double number;
    const char *text;
    struct hbk_value *first, *last, *next;
    const char *caption;      /* what people see in place of the key */
    bool detail;              /* left out of terminal text */
    struct hbk_chart *charts; /* see base/chart.h */
    hbk_result *owner;
} hbk_value;

struct hbk_result {
    hbk_value root;            /* an object */
    hbk_value summary;         /* sentences that lead the text */
    hbk_value findings;        /* objects with kind, severity, columns and message */
    const hbk_value *headline; /* the sentence that leads the page; NULL for the first */
    const char *title;         /* heads the page */
    bool for_page; /* a page was asked for, so what only a page shows is worth computing */
    bool incomplete;
    hbk_arena arena;
};

typedef enum hbk_severity {
    HBK_NOTE,
    HBK_WARNING,
    HBK_SERIOUS,
} hbk_severity;

#define HBK_SEVERITY_NAMES "note", "warning", "serious"

/* NaN where a part does not exist. */
typedef struct hbk_estimate {
    double estimate, low, high;
} hbk_estimate;

HBK_MUST_USE hbk_status hbk_result_new(hbk_result **result, hbk_error *error);
HBK_MUST_USE hbk_status hbk_result_check(const hbk_result *result, hbk_error *error);

hbk_value *hbk_put_object(hbk_value *parent, const char *key);
hbk_value *hbk_put_array(hbk_value *parent, const char *key);
hbk_value *hbk_put_flag(hbk_value *parent, const char *key, bool flag);
hbk_value *hbk_put_number(hbk_value *parent, const char *key,
                          double number); /* null if not finite */
hbk_value *hbk_put_count(hbk_value *parent, const char *key, size_t count);
hbk_value *hbk_put_text(hbk_value *parent, const char *key, const char *text); /* null if NULL */

/* An object with `estimate`, `low` and `high`, to which more may be added. */
hbk_value *hbk_put_estimate(hbk_value *parent, const char *key, hbk_estimate estimate);

/* Both return `value`. */
hbk_value *hbk_caption(hbk_value *value, const char *format, ...) HBK_PRINTF(2);
hbk_value *hbk_detail(hbk_value *value);

/* Adds a sentence of the verdict, in plain words. */
void hbk_summarise(hbk_result *result, const char *format, ...) HBK_PRINTF(2);

/* Has the page lead with the latest sentence, which must make sense on its own. */
static inline void hbk_make_headline(hbk_result *result) {
    result->headline = result->summary.last;
}

/* Adds a finding about `column`, which may be NULL, and returns its array of columns. */
hbk_value *hbk_finding(hbk_result *result, const char *kind, hbk_severity severity,
                       const char *column, const char *format, ...) HBK_PRINTF(5);

/* NULL if `object` is NULL or has no such member. */
const hbk_value *hbk_member(const hbk_value *object, const char *key);

/* The same for a path from `value`, such as "metrics.auc" or "folds.0". */
const hbk_value *hbk_value_at(const hbk_value *value, const char *path);

#endif
