#include "io/convert.h"

#include <math.h>

/* A task takes these rows of every column, so that a matrix by rows passes the cache once. */
enum {
    PART_ROWS = 2048,
    ROWS_WORTH_THREADS = 4096
};

typedef struct hbk_convert_scratch {
    double numbers[PART_ROWS];
    hbk_text texts[PART_ROWS];
    hbk_printed room[PART_ROWS];
} scratch;

typedef struct conversion {
    hbk_converter *converter;
    const hbk_stretch *stretches;
    size_t stretch_count, part_count;
    hbk_table *table;
} conversion;

hbk_status hbk_converter_select(hbk_converter *converter, hbk_selection selection,
                                hbk_error *error) {
    converter->selection = selection;
    converter->previewed = false;
    if (!converter->scratch)
        HBK_TRY(HBK_NEW_UNSET(&converter->arena, converter->scratch,
                              hbk_threads(converter->job->context), error));
    HBK_TRY(HBK_NEW(&converter->arena, converter->lent, selection.count, error));
    return hbk_builders_start(&converter->builders, converter->job, &converter->spelling,
                              selection.wants, selection.count, error);
}

static hbk_cells cells_of(const hbk_builder *builder, const hbk_array *array, size_t start,
                          size_t rows, scratch *own) {
    const hbk_text null = hbk_text_of(builder->want.levels ? HBK_NULL_LEVEL : "");
    hbk_array_texts(array, start, rows, null, own->texts, own->room);
    return (hbk_cells){.count = rows, .texts = own->texts};
}

static void preview(hbk_converter *converter, const hbk_stretch *first) {
    for (size_t i = 0; i < converter->selection.count; i++) {
        hbk_builder *builder = &converter->builders.each[i];
        const hbk_array *array = &first->arrays[converter->selection.columns[i]];
        const hbk_type stored = hbk_array_type(array), wanted = builder->want.type;
        if (wanted == HBK_ANY && stored != HBK_TEXT) {
            builder->column.type = stored;
            builder->guessed = true;
        } else if (!hbk_array_is_numeric(array) && (wanted == HBK_ANY || wanted == HBK_KEY)) {
            const hbk_cells cells =
                cells_of(builder, array, first->start, HBK_MIN(first->rows, HBK_NA_SAMPLE),
                         converter->scratch);
            hbk_builder_preview(builder, &cells);
        }
    }
    converter->previewed = true;
}

static bool holds_values(const hbk_builder *builder) {
    return builder->column.type == HBK_NUMBER || builder->column.type == HBK_TIME;
}

/* Numbers that are wanted as times may be in any unit, or be a date's digits. */
static bool holds_coded_times(const hbk_builder *builder, const hbk_array *array) {
    return builder->column.type == HBK_TIME && !array->is_time && !builder->want.only_ordered;
}

static bool is_read_as_text(const hbk_builder *builder, const hbk_array *array) {
    return holds_coded_times(builder, array) &&
           (builder->spelling->date_format || builder->spelling->time_unit);
}

static bool can_lend_values(const hbk_builder *builder, const hbk_array *array,
                            const hbk_stretch *stretch) {
    const bool is_float32 = array->storage == HBK_STORED_FLOAT32;
    const bool suits = is_float32 ? builder->want.floats_allowed
                                  : array->storage == HBK_STORED_FLOAT64 && array->stride == 1;
    return suits && !holds_coded_times(builder, array) && !array->validity &&
           !builder->spelling->missing.count &&
           (uintptr_t)array->values % (is_float32 ? sizeof(float) : sizeof(double)) == 0 &&
           (array->is_finite || !hbk_array_has_infinity(array, stretch->start, stretch->rows));
}

static hbk_status try_lending(void *shared, size_t index, size_t worker, hbk_error *error) {
    const conversion *job = shared;
    const hbk_converter *converter = job->converter;
    const hbk_builder *builder = &converter->builders.each[index];
    const hbk_array *array = &job->stretches->arrays[converter->selection.columns[index]];
    const hbk_column *own = array->column;
    hbk_column view = {.type = builder->column.type, .stride = array->stride};
    (void)worker;
    (void)error;
    if (holds_values(builder) && can_lend_values(builder, array, job->stretches)) {
        if (array->storage == HBK_STORED_FLOAT32)
            view.floats = array->values;
        else
            view.numbers = (double *)array->values;
    } else if (!holds_values(builder) && own && own->type == view.type &&
               (!builder->want.levels || builder->want.levels == own->levels)) {
        view = *own;
    } else {
        return HBK_OK;
    }
    view.name = builder->column.name;
    job->table->columns[index] = hbk_column_from(&view, array->offset + job->stretches->start);
    converter->lent[index] = true;
    return HBK_OK;
}

static hbk_status fill_values(hbk_builder *builder, const hbk_array *array, size_t start,
                              hbk_piece piece, const hbk_table *place, hbk_error *error) {
    double *numbers = builder->column.numbers + piece.first_row;
    const bool exact = hbk_array_numbers(array, start, piece.rows, numbers);
    if (!exact && builder->want.exact) {
        size_t row = 0;
        while (!(fabs(numbers[row]) >= 0x1p53))
            row++;
        return HBK_FAIL_AT(error, place, row, builder->column.name,
                           "a whole number is too long to be passed on exactly; make the column "
                           "one of strings");
    }
    if (!exact && builder->guessed)
        builder->refuted = true;
    hbk_builder_screen(builder, numbers, piece.rows);
    return HBK_OK;
}

/* Whether the numbers, as doubles, give the levels that the array's own text would. */
static bool read_as_levels(hbk_builder *builder, const hbk_array *array, size_t start, size_t rows,
                           double *numbers) {
    if (hbk_array_type(array) != HBK_NUMBER || !hbk_array_numbers(array, start, rows, numbers))
        return false;
    hbk_builder_screen(builder, numbers, rows);
    bool alike = true;
    for (size_t i = 0; array->storage == HBK_STORED_FLOAT32 && i < rows; i++)
        alike &= !(fabs(numbers[i]) >= 0x1p24) &&
                 !(fabs(numbers[i] + 0x1.8p52 - 0x1.8p52 - numbers[i]) > 0);
    return alike;
}

static hbk_status convert_part(void *shared, size_t index, size_t worker, hbk_error *error) {
    const conversion *job = shared;
    const hbk_converter *converter = job->converter;
    const hbk_stretch *part = &converter->parts[index];
    converter->pieces[index].worker = worker;
    const hbk_piece piece = converter->pieces[index];
    const hbk_table place = {.origin = job->table->origin,
                             .first_row = job->table->first_row + piece.first_row,
                             .lines =
                                 job->table->lines ? job->table->lines + piece.first_row : NULL};
    scratch *own = &converter->scratch[worker];
    for (size_t i = 0; i < converter->selection.count; i++) {
        hbk_builder *builder = &converter->builders.each[i];
        const hbk_array *array = &part->arrays[converter->selection.columns[i]];
        if (converter->lent[i])
            continue;
        if (holds_values(builder) && hbk_array_is_numeric(array) &&
            !is_read_as_text(builder, array)) {
            HBK_TRY(fill_values(builder, array, part->start, piece, &place, error));
        } else if (!holds_values(builder) && builder->column.type != HBK_TEXT &&
                   read_as_levels(builder, array, part->start, part->rows, own->numbers)) {
            HBK_TRY(hbk_builder_fill_from_numbers(builder, piece, own->numbers, error));
        } else {
            const hbk_cells cells = cells_of(builder, array, part->start, part->rows, own);
            HBK_TRY(hbk_builder_fill(builder, piece, &cells, &place, error));
        }
    }
    return HBK_OK;
}

static hbk_status finish_column(void *shared, size_t index, size_t worker, hbk_error *error) {
    const conversion *job = shared;
    hbk_builder *builder = &job->converter->builders.each[index];
    (void)worker;
    if (job->converter->lent[index])
        return HBK_OK;
    HBK_TRY(hbk_builder_finish(builder, job->converter->pieces, job->part_count, job->table->origin,
                               error));
    job->table->columns[index] = builder->column;
    return HBK_OK;
}

static hbk_status cut_into_parts(conversion *job, hbk_error *error) {
    hbk_converter *converter = job->converter;
    const size_t most = job->table->rows / PART_ROWS + job->stretch_count;
    HBK_TRY(
        HBK_RESERVE(&converter->arena, converter->parts, converter->parts_capacity, most, error));
    HBK_TRY(
        HBK_RESERVE(&converter->arena, converter->pieces, converter->pieces_capacity, most, error));
    for (size_t s = 0, first_row = 0; s < job->stretch_count; s++) {
        const hbk_stretch *whole = &job->stretches[s];
        for (size_t done = 0; done < whole->rows; done += PART_ROWS) {
            const size_t rows = HBK_MIN(whole->rows - done, PART_ROWS);
            converter->parts[job->part_count] =
                (hbk_stretch){whole->arrays, whole->start + done, rows};
            converter->pieces[job->part_count++] =
                (hbk_piece){.first_row = first_row, .rows = rows};
            first_row += rows;
        }
    }
    return HBK_OK;
}

static hbk_status run_tasks(conversion *job, size_t count, hbk_task *task, hbk_error *error) {
    if (job->table->rows >= ROWS_WORTH_THREADS)
        return hbk_parallel(job->converter->job->context, NULL, count, task, job, error);
    for (size_t i = 0; i < count; i++)
        HBK_TRY(task(job, i, 0, error));
    return HBK_OK;
}

hbk_status hbk_convert(hbk_converter *converter, const hbk_stretch *stretches, size_t count,
                       hbk_table *table, hbk_error *error) {
    const size_t columns = converter->selection.count;
    conversion job = {converter, stretches, count, .table = table};
    if (!converter->previewed)
        preview(converter, stretches);
    memset(converter->lent, 0, columns * sizeof *converter->lent);
    if (count == 1)
        HBK_TRY(run_tasks(&job, columns, try_lending, error));
    if (!memchr(converter->lent, false, columns))
        return HBK_OK;
    HBK_TRY(hbk_builders_reserve(&converter->builders, table->rows, 0, error));
    HBK_TRY(cut_into_parts(&job, error));
    HBK_TRY(run_tasks(&job, job.part_count, convert_part, error));
    return run_tasks(&job, columns, finish_column, error);
}

void hbk_converter_free(hbk_converter *converter) {
    hbk_builders_free(&converter->builders);
    hbk_arena_free(&converter->arena);
}
