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

/* Writes the kept columns and then the answers, and adds `rows` and findings to the result. */
HBK_MUST_USE hbk_status hbk_answer_rows(const hbk_job *job, const hbk_row_task *task,
                                        const char *stage, hbk_row_answerer *answer, void *shared,
                                        hbk_error *error);

#endif
