/* Building a model from plain arrays, for trees and linear models that another library fitted. */
#ifndef HOLDBACK_BLUEPRINT_H
#define HOLDBACK_BLUEPRINT_H

#include <holdback/model.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* When a number goes left. */
typedef enum hbk_comparison {
    HBK_DOUBLE_AT_MOST, /* value <= threshold */
    HBK_FLOAT_AT_MOST,  /* (float)value <= threshold */
    HBK_FLOAT_BELOW,    /* (float)value < (float)threshold */
} hbk_comparison;

/* With levels, a feature's value is its level's index, and any other level is missing. Without,
 * it is a number, which a split on a set takes as a code. */
typedef struct hbk_blueprint_feature {
    const char *name;          /* NULL names it by its place: c1, c2, ... */
    const char *const *levels; /* or NULL */
    size_t level_count;
    bool zero_is_missing;
} hbk_blueprint_feature;

/* Each array has an element for each node. Node 0 is the root; nodes that it does not reach are
 * ignored. */
typedef struct hbk_blueprint_tree {
    size_t node_count;
    const int32_t *left, *right; /* `left` is negative at a leaf */
    const int32_t *feature;
    const double *threshold;
    const uint8_t *missing_left;
    const double *cover;  /* the training weight that reached the node */
    const double *values; /* `leaf_width` for each node; only the leaves' are read */

    /* Where `set_size` is not negative, a value goes left if it is among that many `codes` from
     * `set_start` on. All are NULL in a tree with no such split. */
    const int32_t *set_start, *set_size, *codes;
    size_t code_count;

    size_t output; /* the margin that its leaves add to */
    double scale;  /* multiplies its leaves */
} hbk_blueprint_tree;

/* A row has a margin for each class if the task is multiclass, and otherwise one. A margin is its
 * base plus the trees' leaves, or plus the features times their coefficients. */
typedef struct hbk_blueprint {
    const char *source;  /* the library that fitted the model */
    const char *learner; /* such as "boost" or "forest" */
    const char *task;    /* "binary", "multiclass" or "regression" */
    const char *link;    /* "identity", "logistic", "softmax" or "exp" */
    double link_scale;   /* multiplies a classifier's margin before the link; usually 1 */

    const char *const *classes; /* the positive one last; NULL names them 0, 1, ... */
    size_t class_count;
    const hbk_blueprint_feature *features;
    size_t feature_count;
    const double *base;

    const hbk_blueprint_tree *trees;
    size_t tree_count;
    size_t leaf_width; /* 1, or the number of margins */
    hbk_comparison comparison;

    /* In place of trees: `feature_count` for each margin. A missing value adds nothing. */
    const double *coefficients;
} hbk_blueprint;

/* Checks every index and number, and copies what it needs. O(nodes). */
HBK_API HBK_MUST_USE hbk_status hbk_model_from_blueprint(const hbk_blueprint *blueprint,
                                                         hbk_model **model, hbk_error *error);

/* A copy of `model` with other names for its classes, as for a file that only numbers them. */
HBK_API HBK_MUST_USE hbk_status hbk_model_with_classes(const hbk_model *model,
                                                       const char *const *classes, size_t count,
                                                       hbk_model **renamed, hbk_error *error);

#endif
