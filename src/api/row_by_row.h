/* What the operations share that stream a table through a model and write a row for each row. */
#ifndef HBK_API_ROW_BY_ROW_H
#define HBK_API_ROW_BY_ROW_H

#include "api/inputs.h"
#include "score/rows.h"

typedef struct hbk_row_options {
    hbk_argument model, data;
    const char *output;
    hbk_list keep;
} hbk_row_options;

extern const hbk_option hbk_row_options_declared[];

/* Opens the data and the output. */
HBK_MUST_USE hbk_status hbk_open_row_task(hbk_call *call, const hbk_row_options *options,
                                          const hbk_read_options *read, const hbk_model *model,
                                          hbk_row_task *task, hbk_error *error);

#endif
