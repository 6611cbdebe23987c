#include "score/rows.h"

#include "score/feed.h"

typedef struct row_stream {
    const hbk_job *job;
    hbk_feed feed;
    hbk_sink *sink;
    size_t keep_count;
    hbk_want *kept;
    hbk_row_answerer *answer;
    void *shared;
    hbk_arena arena; /* of one batch */
} row_stream;

static bool has_column(const hbk_table *table, const char *name) {
    for (size_t i = 0; i < table->column_count; i++)
        if (strcmp(table->columns[i].name, name) == 0)
            return true;
    return false;
}

static hbk_status write_batch(row_stream *stream, const hbk_table *batch, hbk_error *error) {
    hbk_table answers, rows = *batch;
    HBK_TRY(stream->answer(stream->shared, batch, &stream->arena, &answers, error));
    rows.column_count = stream->keep_count + answers.column_count;
    HBK_TRY(HBK_NEW(&stream->arena, rows.columns, rows.column_count, error));
    for (size_t i = 0; i < stream->keep_count; i++) {
        hbk_column *kept = &rows.columns[i];
        *kept = batch->columns[batch->column_count - stream->keep_count + i];
        while (kept->name && has_column(&answers, kept->name))
            kept->name = hbk_arena_format(&stream->arena, "data_%s", kept->name);
        if (!kept->name)
            return HBK_OUT_OF_MEMORY(error);
    }
    memcpy(rows.columns + stream->keep_count, answers.columns,
           answers.column_count * sizeof *answers.columns);
    return stream->sink ? stream->sink->write(stream->sink, &rows, error) : HBK_OK;
}

/* A table without rows still gets its header. */
static hbk_status write_no_rows(row_stream *stream, hbk_error *error) {
    static const hbk_dictionary no_levels;
    const hbk_featurizer *featurizer = &stream->feed.model->featurizer;
    hbk_table empty = {.column_count = featurizer->input_count + stream->keep_count};
    hbk_want *inputs;
    int64_t *offsets;
    HBK_TRY(hbk_featurizer_wants(featurizer, &stream->arena, &inputs, error));
    HBK_TRY(HBK_NEW(&stream->arena, empty.columns, empty.column_count, error));
    HBK_TRY(HBK_NEW(&stream->arena, offsets, 1, error));
    for (size_t i = 0; i < empty.column_count; i++) {
        const hbk_want *want =
            i < featurizer->input_count ? &inputs[i] : &stream->kept[i - featurizer->input_count];
        empty.columns[i] = (hbk_column){.name = want->name,
                                        .type = want->type,
                                        .levels = want->levels ? want->levels : &no_levels,
                                        .offsets = offsets};
    }
    return write_batch(stream, &empty, error);
}

static hbk_status write_batches(row_stream *stream, const char *stage, hbk_error *error) {
    for (;;) {
        const hbk_table *batch;
        HBK_TRY(hbk_progress(stream->job->context, stage, -1, error));
        HBK_TRY(hbk_feed_next(&stream->feed, &batch, error));
        if (!batch)
            break;
        HBK_TRY(write_batch(stream, batch, error));
        hbk_arena_free(&stream->arena);
    }
    hbk_detail(hbk_put_count(&stream->job->result->root, "rows", stream->feed.rows));
    hbk_feed_report(&stream->feed, stream->job->result);
    return stream->feed.rows ? HBK_OK : write_no_rows(stream, error);
}

hbk_status hbk_answer_rows(const hbk_job *job, const hbk_row_task *task, const char *stage,
                           hbk_row_answerer *answer, void *shared, hbk_error *error) {
    row_stream stream = {.job = job,
                         .sink = task->sink,
                         .keep_count = task->keep.count,
                         .answer = answer,
                         .shared = shared};
    HBK_TRY(HBK_NEW(job->arena, stream.kept, stream.keep_count, error));
    for (size_t i = 0, column; i < stream.keep_count; i++) {
        HBK_TRY(hbk_source_find(task->source, task->keep.items[i], &column, error));
        stream.kept[i] = hbk_source_verbatim(task->source, column);
    }
    hbk_status status = hbk_feed_open(job, task->model, task->source, stream.kept,
                                      stream.keep_count, &stream.feed, error);
    if (status == HBK_OK)
        status = write_batches(&stream, stage, error);
    hbk_feed_close(&stream.feed);
    hbk_arena_free(&stream.arena);
    return status;
}
