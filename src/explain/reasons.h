/* Each row's largest effects, as columns that people can read. */
#ifndef HBK_EXPLAIN_REASONS_H
#define HBK_EXPLAIN_REASONS_H

#include "explain/explainer.h"
#include "explain/topics.h"

typedef struct hbk_reason_layout {
    const hbk_speaker *speaker;
    const hbk_topics *topics;
    size_t top;     /* at most the number of topics */
    double side;    /* 1 for only the effects that raise the score, -1 that lower it, or 0 */
    bool sentences; /* adds sentence_N */
    bool words;     /* adds words_N, for a reason that is a text */
} hbk_reason_layout;

/* reason_N, value_N and effect_N, and then any others. */
static inline size_t hbk_reason_columns(const hbk_reason_layout *layout) {
    return 3 + (size_t)layout->sentences + layout->words;
}

/* One batch: `sums` and `rest` are as `hbk_topics_gather` makes them. */
typedef struct hbk_reason_rows {
    const hbk_table *inputs;
    const hbk_explanation *explanation;
    double *sums, *rest;
} hbk_reason_rows;

/* Fills the columns for each of the `top` topics that are largest in size, and adds the others to
 * `rest`. An effect of 0 is no reason: its texts are empty. Of a topic's several inputs, the one
 * that does most for it gives the value. */
HBK_MUST_USE hbk_status hbk_top_reasons(const hbk_reason_layout *layout, hbk_reason_rows rows,
                                        hbk_arena *arena, hbk_column *columns, hbk_error *error);

#endif
