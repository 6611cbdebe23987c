/* Tasks take turns to load and split a chunk, which fixes where its rows go. Each then turns its
 * chunk, still in its core's cache, into those rows of every column. Chunks do not depend on the
 * number of threads, so neither do batches. */
#include "io/text_source.h"

#include "io/builder.h"
#include "io/layout.h"
#include "io/turns.h"

enum {
    BATCH_CHUNKS = 32,
    ROUND_CHUNKS = 128
};

/* One reading of the rows, into some columns. */
typedef struct pass {
    hbk_builders builders;
    const size_t *columns;
    const char *origin; /* for messages */
    size_t rows;
    hbk_piece *pieces;
    size_t piece_count, piece_capacity;
} pass;

typedef struct text_source {
    hbk_source source;
    const hbk_job *job;
    hbk_spelling spelling;
    hbk_chunker chunker;
    hbk_layout layout;
    hbk_chunk *chunks; /* one for each worker */
    size_t chunk_count;
    pass first, second;
    int64_t *lines;
    size_t lines_capacity;
    hbk_table batch;
    bool reported;
} text_source;

typedef struct round_of_chunks {
    text_source *text;
    pass *into;
    hbk_turns turns;
    bool stopped;
    size_t rows_needed; /* by the chunk that found no room */
} round_of_chunks;

static hbk_status take_chunk(round_of_chunks *round, hbk_chunk *chunk, hbk_piece *piece,
                             hbk_error *error) {
    text_source *text = round->text;
    pass *into = round->into;
    if (round->stopped || hbk_chunker_ended(&text->chunker))
        return HBK_OK;
    round->stopped = true;
    HBK_TRY(hbk_layout_load(&text->layout, &text->chunker, chunk, error));
    const bool fits = into->rows + chunk->rows <= into->builders.capacity;
    HBK_TRY(hbk_chunker_advance(&text->chunker, chunk, fits, error));
    round->stopped = !fits;
    if (!fits) {
        round->rows_needed = into->rows + chunk->rows;
    } else if (chunk->rows) {
        piece->first_row = into->rows;
        piece->rows = chunk->rows;
        into->rows += chunk->rows;
        into->pieces[into->piece_count++] = *piece;
    }
    return HBK_OK;
}

static hbk_status read_chunk(void *shared, size_t index, size_t worker, hbk_error *error) {
    round_of_chunks *round = shared;
    const text_source *text = round->text;
    hbk_chunk *chunk = &text->chunks[worker];
    hbk_piece piece = {.worker = worker};
    HBK_TRY(hbk_await_turn(&round->turns, index, text->job->context, error));
    const hbk_status status = take_chunk(round, chunk, &piece, error);
    hbk_pass_turn(&round->turns);
    if (!piece.rows)
        return status;

    HBK_TRY(hbk_layout_decode(&text->layout, chunk, error));
    memcpy(text->lines + piece.first_row, chunk->lines, piece.rows * sizeof *text->lines);
    const hbk_table place = {.origin = chunk->origin, .lines = chunk->lines};
    const pass *into = round->into;
    for (size_t i = 0; i < into->builders.count; i++) {
        const hbk_cells cells = hbk_chunk_column(chunk, into->columns[i] + text->layout.hidden);
        HBK_TRY(hbk_builder_fill(&into->builders.each[i], piece, &cells, &place, error));
    }
    return HBK_OK;
}

static hbk_status make_room(text_source *text, pass *into, size_t rows, hbk_error *error) {
    HBK_TRY(hbk_builders_reserve(&into->builders, rows, into->rows, error));
    return HBK_RESERVE(&text->source.arena, text->lines, text->lines_capacity, rows, error);
}

/* Room for the rest of the file, at the rate so far. */
static size_t likely_rows(const text_source *text, size_t rows) {
    const double fraction = text->chunker.drained ? 1 : hbk_bytes_fraction(text->chunker.bytes);
    const double likely = fraction > 0 ? (double)rows / fraction * 1.1 : (double)rows * 2;
    return (size_t)HBK_MIN(likely, (double)HBK_MOST_ROWS);
}

/* Adds up to `count` chunks to the pass. */
static hbk_status read_chunks(text_source *text, pass *into, size_t count, bool whole,
                              hbk_error *error) {
    hbk_context *context = text->job->context;
    const size_t goal = into->piece_count + count;
    HBK_TRY(HBK_RESERVE(&text->source.arena, into->pieces, into->piece_capacity, goal, error));
    while (into->piece_count < goal && !hbk_chunker_ended(&text->chunker)) {
        HBK_TRY(hbk_progress(context, "reading", hbk_bytes_fraction(text->chunker.bytes), error));
        round_of_chunks round = {text, into, HBK_TURNS_START};
        const size_t tasks = text->chunker.drained ? 1 : goal - into->piece_count;
        HBK_TRY(hbk_parallel(context, NULL, tasks, read_chunk, &round, error));
        const size_t needed = round.rows_needed;
        if (needed > HBK_MOST_ROWS)
            return HBK_FAIL_TOO_MANY_ROWS(error, &text->source);
        if (needed)
            HBK_TRY(make_room(text, into, whole ? likely_rows(text, needed) : needed * 2, error));
    }
    return HBK_OK;
}

static hbk_status finish_column(void *shared, size_t index, size_t worker, hbk_error *error) {
    const pass *into = shared;
    (void)worker;
    return hbk_builder_finish(&into->builders.each[index], into->pieces, into->piece_count,
                              into->origin, error);
}

static hbk_status finish_columns(const text_source *text, pass *into, hbk_error *error) {
    into->origin = text->source.origin;
    if (into->piece_count > 1)
        return hbk_parallel(text->job->context, NULL, into->builders.count, finish_column, into,
                            error);
    for (size_t i = 0; i < into->builders.count; i++)
        HBK_TRY(finish_column(into, i, 0, error));
    return HBK_OK;
}

static hbk_status start_pass(text_source *text, pass *into, hbk_selection selection,
                             hbk_error *error) {
    HBK_TRY(hbk_builders_start(&into->builders, text->job, &text->spelling, selection.wants,
                               selection.count, error));
    into->columns = selection.columns;
    for (size_t i = 0; i < selection.count; i++) {
        const hbk_cells sample =
            hbk_chunk_column(&text->layout.sample, selection.columns[i] + text->layout.hidden);
        hbk_builder_preview(&into->builders.each[i], &sample);
    }
    return HBK_OK;
}

static hbk_status select_columns(hbk_source *source, hbk_selection selection, hbk_error *error) {
    text_source *text = (text_source *)source;
    hbk_bytes_never_rewind(text->chunker.bytes);
    text->batch.column_count = selection.count;
    HBK_TRY(HBK_NEW(&source->arena, text->batch.columns, selection.count, error));
    return start_pass(text, &text->first, selection, error);
}

static hbk_status next_batch(hbk_source *source, const hbk_table **batch, hbk_error *error) {
    text_source *text = (text_source *)source;
    pass *into = &text->first;
    into->rows = into->piece_count = 0;
    const size_t chunks = text->layout.sample.is_last ? 1 : BATCH_CHUNKS + 1;
    HBK_TRY(make_room(text, into, text->layout.sample.rows * chunks, error));
    HBK_TRY(read_chunks(text, into, BATCH_CHUNKS, false, error));
    HBK_TRY(finish_columns(text, into, error));
    for (size_t i = 0; i < into->builders.count; i++)
        text->batch.columns[i] = into->builders.each[i].column;
    text->batch.first_row += text->batch.rows;
    text->batch.rows = into->rows;
    text->batch.lines = text->lines;
    *batch = into->rows ? &text->batch : NULL;
    if (!*batch && !text->reported)
        hbk_builders_report(&into->builders, text->job->result);
    text->reported = !*batch;
    return HBK_OK;
}

static hbk_status read_to_end(text_source *text, pass *into, size_t rows, hbk_error *error) {
    HBK_TRY(make_room(text, into, rows, error));
    HBK_TRY(hbk_builders_touch(&into->builders, text->job->context, error));
    while (!hbk_chunker_ended(&text->chunker))
        HBK_TRY(read_chunks(text, into, ROUND_CHUNKS, true, error));
    HBK_TRY(finish_columns(text, into, error));
    hbk_builders_report(&into->builders, text->job->result);
    return HBK_OK;
}

/* Reads again, as categories, the columns whose guess was refuted. */
static hbk_status read_refuted(text_source *text, hbk_table *table, hbk_error *error) {
    const hbk_builders *first = &text->first.builders;
    hbk_want *wants;
    size_t *columns, count = 0;
    HBK_TRY(HBK_NEW(&text->source.arena, wants, first->count, error));
    HBK_TRY(HBK_NEW(&text->source.arena, columns, first->count, error));
    for (size_t i = 0; i < first->count; i++) {
        if (first->each[i].refuted) {
            wants[count] = (hbk_want){.name = first->each[i].want.name, .type = HBK_CATEGORY};
            columns[count++] = text->first.columns[i];
        }
    }
    if (!count)
        return HBK_OK;
    HBK_TRY(hbk_chunker_rewind(&text->chunker, text->layout.first_row, error));
    HBK_TRY(start_pass(text, &text->second, (hbk_selection){wants, columns, count}, error));
    HBK_TRY(read_to_end(text, &text->second, table->rows, error));
    if (text->second.rows != table->rows)
        return HBK_FAIL(error, HBK_BAD_DATA, "%s changed while it was read", table->origin);
    for (size_t i = 0, next = 0; i < first->count; i++)
        if (first->each[i].refuted)
            table->columns[i] = text->second.builders.each[next++].column;
    return HBK_OK;
}

static hbk_status read_all(hbk_source *source, hbk_selection selection, hbk_table *table,
                           hbk_error *error) {
    text_source *text = (text_source *)source;
    pass *into = &text->first;
    HBK_TRY(start_pass(text, into, selection, error));
    bool any_guessed = false;
    for (size_t i = 0; i < selection.count; i++)
        any_guessed |= into->builders.each[i].guessed;
    if (!any_guessed)
        hbk_bytes_never_rewind(text->chunker.bytes);

    /* The chunker has read a little beyond the sample. */
    const hbk_chunk *sample = &text->layout.sample;
    const size_t seen = sample->rows * (text->chunker.place.offset + text->chunker.held_count) /
                        HBK_MAX(sample->used, 1);
    HBK_TRY(read_to_end(text, into, likely_rows(text, seen), error));
    if (!into->rows)
        return HBK_FAIL(error, HBK_BAD_DATA, "%s has no rows", source->origin);
    *table = (hbk_table){.rows = into->rows,
                         .column_count = selection.count,
                         .origin = source->origin,
                         .lines = text->lines};
    HBK_TRY(HBK_NEW(&source->arena, table->columns, selection.count, error));
    for (size_t i = 0; i < selection.count; i++)
        table->columns[i] = into->builders.each[i].column;
    HBK_TRY(read_refuted(text, table, error));
    for (size_t i = 0; i < selection.count; i++)
        if (selection.wants[i].type == HBK_ANY && table->columns[i].type == HBK_CATEGORY)
            HBK_TRY(hbk_settle_type(&text->spelling, table, &table->columns[i], &source->arena,
                                    text->job->result, error));
    return HBK_OK;
}

static void close_source(hbk_source *source) {
    text_source *text = (text_source *)source;
    hbk_chunker_close(&text->chunker);
    hbk_layout_free(&text->layout);
    for (size_t i = 0; i < text->chunk_count; i++)
        hbk_arena_free(&text->chunks[i].arena);
    hbk_builders_free(&text->first.builders);
    hbk_builders_free(&text->second.builders);
}

static hbk_status open_text(text_source *text, const char *path, const hbk_read_options *options,
                            hbk_error *error) {
    hbk_source *source = &text->source;
    hbk_context *context = text->job->context;
    source->origin = text->batch.origin = strcmp(path, "-") == 0 ? "standard input" : path;
    text->chunker = (hbk_chunker){.context = context, .origin = source->origin, .place.line = 1};
    HBK_TRY(HBK_NEW(&source->arena, text->chunks, hbk_threads(context), error));
    text->chunk_count = hbk_threads(context);
    HBK_TRY(hbk_read_spelling(options, &text->spelling, error));
    hbk_bytes **bytes = &text->chunker.bytes;
    HBK_TRY(options->producer
                ? hbk_bytes_produce(*options->producer, bytes, error)
                : hbk_bytes_open(context, path, source->origin, options->encoding, bytes, error));
    HBK_TRY(
        hbk_layout_read(text->job, &text->chunker, options, &text->spelling, &text->layout, error));
    source->column_count = text->layout.column_count;
    source->names = text->layout.names;
    return hbk_declare_types(options, source, error);
}

hbk_status hbk_text_source_open(const hbk_job *job, const char *path,
                                const hbk_read_options *options, hbk_source **source,
                                hbk_error *error) {
    static const hbk_source_methods methods = {select_columns, next_batch, read_all, close_source};
    hbk_arena arena = {0};
    text_source *text;
    HBK_TRY(HBK_NEW(&arena, text, 1, error));
    text->source = (hbk_source){.methods = &methods, .arena = arena};
    text->job = job;
    const hbk_status status = open_text(text, path, options, error);
    if (status != HBK_OK)
        hbk_source_close(&text->source);
    *source = status == HBK_OK ? &text->source : NULL;
    return status;
}
