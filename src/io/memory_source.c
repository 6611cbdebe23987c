#include "io/memory_source.h"

#include "io/array_source.h"

#include <stdatomic.h>
#include <stdio.h>

static hbk_status fetch_once(void *state, hbk_slab *slab, hbk_error *error) {
    hbk_slab *only = state;
    (void)error;
    *slab = *only;
    *only = (hbk_slab){0};
    return HBK_OK;
}

/* The caller fills in the names and the arrays. */
static hbk_status start_producer(size_t rows, size_t columns, hbk_arena *arena,
                                 hbk_producer *producer, hbk_error *error) {
    hbk_slab *only;
    const char **names;
    HBK_TRY(HBK_NEW(arena, only, 1, error));
    HBK_TRY(HBK_NEW(arena, only->arrays, columns, error));
    HBK_TRY(HBK_NEW(arena, names, columns, error));
    only->rows = rows;
    *producer = (hbk_producer){"data", columns, names, only->arrays, fetch_once, .state = only};
    return HBK_OK;
}

hbk_status hbk_memory_source_open(const hbk_job *job, const hbk_table *table, hbk_source **source,
                                  hbk_error *error) {
    hbk_arena arena = {0};
    hbk_producer producer;
    hbk_status status;
    HBK_TRY_OR_CLEANUP(start_producer(table->rows, table->column_count, &arena, &producer, error));
    for (size_t c = 0; c < table->column_count; c++) {
        ((const char **)producer.names)[c] = table->columns[c].name;
        ((hbk_array *)producer.columns)[c] = hbk_array_of_column(&table->columns[c]);
    }
    producer.origin = table->origin ? table->origin : producer.origin;
    producer.first_row = table->first_row;
    producer.lines = table->lines;
    status = hbk_array_source_open(job, &producer, &arena, source, error);
cleanup:
    hbk_arena_free(&arena);
    return status;
}

enum {
    TASK_VALUES = 1 << 18
};

typedef struct infinity_search {
    hbk_array values;
    size_t count;
    atomic_bool found;
} infinity_search;

static hbk_status search_values(void *shared, size_t index, size_t worker, hbk_error *error) {
    infinity_search *search = shared;
    const size_t start = index * TASK_VALUES;
    (void)worker;
    (void)error;
    if (hbk_array_has_infinity(&search->values, start, HBK_MIN(search->count - start, TASK_VALUES)))
        search->found = true;
    return HBK_OK;
}

/* Columns of float32 by rows are lent only if finite, which one sweep finds out for them all. */
static hbk_status find_finite(const hbk_job *job, const hbk_matrix *matrix, bool *finite,
                              hbk_error *error) {
    *finite = false;
    if (!matrix->is_float32 || !matrix->rows || matrix->column_stride != 1 ||
        matrix->row_stride > 4 * matrix->columns)
        return HBK_OK;
    infinity_search search = {{HBK_STORED_FLOAT32, matrix->values, .stride = 1},
                              (matrix->rows - 1) * matrix->row_stride + matrix->columns};
    HBK_TRY(hbk_parallel(job->context, NULL, (search.count + TASK_VALUES - 1) / TASK_VALUES,
                         search_values, &search, error));
    *finite = !search.found;
    return HBK_OK;
}

static hbk_status add_matrix(const hbk_job *job, const hbk_matrix *matrix, size_t first,
                             hbk_arena *arena, const hbk_producer *producer, hbk_error *error) {
    bool finite;
    char(*numbered)[24];
    HBK_TRY(find_finite(job, matrix, &finite, error));
    HBK_TRY(HBK_NEW(arena, numbered, matrix->columns, error));
    const size_t size = matrix->is_float32 ? sizeof(float) : sizeof(double);
    for (size_t c = 0; c < matrix->columns; c++) {
        if (!matrix->names)
            snprintf(numbered[c], sizeof numbered[c], "c%zu", first + c + 1);
        ((const char **)producer->names)[first + c] =
            matrix->names ? matrix->names[c] : numbered[c];
        ((hbk_array *)producer->columns)[first + c] =
            (hbk_array){.storage = matrix->is_float32 ? HBK_STORED_FLOAT32 : HBK_STORED_FLOAT64,
                        .values = (const char *)matrix->values + c * matrix->column_stride * size,
                        .stride = matrix->row_stride,
                        .is_finite = finite};
    }
    return HBK_OK;
}

hbk_status hbk_matrix_source_open(const hbk_job *job, const hbk_matrix *matrix, hbk_source **source,
                                  hbk_error *error) {
    size_t columns = matrix->columns;
    for (const hbk_matrix *part = matrix->beside; part; part = part->beside) {
        if (part->rows != matrix->rows)
            return HBK_FAIL(error, HBK_BAD_DATA, "data has %zu rows, but what is beside it has %zu",
                            matrix->rows, part->rows);
        columns += part->columns;
    }
    hbk_arena arena = {0};
    hbk_producer producer;
    hbk_status status;
    HBK_TRY_OR_CLEANUP(start_producer(matrix->rows, columns, &arena, &producer, error));
    for (size_t first = 0; matrix; first += matrix->columns, matrix = matrix->beside)
        HBK_TRY_OR_CLEANUP(add_matrix(job, matrix, first, &arena, &producer, error));
    status = hbk_array_source_open(job, &producer, &arena, source, error);
cleanup:
    hbk_arena_free(&arena);
    return status;
}
