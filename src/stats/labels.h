/* What the levels of a label column stand for: classes, or values. */
#ifndef HBK_STATS_LABELS_H
#define HBK_STATS_LABELS_H

#include "base/options.h"
#include "base/task.h"
#include "table/dictionary.h"

/* What is known of the labels before they are read. */
typedef struct hbk_label_rules {
    int task;             /* an hbk_model_task, or HBK_UNSET to leave it to the labels */
    const char *positive; /* makes the task binary: this label against all others */

    /* A model's classes, which fix their order; any other label is an error. */
    const char *const *known;
    size_t known_count;
    bool one_class_allowed; /* among the known ones */
} hbk_label_rules;

typedef struct hbk_classes {
    hbk_model_task task;
    size_t count;             /* 0 for regression */
    const char *const *names; /* of two, the second is the positive one */
    bool numeric;             /* every label in use is a number */
    size_t merged;            /* how many labels make up the negative class, if more than one */

    /* For each level, its class counted from 0, or its value; NaN for a level not in use. */
    const double *targets;
} hbk_classes;

/* `uses[level]` is above 0 where some row has that label; NULL means that all are in use.
 *
 * Left to the labels, two classes are binary, text or up to 20 whole numbers within 1,000 of each
 * other are multiclass, and other numbers are regression. Classes are in order of number, or else
 * of bytes. The positive one is 1, true, yes or the like; else the one that is not 0, false, no or
 * the like; else the later. Fails if there is only one class; the caller adds the place. */
HBK_MUST_USE hbk_status hbk_classes_find(const hbk_dictionary *levels, const double *uses,
                                         const hbk_label_rules *rules, hbk_arena *arena,
                                         hbk_classes *classes, hbk_error *error);

/* The index of a class by its name, in any letter case if none matches exactly; else -1. */
int32_t hbk_class_named(const char *const *names, size_t count, const char *name);

/* 1 for true, yes, 1 and the like; 0 for false, no, 0 and the like; else -1. */
int hbk_truth_of(const char *word);

/* The same, and 1 for block, decline and the like, and 0 for allow, approve and the like; those
 * words count the other way round if `inverted`. */
int hbk_decision_of(const char *word, bool inverted);

#endif
