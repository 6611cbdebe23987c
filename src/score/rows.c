#include "score/rows.h"

#include "score/feed.h"

typedef struct row_stream {
    const hbk_job *job;
    hbk_feed feed;
    hbk_sink *sink;
    size_t keep_count;
    hbk_want *kept;
    hbk_row_answers answers;
} row_stream;

static bool has_column(const hbk_table *table, const char *name) {
    for (size_t i = 0; i < table->column_count; i++)
        if (strcmp(table->columns[i].name, name) == 0)
            return true;
    return false;
}

hbk_status hbk_write_answers(hbk_sink *sink, const hbk_table *kept, const hbk_table *answers,
                             hbk_arena *arena, hbk_error *error) {
    hbk_table rows = *kept;
    rows.rows = answers->rows;
    rows.column_count = kept->column_count + answers->column_count;
    HBK_TRY(HBK_NEW(arena, rows.columns, rows.column_count, error));
    for (size_t i = 0; i < kept->column_count; i++) {
        hbk_column *column = &rows.columns[i];
        *column = kept->columns[i];
        while (column->name && has_column(answers, column->name))
            column->name = hbk_arena_format(arena, "data_%s", column->name);
        if (!column->name)
            return HBK_OUT_OF_MEMORY(error);
    }
    memcpy(rows.columns + kept->column_count, answers->columns,
           answers->column_count * sizeof *answers->columns);
    return sink ? sink->write(sink, &rows, error) : HBK_OK;
}

/* Narrows a table to up to `most` rows from `start` on. */
static hbk_status narrow(hbk_table *table, size_t start, size_t most, hbk_arena *arena,
                         hbk_error *error) {
    const hbk_column *whole = table->columns;
    HBK_TRY(HBK_NEW_UNSET(arena, table->columns, table->column_count, error));
    for (size_t i = 0; i < table->column_count; i++)
        table->columns[i] = hbk_column_from(&whole[i], start);
    table->rows = HBK_MIN(most, table->rows - start);
    table->first_row += start;
    table->lines = table->lines ? table->lines + start : NULL;
    return HBK_OK;
}

hbk_status hbk_answer_table(const hbk_job *job, hbk_sink *sink, const hbk_table *inputs,
                            const hbk_table *kept, hbk_row_answers answers, hbk_error *error) {
    const size_t most = answers.most_rows ? answers.most_rows : HBK_MOST_ROWS;
    hbk_arena arena = {0};
    hbk_status status = HBK_OK;
    for (size_t start = 0; start == 0 || start < inputs->rows; start += most) {
        hbk_table part = *inputs, kept_part = *kept, answered;
        hbk_arena_free(&arena);
        HBK_TRY_OR_CLEANUP(hbk_progress(job->context, answers.stage, -1, error));
        HBK_TRY_OR_CLEANUP(narrow(&part, start, most, &arena, error));
        HBK_TRY_OR_CLEANUP(narrow(&kept_part, start, most, &arena, error));
        HBK_TRY_OR_CLEANUP(answers.answer(answers.shared, &part, &arena, &answered, error));
        HBK_TRY_OR_CLEANUP(hbk_write_answers(sink, &kept_part, &answered, &arena, error));
    }
cleanup:
    hbk_arena_free(&arena);
    return status;
}

static hbk_status write_batch(const row_stream *stream, const hbk_table *batch, hbk_error *error) {
    hbk_table inputs = *batch, kept = *batch;
    inputs.column_count -= stream->keep_count;
    kept.column_count = stream->keep_count;
    kept.columns += inputs.column_count;
    return hbk_answer_table(stream->job, stream->sink, &inputs, &kept, stream->answers, error);
}

/* A table without rows still gets its header. */
static hbk_status write_no_rows(row_stream *stream, hbk_error *error) {
    static const hbk_dictionary no_levels;
    const hbk_featurizer *featurizer = &stream->feed.model->featurizer;
    hbk_table empty = {.column_count = featurizer->input_count + stream->keep_count};
    hbk_want *inputs;
    int64_t *offsets;
    HBK_TRY(hbk_featurizer_wants(featurizer, stream->job->arena, &inputs, error));
    HBK_TRY(HBK_NEW(stream->job->arena, empty.columns, empty.column_count, error));
    HBK_TRY(HBK_NEW(stream->job->arena, offsets, 1, error));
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

static hbk_status write_batches(row_stream *stream, hbk_error *error) {
    for (;;) {
        const hbk_table *batch;
        HBK_TRY(hbk_feed_next(&stream->feed, &batch, error));
        if (!batch)
            break;
        HBK_TRY(write_batch(stream, batch, error));
    }
    hbk_detail(hbk_put_count(&stream->job->result->root, "rows", stream->feed.rows));
    hbk_feed_report(&stream->feed, stream->job->result);
    return stream->feed.rows ? HBK_OK : write_no_rows(stream, error);
}

hbk_status hbk_kept_wants(const hbk_row_task *task, hbk_arena *arena, hbk_want **wants,
                          hbk_error *error) {
    HBK_TRY(HBK_NEW(arena, *wants, task->keep.count, error));
    for (size_t i = 0, column; i < task->keep.count; i++) {
        HBK_TRY(hbk_source_find(task->source, task->keep.items[i], &column, error));
        (*wants)[i] = hbk_source_verbatim(task->source, column);
    }
    return HBK_OK;
}

hbk_status hbk_answer_rows(const hbk_job *job, const hbk_row_task *task, hbk_row_answers answers,
                           hbk_error *error) {
    row_stream stream = {
        .job = job, .sink = task->sink, .keep_count = task->keep.count, .answers = answers};
    HBK_TRY(hbk_kept_wants(task, job->arena, &stream.kept, error));
    hbk_status status = hbk_feed_open(job, task->model, task->source, stream.kept,
                                      stream.keep_count, &stream.feed, error);
    if (status == HBK_OK)
        status = write_batches(&stream, error);
    hbk_feed_close(&stream.feed);
    return status;
}
