/* Where one model's predictions come from, and how they get into a ledger. */
#ifndef HBK_WORKFLOW_EVALUATION_CONTENDER_H
#define HBK_WORKFLOW_EVALUATION_CONTENDER_H

#include "score/feed.h"
#include "stats/cases.h"

#include <stdatomic.h>

typedef enum hbk_contender_kind {
    HBK_NO_SCORES,      /* the live decision alone */
    HBK_SCORE_COLUMN,   /* of numbers */
    HBK_CLASS_COLUMN,   /* of predicted classes */
    HBK_CHANCE_COLUMNS, /* of each class's probability */
    HBK_MODEL_SCORES,
} hbk_contender_kind;

/* Set `model` or `column`, or neither, and zero the rest. */
typedef struct hbk_contender {
    const hbk_model *model;
    const char *column;

    hbk_contender_kind kind;
    const char *name; /* for people */
    hbk_want *wants;
    size_t want_count, first_column;
    hbk_feed feed;

    const char *const *classes; /* its own, if it has any */
    size_t class_count;
    size_t outputs;          /* numbers that it gives for a row */
    size_t positive;         /* in a binary task, which of its classes is the positive one */
    int32_t *shared_classes; /* in a multiclass task, each of its classes among the ledger's */
    int32_t *truths;         /* each level of the label among its classes, after the empty one */
    size_t truth_count, truth_capacity;
    const hbk_dictionary *levels; /* of a column of classes */
    double *values;
    size_t value_capacity;

    atomic_bool probabilities, whole; /* true of every score so far */
} hbk_contender;

/* Finds its kind, classes and wants. `task` may be HBK_UNSET; `others` are the columns that have a
 * role, and so are no features of a model that binds by position. */
HBK_MUST_USE hbk_status hbk_contender_open(const hbk_job *job, hbk_source *source, int task,
                                           const hbk_want *others, size_t other_count,
                                           hbk_contender *contender, hbk_error *error);

/* Lines its classes up with those that the rules name. */
HBK_MUST_USE hbk_status hbk_contender_align(hbk_contender *contender, const hbk_label_rules *rules,
                                            hbk_arena *arena, hbk_error *error);

/* Gets ready for a batch, whose first column is the label. */
HBK_MUST_USE hbk_status hbk_contender_score(const hbk_job *job, hbk_contender *contender,
                                            const hbk_table *batch, const char *unlabelled,
                                            hbk_error *error);

/* Then, as an `hbk_rows_filler`, fills in one model's fields and leaves out rows with no score. */
size_t hbk_contender_fill(hbk_contender *contender, size_t model, const hbk_table *batch,
                          size_t start, const hbk_rows *rows);

/* For a column of classes in a settled ledger: turns each into its index among the ledger's, to
 * which are added any that are only ever predicted. */
HBK_MUST_USE hbk_status hbk_contender_name_classes(const hbk_contender *contender, size_t model,
                                                   hbk_ledger *ledger, hbk_error *error);

#endif
