#include "api/row_by_row.h"

#include "api/inputs.h"
#include "api/outputs.h"

const hbk_option hbk_row_options_declared[] = {
    {"model", HBK_OPTION_INPUT, offsetof(hbk_row_options, model), "MODEL",
     "a model of Holdback's, XGBoost's or LightGBM's", .positional = true, .required = true},
    HBK_DATA(hbk_row_options, "rows with the model's columns, in any order"),
    HBK_OUTPUT(hbk_row_options, "FILE", "write the rows to this CSV file"),
    {"keep", HBK_OPTION_LIST, offsetof(hbk_row_options, keep), "A,B",
     "copy these columns of DATA, such as an id, to the start of each row"},
    {0},
};

hbk_status hbk_open_row_task(hbk_call *call, const hbk_row_options *options,
                             const hbk_read_options *read, const hbk_model *model,
                             hbk_row_task *task, hbk_error *error) {
    *task = (hbk_row_task){model, .keep = options->keep};
    HBK_TRY(hbk_open_data(call, &options->data, read, &task->source, error));
    return hbk_open_rows(call, options->output, &task->sink, error);
}
