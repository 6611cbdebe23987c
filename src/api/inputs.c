#include "api/inputs.h"

#include "api/logs.h"
#include "expr/where.h"
#include "io/array_source.h"
#include "io/arrow_source.h"
#include "io/memory_source.h"
#include "io/parquet.h"
#include "io/text_source.h"
#include "log/table.h"

typedef struct hbk_opened {
    void (*release)(void *thing);
    void *thing;
    struct hbk_opened *older;
} opened;

hbk_status hbk_close_later(hbk_call *call, void (*release)(void *thing), void *thing,
                           hbk_error *error) {
    opened *entry = hbk_arena_zeroed(call->job.arena, 1, sizeof *entry);
    if (!entry) {
        release(thing);
        return HBK_OUT_OF_MEMORY(error);
    }
    *entry = (opened){release, thing, call->opened};
    call->opened = entry;
    return HBK_OK;
}

void hbk_close_inputs(hbk_call *call) {
    for (; call->opened; call->opened = call->opened->older)
        call->opened->release(call->opened->thing);
}

static void close_source(void *source) {
    hbk_source_close(source);
}

static hbk_status open_source(hbk_call *call, const hbk_argument *data,
                              const hbk_read_options *options, hbk_source **source,
                              hbk_error *error) {
    const hbk_job *job = &call->job;
    if (data->stream)
        return hbk_arrow_source_open(job, data->stream, data->name, false, source, error);
    if (data->matrix)
        return hbk_matrix_source_open(job, data->matrix, source, error);
    if (!data->text)
        return HBK_FAIL(error, HBK_BAD_USAGE, "%s: a table is needed, not a model", data->name);
    if (hbk_is_parquet(data->text))
        return hbk_parquet_source_open(job, data->text, source, error);
    hbk_read_options reading = *options;
    if (!options->producer && hbk_names_logs(data->text))
        HBK_TRY(hbk_read_as_log(call, data->text, false, &reading, error));
    return hbk_text_source_open(job, data->text, &reading, source, error);
}

hbk_status hbk_open_data(hbk_call *call, const hbk_argument *data, const hbk_read_options *options,
                         hbk_source **source, hbk_error *error) {
    HBK_TRY(open_source(call, data, options, source, error));
    HBK_TRY(hbk_close_later(call, close_source, *source, error));
    if ((*source)->stored)
        HBK_TRY(hbk_array_source_configure(*source, options, error));
    if (!options->where)
        return HBK_OK;
    HBK_TRY(hbk_where_open(&call->job, *source, options->where, source, error));
    return hbk_close_later(call, close_source, *source, error);
}
