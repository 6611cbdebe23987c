/* What a model predicts, and how its margin becomes that. */
#ifndef HBK_BASE_TASK_H
#define HBK_BASE_TASK_H

#include <stddef.h>

/* Model files hold these values, so new ones go at the end. */
typedef enum hbk_model_task {
    HBK_BINARY, /* class 1 is the positive one */
    HBK_MULTICLASS,
    HBK_REGRESSION,
} hbk_model_task;

typedef enum hbk_link {
    HBK_LINK_IDENTITY, /* the margin is the answer: a value, or a forest's probabilities */
    HBK_LINK_LOGISTIC,
    HBK_LINK_SOFTMAX,
    HBK_LINK_EXP,
} hbk_link;

enum {
    HBK_MOST_CLASSES = 1000
};

#define HBK_TASK_NAMES "binary", "multiclass", "regression"

static inline const char *hbk_task_name(hbk_model_task task) {
    static const char *const names[] = {HBK_TASK_NAMES};
    return names[task];
}

/* How many margins a row has. */
static inline size_t hbk_task_outputs(hbk_model_task task, size_t class_count) {
    return task == HBK_MULTICLASS ? class_count : 1;
}

#endif
