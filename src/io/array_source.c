#include "io/array_source.h"

#include "io/convert.h"

enum {
    MOST_BATCH_ROWS = 1 << 17,
    LEAST_BATCH_ROWS = 1 << 14 /* smaller slabs are joined */
};

typedef struct array_source {
    hbk_source source;
    hbk_producer producer;
    hbk_converter converter;
    hbk_slab *slabs; /* those that are held, oldest first */
    size_t slab_count, slab_capacity;
    size_t passed, left; /* rows of them that have been given out, and that have not */
    bool drained, reported;
    hbk_stretch *stretches;
    size_t stretch_capacity;
    hbk_table batch;
} array_source;

static void dispose(hbk_slab *slab) {
    if (slab->release)
        slab->release(slab->held);
    hbk_arena_free(&slab->arena);
}

static hbk_status fetch_until(array_source *from, size_t rows, hbk_error *error) {
    while (from->left < rows && !from->drained) {
        HBK_TRY(hbk_progress(from->converter.job->context, NULL, 0, error));
        HBK_TRY(HBK_RESERVE(&from->source.arena, from->slabs, from->slab_capacity,
                            from->slab_count + 1, error));
        hbk_slab *slab = &from->slabs[from->slab_count++];
        *slab = (hbk_slab){0};
        HBK_TRY(from->producer.fetch(from->producer.state, slab, error));
        from->drained = !slab->arrays;
        from->left += slab->rows;
        if (!slab->rows)
            dispose(&from->slabs[--from->slab_count]);
    }
    return HBK_OK;
}

static void dispose_passed(array_source *from) {
    size_t count = 0;
    for (; count < from->slab_count && from->slabs[count].rows <= from->passed; count++) {
        from->passed -= from->slabs[count].rows;
        dispose(&from->slabs[count]);
    }
    from->slab_count -= count;
    if (count)
        memmove(from->slabs, from->slabs + count, from->slab_count * sizeof *from->slabs);
}

/* Converts the next `rows` rows into the batch, without passing them. */
static hbk_status convert_rows(array_source *from, size_t rows, hbk_error *error) {
    HBK_TRY(HBK_RESERVE(&from->source.arena, from->stretches, from->stretch_capacity,
                        from->slab_count, error));
    size_t count = 0;
    for (size_t start = from->passed, left = rows; left; start = 0, count++) {
        const hbk_slab *slab = &from->slabs[count];
        from->stretches[count] =
            (hbk_stretch){slab->arrays, start, HBK_MIN(slab->rows - start, left)};
        left -= from->stretches[count].rows;
    }
    from->batch.rows = rows;
    from->batch.lines = from->producer.lines ? from->producer.lines + from->passed : NULL;
    return hbk_convert(&from->converter, from->stretches, count, &from->batch, error);
}

static hbk_status select_columns(hbk_source *source, hbk_selection selection, hbk_error *error) {
    array_source *from = (array_source *)source;
    for (size_t i = 0; i < selection.count; i++) {
        const hbk_array *stored = &from->producer.columns[selection.columns[i]];
        if (stored->storage == HBK_STORED_UNREADABLE)
            return HBK_FAIL(error, HBK_BAD_DATA,
                            "%s: column '%s' holds %s, which cannot be read; leave it out, or "
                            "convert it to numbers or strings",
                            source->origin, selection.wants[i].name, stored->description);
    }
    from->batch.column_count = selection.count;
    HBK_TRY(HBK_NEW(&source->arena, from->batch.columns, selection.count, error));
    return hbk_converter_select(&from->converter, selection, error);
}

static hbk_status next_batch(hbk_source *source, const hbk_table **batch, hbk_error *error) {
    array_source *from = (array_source *)source;
    *batch = NULL;
    dispose_passed(from);
    HBK_TRY(fetch_until(from, LEAST_BATCH_ROWS, error));
    if (!from->left) {
        if (!from->reported)
            hbk_builders_report(&from->converter.builders, from->converter.job->result);
        from->reported = true;
        return HBK_OK;
    }
    /* A batch ends with its slab if that is large, so that its columns can be lent. */
    const bool is_large = from->slabs[0].rows >= LEAST_BATCH_ROWS;
    const size_t rows =
        HBK_MIN(is_large ? from->slabs[0].rows - from->passed : from->left, MOST_BATCH_ROWS);
    from->batch.first_row += from->batch.rows;
    HBK_TRY(convert_rows(from, rows, error));
    from->passed += rows;
    from->left -= rows;
    *batch = &from->batch;
    return HBK_OK;
}

/* Converts everything again if a guess was refuted, with those columns as categories. */
static hbk_status convert_refuted(array_source *from, hbk_selection selection, bool *unsettled,
                                  hbk_error *error) {
    hbk_want *wants;
    HBK_TRY(HBK_NEW(&from->source.arena, wants, selection.count, error));
    bool any = false;
    for (size_t i = 0; i < selection.count; i++) {
        const bool refuted = from->converter.builders.each[i].refuted;
        wants[i] = selection.wants[i];
        wants[i].type = refuted ? HBK_CATEGORY : wants[i].type;
        unsettled[i] = refuted || (wants[i].type == HBK_ANY &&
                                   from->source.stored[selection.columns[i]] == HBK_TEXT);
        any |= refuted;
    }
    if (!any)
        return HBK_OK;
    selection.wants = wants;
    hbk_builders_free(&from->converter.builders);
    HBK_TRY(hbk_converter_select(&from->converter, selection, error));
    return convert_rows(from, from->left, error);
}

static hbk_status read_all(hbk_source *source, hbk_selection selection, hbk_table *table,
                           hbk_error *error) {
    array_source *from = (array_source *)source;
    hbk_result *result = from->converter.job->result;
    HBK_TRY(select_columns(source, selection, error));
    HBK_TRY(fetch_until(from, HBK_MOST_ROWS + 1, error));
    if (from->left > HBK_MOST_ROWS)
        return HBK_FAIL_TOO_MANY_ROWS(error, source);
    if (!from->left)
        return HBK_FAIL(error, HBK_BAD_DATA, "%s has no rows", source->origin);
    bool *unsettled;
    HBK_TRY(HBK_NEW(&source->arena, unsettled, selection.count, error));
    HBK_TRY(convert_rows(from, from->left, error));
    HBK_TRY(convert_refuted(from, selection, unsettled, error));
    hbk_builders_report(&from->converter.builders, result);
    *table = from->batch;
    for (size_t i = 0; i < selection.count; i++)
        if (unsettled[i] && table->columns[i].type == HBK_CATEGORY)
            HBK_TRY(hbk_settle_type(&from->converter.spelling, table, &table->columns[i],
                                    &source->arena, result, error));
    return HBK_OK;
}

static void close_source(hbk_source *source) {
    array_source *from = (array_source *)source;
    for (size_t i = 0; i < from->slab_count; i++)
        dispose(&from->slabs[i]);
    hbk_converter_free(&from->converter);
    if (from->producer.close)
        from->producer.close(from->producer.state);
}

/* Whole numbers that start out too long for a double are passed on as text. */
static hbk_status find_stored_types(array_source *from, hbk_error *error) {
    hbk_type *stored;
    HBK_TRY(HBK_NEW(&from->source.arena, stored, from->source.column_count, error));
    HBK_TRY(fetch_until(from, 1, error));
    for (size_t c = 0; c < from->source.column_count; c++) {
        stored[c] = hbk_array_type(&from->producer.columns[c]);
        double first[16];
        if (stored[c] == HBK_NUMBER && from->left &&
            !hbk_array_numbers(&from->slabs->arrays[c], 0, HBK_MIN(from->left, HBK_COUNT(first)),
                               first))
            stored[c] = HBK_TEXT;
    }
    from->source.stored = stored;
    return HBK_OK;
}

hbk_status hbk_array_source_open(const hbk_job *job, const hbk_producer *producer, hbk_arena *arena,
                                 hbk_source **source, hbk_error *error) {
    static const hbk_source_methods methods = {select_columns, next_batch, read_all, close_source};
    *source = NULL;
    array_source *from = hbk_arena_zeroed(arena, 1, sizeof *from);
    if (!from) {
        if (producer->close)
            producer->close(producer->state);
        hbk_arena_free(arena);
        return HBK_OUT_OF_MEMORY(error);
    }
    *from = (array_source){
        .source = {&methods, producer->origin, producer->column_count, producer->names},
        .producer = *producer,
        .converter.job = job,
        .batch = {.origin = producer->origin, .first_row = producer->first_row}};
    hbk_arena_adopt(&from->source.arena, arena);
    const hbk_status status =
        producer->column_count
            ? find_stored_types(from, error)
            : HBK_FAIL(error, HBK_BAD_DATA, "%s has no columns", producer->origin);
    if (status != HBK_OK)
        hbk_source_close(&from->source);
    else
        *source = &from->source;
    return status;
}

hbk_status hbk_array_source_configure(hbk_source *source, const hbk_read_options *options,
                                      hbk_error *error) {
    HBK_TRY(hbk_read_spelling(options, &((array_source *)source)->converter.spelling, error));
    return hbk_declare_types(options, source, error);
}
