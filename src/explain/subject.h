/* What is being explained: a model, or a caller's black box. Methods that need only scores are
 * written once, against this.
 *
 * They make up rows as cells: one double for each input, row by row. A cell is a number, a time, a
 * category's code or the code of a text that the subject has met; NaN is missing or unseen. */
#ifndef HBK_EXPLAIN_SUBJECT_H
#define HBK_EXPLAIN_SUBJECT_H

#include "base/job.h"
#include "model/model.h"

#include <holdback/black_box.h>
#include <holdback/score.h>

typedef struct hbk_subject {
    const hbk_job *job;
    const hbk_model *model;   /* for a black box, only its columns and classes */
    const hbk_black_box *box; /* or NULL */
    hbk_scale scale;
    size_t inputs, outputs;
    hbk_dictionary *texts; /* for each input */
} hbk_subject;

/* The model that stands for a black box. It is in the arena, and must not be scored. */
HBK_MUST_USE hbk_status hbk_black_box_outline(const hbk_black_box *box, hbk_arena *arena,
                                              const hbk_model **outline, hbk_error *error);

HBK_MUST_USE hbk_status hbk_subject_new(const hbk_job *job, const hbk_model *model,
                                        const hbk_black_box *box, hbk_scale scale,
                                        hbk_subject *subject, hbk_error *error);

/* The cells of a table that starts with the inputs. Not for tasks. */
HBK_MUST_USE hbk_status hbk_subject_cells(const hbk_subject *subject, const hbk_table *inputs,
                                          hbk_arena *arena, double **cells, hbk_error *error);

/* Both fill rows by outputs scores. A task of `hbk_subject_each` may call the first. */
HBK_MUST_USE hbk_status hbk_subject_score(const hbk_subject *subject, const double *cells,
                                          size_t rows, double *scores, hbk_error *error);
HBK_MUST_USE hbk_status hbk_subject_score_table(const hbk_subject *subject, const hbk_table *inputs,
                                                hbk_arena *arena, double **scores,
                                                hbk_error *error);

/* Does task `index`, with an arena of its own that is freed afterwards. */
typedef hbk_status hbk_subject_task(const void *shared, size_t index, hbk_arena *arena,
                                    hbk_error *error);

/* Runs tasks on all threads for a model, and in turn on this one for a black box. */
HBK_MUST_USE hbk_status hbk_subject_each(const hbk_subject *subject, size_t count,
                                         hbk_subject_task *task, const void *shared,
                                         hbk_error *error);

/* How far one row's scores are past the verdict's line: below 0 where the row is not flagged. */
double hbk_verdict_lead(hbk_verdict verdict, const double *scores, size_t outputs);

#endif
