/* A consumer may move a child out of an array or a schema and release it on its own, so every one
 * of them owns its memory: its `private_data` is an arena that lies in one of its own blocks. */
#include "io/arrow_sink.h"

#include <errno.h>
#include <math.h>

typedef struct batches {
    size_t column_count;
    const char **names, **formats; /* NULL until the first batch */
    struct ArrowArray *arrays;
    size_t count, capacity, taken;
    hbk_arena arena;
} batches;

typedef struct arrow_sink {
    hbk_sink sink;
    struct ArrowArrayStream *stream;
    bool committed;
    batches held;
} arrow_sink;

static hbk_arena *new_owner(void) {
    hbk_arena arena = {0};
    hbk_arena *owner = hbk_arena_zeroed(&arena, 1, sizeof *owner);
    if (owner)
        *owner = arena;
    return owner;
}

static void release_array(struct ArrowArray *array) {
    for (int64_t i = 0; i < array->n_children; i++)
        if (array->children[i]->release)
            array->children[i]->release(array->children[i]);
    array->release = NULL;
    hbk_arena_free(array->private_data);
}

static void release_schema(struct ArrowSchema *schema) {
    for (int64_t i = 0; i < schema->n_children; i++)
        if (schema->children[i]->release)
            schema->children[i]->release(schema->children[i]);
    schema->release = NULL;
    hbk_arena_free(schema->private_data);
}

static hbk_status start_array(struct ArrowArray *array, size_t rows, int buffers,
                              hbk_error *error) {
    hbk_arena *owner = new_owner();
    if (!owner)
        return HBK_OUT_OF_MEMORY(error);
    *array = (struct ArrowArray){.length = (int64_t)rows,
                                 .n_buffers = buffers,
                                 .release = release_array,
                                 .private_data = owner};
    return HBK_NEW(owner, array->buffers, (size_t)buffers, error);
}

static bool is_textual(const hbk_column *column) {
    return column->type == HBK_TEXT || column->type == HBK_CATEGORY;
}

static const char *format_of(const hbk_column *column) {
    return is_textual(column)         ? "U"
           : column->type == HBK_TIME ? "tsu:UTC"
           : column->floats           ? "f"
                                      : "g";
}

static hbk_status set_null(struct ArrowArray *array, size_t row, hbk_error *error) {
    uint8_t *validity = (uint8_t *)array->buffers[0];
    if (!validity) {
        const size_t size = ((size_t)array->length + 7) / 8;
        HBK_TRY(HBK_NEW_UNSET(array->private_data, validity, size, error));
        array->buffers[0] = memset(validity, 0xFF, size);
    }
    validity[row / 8] &= (uint8_t) ~(1U << row % 8);
    array->null_count++;
    return HBK_OK;
}

static hbk_status copy_text(const hbk_column *column, size_t rows, struct ArrowArray *array,
                            hbk_error *error) {
    int64_t *offsets;
    char *bytes;
    HBK_TRY(HBK_NEW_UNSET(array->private_data, offsets, rows + 1, error));
    offsets[0] = 0;
    for (size_t row = 0; row < rows; row++)
        offsets[row + 1] = offsets[row] + (int64_t)hbk_text_at(column, row).length;
    HBK_TRY(HBK_NEW_UNSET(array->private_data, bytes, (size_t)offsets[rows], error));
    for (size_t row = 0; row < rows; row++) {
        const hbk_text cell = hbk_text_at(column, row);
        /* Short labels in no order would have memcpy mispredict its way through their lengths. */
        if (column->type == HBK_CATEGORY && cell.length - 1 < 16)
            memcpy(bytes + offsets[row], cell.bytes, 16);
        else if (cell.length)
            memcpy(bytes + offsets[row], cell.bytes, cell.length);
        else
            HBK_TRY(set_null(array, row, error));
    }
    array->buffers[1] = offsets;
    array->buffers[2] = bytes;
    return HBK_OK;
}

static hbk_status copy_values(const hbk_column *column, size_t rows, char format,
                              struct ArrowArray *array, hbk_error *error) {
    void *values = hbk_arena_unset(array->private_data, rows, format == 'f' ? 4 : 8);
    if (!values)
        return HBK_OUT_OF_MEMORY(error);
    array->buffers[1] = values;
    const hbk_column from = *column;
    for (size_t row = 0; row < rows; row++) {
        const double number = hbk_number_at(&from, row);
        if (format == 'g')
            ((double *)values)[row] = number;
        else if (format == 'f')
            ((float *)values)[row] = (float)number;
        else if (!(fabs(number) >= 9e12))
            ((int64_t *)values)[row] = isnan(number) ? 0 : llround(number * 1e6);
        else
            return HBK_FAIL(error, HBK_BAD_DATA,
                            "column '%s': %g seconds is no time that Arrow holds", column->name,
                            number);
        if (isnan(number))
            HBK_TRY(set_null(array, row, error));
    }
    return HBK_OK;
}

static hbk_status note_columns(batches *held, const hbk_table *batch, hbk_error *error) {
    HBK_TRY(HBK_NEW(&held->arena, held->names, batch->column_count, error));
    HBK_TRY(HBK_NEW(&held->arena, held->formats, batch->column_count, error));
    held->column_count = batch->column_count;
    for (size_t c = 0; c < batch->column_count; c++) {
        held->formats[c] = format_of(&batch->columns[c]);
        if (!(held->names[c] = hbk_arena_format(&held->arena, "%s", batch->columns[c].name)))
            return HBK_OUT_OF_MEMORY(error);
    }
    return HBK_OK;
}

static hbk_status write_batch(hbk_sink *sink, const hbk_table *batch, hbk_error *error) {
    batches *held = &((arrow_sink *)sink)->held;
    if (!held->names)
        HBK_TRY(note_columns(held, batch, error));
    if (!batch->rows)
        return HBK_OK;
    HBK_TRY(HBK_RESERVE(&held->arena, held->arrays, held->capacity, held->count + 1, error));
    struct ArrowArray *array = &held->arrays[held->count++], *children;
    array->release = NULL;
    HBK_TRY(start_array(array, batch->rows, 1, error));
    HBK_TRY(HBK_NEW(array->private_data, array->children, held->column_count, error));
    HBK_TRY(HBK_NEW(array->private_data, children, held->column_count, error));
    for (size_t c = 0; c < held->column_count; c++) {
        const hbk_column *column = &batch->columns[c];
        array->children[array->n_children++] = &children[c];
        HBK_TRY(start_array(&children[c], batch->rows, is_textual(column) ? 3 : 2, error));
        HBK_TRY(is_textual(column)
                    ? copy_text(column, batch->rows, &children[c], error)
                    : copy_values(column, batch->rows, held->formats[c][0], &children[c], error));
    }
    return HBK_OK;
}

static bool start_schema(struct ArrowSchema *schema, const char *format, const char *name) {
    hbk_arena *owner = new_owner();
    *schema = (struct ArrowSchema){.format = format,
                                   .name = owner ? hbk_arena_text(owner, name, strlen(name)) : NULL,
                                   .flags = ARROW_FLAG_NULLABLE,
                                   .release = owner ? release_schema : NULL,
                                   .private_data = owner};
    return schema->name != NULL;
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *schema) {
    const batches *held = &((arrow_sink *)stream->private_data)->held;
    const size_t count = held->column_count;
    struct ArrowSchema *children = NULL;
    hbk_error error;
    bool made = start_schema(schema, "+s", "") &&
                HBK_NEW(schema->private_data, schema->children, count, &error) == HBK_OK &&
                HBK_NEW(schema->private_data, children, count, &error) == HBK_OK;
    for (size_t c = 0; made && c < count; c++) {
        schema->children[schema->n_children++] = &children[c];
        made = start_schema(&children[c], held->formats[c], held->names[c]);
    }
    if (!made && schema->release)
        schema->release(schema);
    return made ? 0 : ENOMEM;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *array) {
    batches *held = &((arrow_sink *)stream->private_data)->held;
    *array = held->taken < held->count ? held->arrays[held->taken++] : (struct ArrowArray){0};
    return 0;
}

static const char *get_last_error(struct ArrowArrayStream *stream) {
    (void)stream;
    return "out of memory";
}

static void free_batches(batches *held) {
    for (size_t i = held->taken; i < held->count; i++)
        if (held->arrays[i].release)
            held->arrays[i].release(&held->arrays[i]);
    hbk_arena_free(&held->arena);
}

static void release_stream(struct ArrowArrayStream *stream) {
    free_batches(&((arrow_sink *)stream->private_data)->held);
    stream->release = NULL;
}

static hbk_status commit(hbk_sink *sink, hbk_error *error) {
    arrow_sink *arrow = (arrow_sink *)sink;
    (void)error;
    *arrow->stream =
        (struct ArrowArrayStream){get_schema, get_next, get_last_error, release_stream, arrow};
    arrow->committed = true;
    return HBK_OK;
}

static void close_sink(hbk_sink *sink) {
    arrow_sink *arrow = (arrow_sink *)sink;
    if (!arrow->committed)
        free_batches(&arrow->held);
}

hbk_status hbk_arrow_sink_open(struct ArrowArrayStream *stream, hbk_sink **sink, hbk_error *error) {
    hbk_arena arena = {0};
    arrow_sink *arrow;
    HBK_TRY(HBK_NEW(&arena, arrow, 1, error));
    *arrow = (arrow_sink){{write_batch, commit, close_sink}, stream, .held.arena = arena};
    *sink = &arrow->sink;
    return HBK_OK;
}
