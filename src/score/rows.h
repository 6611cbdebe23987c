/* Streaming a table through a model, and writing a row for each of its rows. */
#ifndef HBK_SCORE_ROWS_H
#define HBK_SCORE_ROWS_H

#include "base/job.h"
#include "base/options.h"
#include "model/model.h"
#include "table/sink.h"

typedef struct hbk_row_task {
    const hbk_model *model;
    hbk_source *source;
    hbk_list keep;  /* columns to copy; one named as an answer is gains the prefix `data_` */
    hbk_sink *sink; /* may be NULL */
} hbk_row_task;

/* Sets the columns that answer a batch, in an arena that lasts until they are written. `inputs`
 * starts with the model's inputs. It has no rows if the whole table has none. */
typedef hbk_status hbk_row_answerer(void *shared, const hbk_table *inputs, hbk_arena *arena,
                                    hbk_table *answers, hbk_error *error);

typedef struct hbk_row_answers {
    const char *stage;
    hbk_row_answerer *answer;
    void *shared;
    size_t most_rows; /* to answer at once; 0 for any number */
} hbk_row_answers;

/* Writes the kept columns and then the answers, and adds `rows` and findings to the result. */
HBK_MUST_USE hbk_status hbk_answer_rows(const hbk_job *job, const hbk_row_task *task,
                                        hbk_row_answers answers, hbk_error *error);

/* The same for rows that have been read, which adds nothing to the result. */
HBK_MUST_USE hbk_status hbk_answer_table(const hbk_job *job, hbk_sink *sink,
                                         const hbk_table *inputs, const hbk_table *kept,
                                         hbk_row_answers answers, hbk_error *error);

/* What to ask the task's source for, to keep its columns. */
HBK_MUST_USE hbk_status hbk_kept_wants(const hbk_row_task *task, hbk_arena *arena, hbk_want **wants,
                                       hbk_error *error);

/* Writes `kept` and `answers` side by side, unless `sink` is NULL. */
HBK_MUST_USE hbk_status hbk_write_answers(hbk_sink *sink, const hbk_table *kept,
                                          const hbk_table *answers, hbk_arena *arena,
                                          hbk_error *error);

#endif
