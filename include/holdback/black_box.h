/* A model that Holdback cannot see into, and knows only by calling it.
 *
 *     hbk_black_box box = {3, columns, .class_count = 2, .classes = classes, .score = score};
 *     hbk_argument arguments[] = {{.name = "model", .black_box = &box},
 *                                 {.name = "data", .text = "charges.csv"},
 *                                 {.name = "method", .text = "rule"},
 *                                 {0}};
 *     status = hbk_run(context, "explain", arguments, &outputs, &error);
 *
 * `explain` and `diagnose` take one. */
#ifndef HOLDBACK_BLACK_BOX_H
#define HOLDBACK_BLACK_BOX_H

#include <stdbool.h>
#include <stddef.h>

typedef struct hbk_black_box_column {
    const char *name;
    size_t level_count; /* 0 for a number */
    const char *const *levels;
} hbk_black_box_column;

typedef struct hbk_black_box {
    size_t column_count;
    const hbk_black_box_column *columns;

    /* None for regression. Of two, the second is the positive one. */
    size_t class_count;
    const char *const *classes;

    /* `cells` is `rows` by columns, row by row: a number, the index of a level, or NaN for what is
     * missing or no level. Sets each row's value, its probability of the positive class or, past
     * two classes, each one's probability. It runs on the thread that called `hbk_run`, and returns
     * false to cancel. */
    bool (*score)(void *user, const double *cells, size_t rows, double *scores);
    void *user;
} hbk_black_box;

#endif
