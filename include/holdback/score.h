/* Scoring from a program: one row at a time, or a matrix at once.
 *
 *     hbk_scorer *scorer;
 *     if (hbk_scorer_new(model, &scorer, &error) != HBK_OK) ...
 *     if (hbk_score_numbers(scorer, row, HBK_SCALE_SCORE, &probability, &error) != HBK_OK) ...
 *
 * A row's cells are in the order of the model's columns. Each row gives `hbk_score_width` numbers.
 * Every way of scoring a row gives the same bits. */
#ifndef HOLDBACK_SCORE_H
#define HOLDBACK_SCORE_H

#include <holdback/context.h>
#include <holdback/data.h>
#include <holdback/model.h>

typedef enum hbk_scale {
    HBK_SCALE_SCORE,  /* the positive class's probability, each class's, or the regression value */
    HBK_SCALE_MARGIN, /* before the link and any calibration, such as log-odds */
} hbk_scale;

/* 1, or the number of classes of a multiclass model. */
HBK_API size_t hbk_score_width(const hbk_model *model);

/* Room for scoring one row. It serves one thread at a time: make one for each thread, and share
 * the model, which must outlive them. */
typedef struct hbk_scorer hbk_scorer;

/* A model's first scorer also lays its trees out for speed, in O(nodes). */
HBK_API HBK_MUST_USE hbk_status hbk_scorer_new(const hbk_model *model, hbk_scorer **scorer,
                                               hbk_error *error);
HBK_API void hbk_scorer_free(hbk_scorer *scorer);

/* Scores one number for each column. NaN is missing, a time is in seconds since 1970, and for a
 * category 12 stands for the level "12". Allocates nothing. */
HBK_API HBK_MUST_USE hbk_status hbk_score_numbers(hbk_scorer *scorer, const double *row,
                                                  hbk_scale scale, double *scores,
                                                  hbk_error *error);

/* Scores one UTF-8 text for each column, read as a cell of a CSV file is. NULL is missing. Fails if
 * a cell is not of its column's type. Allocates nothing. */
HBK_API HBK_MUST_USE hbk_status hbk_score_cells(hbk_scorer *scorer, const char *const *row,
                                                hbk_scale scale, double *scores, hbk_error *error);

/* Scores every row into `scores`, row by row, on the context's threads. Columns bind by name or,
 * if the matrix has no names, by position. */
HBK_API HBK_MUST_USE hbk_status hbk_score_matrix(hbk_context *context, const hbk_model *model,
                                                 const hbk_matrix *matrix, hbk_scale scale,
                                                 double *scores, hbk_error *error);

#endif
