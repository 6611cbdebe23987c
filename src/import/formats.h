/* What the readers of each format share. A reader checks the lengths of the arrays that it hands
 * over; `hbk_model_from_blueprint` checks what is in them. */
#ifndef HBK_IMPORT_FORMATS_H
#define HBK_IMPORT_FORMATS_H

#include "import/document.h"

#include <holdback/blueprint.h>

/* The blueprint lives in `arena`, and refers to nothing else but `root`. */
HBK_MUST_USE hbk_status hbk_read_xgboost(json_object *root, hbk_arena *arena,
                                         hbk_blueprint *blueprint, hbk_error *error);
HBK_MUST_USE hbk_status hbk_read_lightgbm(hbk_text bytes, hbk_arena *arena,
                                          hbk_blueprint *blueprint, hbk_error *error);

/* One of a library's objectives, and what it makes of a margin. */
typedef struct hbk_foreign_objective {
    const char *name, *task, *link;
} hbk_foreign_objective;

/* Sets the task, the link and the number of classes, or refuses an objective that is not among
 * `known`, which ends with a NULL name. */
HBK_MUST_USE hbk_status hbk_blueprint_objective(hbk_blueprint *blueprint,
                                                const hbk_foreign_objective *known,
                                                const char *name, size_t outputs, hbk_error *error);

/* A tree's arrays while a reader fills them. */
typedef struct hbk_draft_tree {
    int32_t *left, *right, *feature, *set_start, *set_size;
    double *threshold, *cover, *values;
    uint8_t *missing_left;
} hbk_draft_tree;

/* Allocates for `tree->node_count` leaves, and points `tree` at the arrays. */
HBK_MUST_USE hbk_status hbk_draft_tree_new(hbk_blueprint_tree *tree, size_t leaf_width,
                                           hbk_arena *arena, hbk_draft_tree *draft,
                                           hbk_error *error);

/* Puts "tree N: " before the message of a failure. */
HBK_MUST_USE hbk_status hbk_error_in_tree(hbk_error *error, hbk_status status, size_t tree);

/* What is not a whole number of 32 bits becomes an index that every check refuses. */
static inline int32_t hbk_index_from(double number) {
    return number >= INT32_MIN && number <= INT32_MAX && number == (int32_t)number ? (int32_t)number
                                                                                   : INT32_MAX;
}

#define HBK_REFUSE(error, what, ...)                                                               \
    HBK_FAIL((error), HBK_BAD_DATA, "cannot reproduce " what, ##__VA_ARGS__)

#endif
