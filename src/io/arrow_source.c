/* The format strings are those of https://arrow.apache.org/docs/format/CDataInterface.html */
#include "io/arrow_source.h"

#include "io/array_source.h"

#include <stdlib.h>

typedef struct arrow_reader {
    struct ArrowArrayStream *stream;
    const char *origin;
    bool is_table; /* else the stream is one column */
    int64_t child_count;
    size_t column_count;
    size_t *children; /* each column's */
    hbk_array *columns;
} arrow_reader;

static hbk_array unreadable(const char *description) {
    return (hbk_array){.storage = HBK_STORED_UNREADABLE, .description = description};
}

/* Such as "d:10,2" or "d:10,2,64": precision, scale and bits. */
static hbk_array describe_decimal(const char *format) {
    char *rest;
    const long precision = strtol(format + 2, &rest, 10);
    const long scale = *rest == ',' ? strtol(rest + 1, &rest, 10) : 0;
    const long bits = *rest == ',' ? strtol(rest + 1, &rest, 10) : 128;
    if (precision > 38 || scale > 38 || scale < -20)
        return unreadable("decimals of more than 38 digits");
    return (hbk_array){HBK_STORED_DECIMAL, .stride = (size_t)bits / 8, .scale = (int)scale};
}

/* Dates (td), times of day (tt), timestamps (ts) and durations (tD), and then the unit. */
static hbk_array describe_temporal(const char *format) {
    static const char units[] = "Dsmun";
    static const int64_t per_second[] = {-1, 1, 1000, 1000000, 1000000000};
    const char kind = format[1], *unit = kind && format[2] ? strchr(units, format[2]) : NULL;
    if (!unit || !strchr("dtsD", kind))
        return unreadable("calendar intervals");
    const bool is_narrow = *unit == 'D' || (kind == 't' && (*unit == 's' || *unit == 'm'));
    return (hbk_array){.storage = is_narrow ? HBK_STORED_INT32 : HBK_STORED_INT64,
                       .stride = 1,
                       .per_second = per_second[unit - units],
                       .is_time = kind == 'd' || kind == 's',
                       .is_date = kind == 'd'};
}

static hbk_array describe_format(const char *format) {
    static const struct {
        char format[3];
        hbk_storage storage;
    } plain[] = {{"c", HBK_STORED_INT8},    {"C", HBK_STORED_UINT8},   {"s", HBK_STORED_INT16},
                 {"S", HBK_STORED_UINT16},  {"i", HBK_STORED_INT32},   {"I", HBK_STORED_UINT32},
                 {"l", HBK_STORED_INT64},   {"L", HBK_STORED_UINT64},  {"e", HBK_STORED_FLOAT16},
                 {"f", HBK_STORED_FLOAT32}, {"g", HBK_STORED_FLOAT64}, {"b", HBK_STORED_BITS},
                 {"n", HBK_STORED_NOTHING}, {"u", HBK_STORED_TEXT32},  {"U", HBK_STORED_TEXT64},
                 {"vu", HBK_STORED_VIEWS}};
    for (size_t i = 0; i < HBK_COUNT(plain); i++)
        if (strcmp(format, plain[i].format) == 0)
            return (hbk_array){plain[i].storage, .stride = 1};
    if (format[0] == 'd' && format[1] == ':')
        return describe_decimal(format);
    if (format[0] == 't')
        return describe_temporal(format);
    return unreadable(strcmp(format, "+r") == 0 ? "run-end encoded values"
                      : format[0] == '+'        ? "lists or other nested values"
                                                : "binary values");
}

static hbk_status describe(const struct ArrowSchema *schema, hbk_arena *arena, hbk_array *array,
                           hbk_error *error) {
    *array = describe_format(schema->format);
    if (!schema->dictionary)
        return HBK_OK;
    hbk_array *values;
    HBK_TRY(HBK_NEW(arena, values, 1, error));
    HBK_TRY(describe(schema->dictionary, arena, values, error));
    array->dictionary = values;
    if (values->storage == HBK_STORED_UNREADABLE)
        *array = *values;
    return HBK_OK;
}

/* Points a described array at its values. */
static hbk_status bind(hbk_array *array, const struct ArrowArray *data, int64_t offset,
                       hbk_arena *arena, hbk_error *error) {
    if (array->storage == HBK_STORED_UNREADABLE || array->storage == HBK_STORED_NOTHING)
        return HBK_OK;
    if (data->n_buffers < 2 || (array->dictionary && !data->dictionary))
        return HBK_FAIL(error, HBK_BAD_DATA, "an Arrow array does not match its schema");
    array->offset = (size_t)(data->offset + offset);
    array->validity = data->null_count ? data->buffers[0] : NULL;
    array->values = data->buffers[1];
    array->buffers = data->buffers + 2;
    if (!array->dictionary)
        return HBK_OK;
    hbk_array *values;
    HBK_TRY(HBK_NEW(arena, values, 1, error));
    *values = *array->dictionary;
    array->dictionary = values;
    return bind(values, data->dictionary, 0, arena, error);
}

static hbk_status fail_stream(const arrow_reader *reader, hbk_error *error) {
    const char *cause = reader->stream->get_last_error(reader->stream);
    return HBK_FAIL(error, HBK_BAD_DATA, "%s: cannot read: %s", reader->origin,
                    cause ? cause : "the Arrow stream failed");
}

static void release_batch(void *held) {
    struct ArrowArray *batch = held;
    batch->release(batch);
}

static hbk_status fetch(void *state, hbk_slab *slab, hbk_error *error) {
    const arrow_reader *reader = state;
    struct ArrowArray *batch;
    HBK_TRY(HBK_NEW(&slab->arena, batch, 1, error));
    if (reader->stream->get_next(reader->stream, batch) != 0)
        return fail_stream(reader, error);
    if (!batch->release)
        return HBK_OK;
    slab->release = release_batch;
    slab->held = batch;
    slab->rows = (size_t)batch->length;
    if (reader->is_table && (batch->n_children != reader->child_count || batch->null_count > 0))
        return HBK_FAIL(error, HBK_BAD_DATA,
                        "%s: a batch has null rows, or not its schema's columns", reader->origin);
    HBK_TRY(HBK_NEW(&slab->arena, slab->arrays, reader->column_count, error));
    for (size_t c = 0; c < reader->column_count; c++) {
        slab->arrays[c] = reader->columns[c];
        HBK_TRY(bind(&slab->arrays[c],
                     reader->is_table ? batch->children[reader->children[c]] : batch,
                     reader->is_table ? batch->offset : 0, &slab->arena, error));
    }
    return HBK_OK;
}

static void release_stream(void *state) {
    const arrow_reader *reader = state;
    reader->stream->release(reader->stream);
}

static hbk_status read_schema(arrow_reader *reader, const struct ArrowSchema *schema,
                              hbk_arena *arena, hbk_producer *producer, hbk_error *error) {
    reader->is_table = strcmp(schema->format, "+s") == 0;
    reader->child_count = reader->is_table ? schema->n_children : 1;
    const size_t most = (size_t)reader->child_count;
    const char **names;
    HBK_TRY(HBK_NEW(arena, names, most, error));
    HBK_TRY(HBK_NEW(arena, reader->children, most, error));
    HBK_TRY(HBK_NEW(arena, reader->columns, most, error));
    for (size_t child = 0; child < most; child++) {
        const struct ArrowSchema *field = reader->is_table ? schema->children[child] : schema;
        const char *name = field->name ? field->name : "";
        /* pandas' unnamed index, which as a feature would leak the rows' order. */
        if (strncmp(name, "__index_level_", strlen("__index_level_")) == 0)
            continue;
        const size_t c = reader->column_count++;
        reader->children[c] = child;
        names[c] = name[0] ? hbk_arena_text(arena, name, strlen(name))
                           : hbk_arena_format(arena, "c%zu", c + 1);
        if (!names[c])
            return HBK_OUT_OF_MEMORY(error);
        HBK_TRY(describe(field, arena, &reader->columns[c], error));
    }
    *producer = (hbk_producer){reader->origin, reader->column_count, names, reader->columns,
                               fetch,          .state = reader};
    return HBK_OK;
}

hbk_status hbk_arrow_source_open(const hbk_job *job, struct ArrowArrayStream *stream,
                                 const char *origin, bool owned, hbk_source **source,
                                 hbk_error *error) {
    if (!stream->release)
        return HBK_FAIL(error, HBK_BAD_USAGE, "%s: the Arrow stream has been released", origin);
    hbk_arena arena = {0};
    struct ArrowSchema schema = {0};
    arrow_reader *reader;
    hbk_producer producer;
    hbk_status status;
    HBK_TRY_OR_CLEANUP(HBK_NEW(&arena, reader, 1, error));
    *reader = (arrow_reader){stream, origin};
    if (stream->get_schema(stream, &schema) != 0)
        HBK_TRY_OR_CLEANUP(fail_stream(reader, error));
    HBK_TRY_OR_CLEANUP(read_schema(reader, &schema, &arena, &producer, error));
    schema.release(&schema);
    producer.close = owned ? release_stream : NULL;
    return hbk_array_source_open(job, &producer, &arena, source, error);
cleanup:
    if (schema.release)
        schema.release(&schema);
    if (owned)
        stream->release(stream);
    hbk_arena_free(&arena);
    return status;
}
