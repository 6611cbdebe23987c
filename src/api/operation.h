/* What an operation is. Each has a file operations/NAME.c that defines `hbk_NAME_operation`; the
 * build lists them, and the command, its help and Python follow from that list. */
#ifndef HBK_API_OPERATION_H
#define HBK_API_OPERATION_H

#include "base/job.h"
#include "base/options.h"

/* One run of an operation. What is opened through it is closed when the run ends. */
typedef struct hbk_call {
    hbk_job job;
    hbk_outputs *outputs;
    const hbk_operation_info *operation;
    const hbk_argument *arguments; /* as the caller gave them */

    /* The members below are for api/inputs.h and api/outputs.h alone. */
    struct hbk_opened *opened;
    struct hbk_written *written;
} hbk_call;

typedef struct hbk_operation {
    hbk_operation_info info;
    const hbk_option *options;
    size_t options_size;

    /* Fills `call->job.result`, and sets `call->outputs->model` if it makes one. */
    hbk_status (*run)(hbk_call *call, const void *options, hbk_error *error);
} hbk_operation;

#endif
