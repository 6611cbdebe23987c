/* A text column as a sparse matrix of its terms. */
#ifndef HBK_LEARN_TERM_MATRIX_H
#define HBK_LEARN_TERM_MATRIX_H

#include "feature/terms.h"
#include "learn/design.h"

/* Column 0 is left for the intercept. An entry is how often a row has the term, times the term's
 * rarity and `hbk_term_scale`. */
typedef struct hbk_term_matrix {
    size_t columns;
    hbk_text *terms;  /* for each column; each has a terminator */
    uint32_t *counts; /* of the rows that have it */
    float *rarities;
    size_t *starts;
    hbk_sparse_entry *entries;
} hbk_term_matrix;

/* Reads the given rows, which rise, of a table of `table_rows`; the others stay empty. Keeps the
 * commonest terms, no more than `most_terms`, and none that only one row has. */
HBK_MUST_USE hbk_status hbk_term_matrix_make(const hbk_column *column, size_t table_rows,
                                             const uint32_t *rows, size_t count,
                                             hbk_templates templates, size_t most_terms,
                                             hbk_arena *arena, hbk_term_matrix *matrix,
                                             hbk_error *error);

#endif
