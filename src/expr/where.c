#include "expr/where.h"

#include "expr/formula.h"
#include "report/cell.h"

#include <math.h>

/* The levels of one category that the kept rows have. */
typedef struct kept_levels {
    hbk_dictionary levels;
    int32_t *codes; /* by the inner source's code; HBK_MISSING_CODE until the level is met */
    size_t count, capacity;
} kept_levels;

typedef struct where_source {
    hbk_source source;
    hbk_source *inner;
    hbk_result *result;
    const char *condition;
    const hbk_formula *formula;
    hbk_scope scope;
    hbk_selection selection;
    kept_levels *categories; /* one for each selected column */
    size_t rows, kept, undecided;
    bool ended;
    hbk_table batch;
    hbk_arena batch_arena;
} where_source;

/* The inner source is asked for the condition's columns, and then the reader's. */
static hbk_status join_wants(where_source *where, hbk_selection selection, hbk_want **wants,
                             size_t *count, hbk_error *error) {
    const size_t own = where->scope.count;
    *count = own + selection.count;
    where->selection = selection;
    HBK_TRY(HBK_NEW(&where->source.arena, where->categories, selection.count, error));
    HBK_TRY(HBK_NEW(&where->source.arena, *wants, *count, error));
    for (size_t i = 0; i < *count; i++)
        (*wants)[i] = i < own ? where->scope.wants[i] : selection.wants[i - own];
    return HBK_OK;
}

static hbk_status renumber(kept_levels *kept, hbk_arena *arena, hbk_column *column, size_t rows,
                           hbk_error *error) {
    HBK_TRY(HBK_RESERVE(arena, kept->codes, kept->capacity, column->levels->count, error));
    while (kept->count < column->levels->count)
        kept->codes[kept->count++] = HBK_MISSING_CODE;
    for (size_t row = 0; row < rows; row++) {
        if (column->codes[row] < 0)
            continue;
        int32_t *code = &kept->codes[column->codes[row]];
        if (*code < 0)
            HBK_TRY(
                hbk_dictionary_add(&kept->levels, arena, hbk_text_at(column, row), code, error));
        column->codes[row] = *code;
    }
    column->levels = &kept->levels;
    return HBK_OK;
}

static hbk_status filter(where_source *where, const hbk_table *all, hbk_error *error) {
    hbk_arena *arena = &where->batch_arena;
    hbk_arena_free(arena);
    double *holds;
    uint32_t *rows;
    HBK_TRY(HBK_NEW_UNSET(arena, holds, all->rows, error));
    HBK_TRY(HBK_NEW_UNSET(arena, rows, all->rows, error));
    HBK_TRY(hbk_formula_evaluate(where->formula, all, holds, error));
    size_t kept = 0, undecided = 0;
    for (size_t row = 0; row < all->rows; row++) {
        rows[kept] = (uint32_t)row;
        kept += holds[row] == 1;
        undecided += isnan(holds[row]) != 0;
    }
    hbk_arena_release(arena, holds);
    where->rows += all->rows;
    where->kept += kept;
    where->undecided += undecided;

    hbk_table wanted = *all;
    wanted.columns += where->scope.count;
    wanted.column_count -= where->scope.count;
    HBK_TRY(hbk_table_take(&wanted, rows, kept, arena, &where->batch, error));
    hbk_arena_release(arena, rows);
    for (size_t c = 0; c < wanted.column_count; c++)
        if (wanted.columns[c].type == HBK_CATEGORY && !where->selection.wants[c].levels)
            HBK_TRY(renumber(&where->categories[c], &where->source.arena, &where->batch.columns[c],
                             kept, error));
    return HBK_OK;
}

static hbk_status end(where_source *where, hbk_error *error) {
    if (where->rows && !where->kept)
        return HBK_FAIL(error, HBK_BAD_DATA, "%s: --where %.*s holds for none of its %s rows",
                        where->source.origin, HBK_QUOTE(hbk_text_of(where->condition)),
                        hbk_readable((double)where->rows).text);
    if (where->undecided && !where->ended)
        hbk_finding(where->result, "where_missing", HBK_NOTE, NULL,
                    "--where left out %s of %s rows because a value that it needs is missing.",
                    hbk_readable((double)where->undecided).text,
                    hbk_readable((double)where->rows).text);
    where->ended = true;
    return HBK_OK;
}

static hbk_status where_select(hbk_source *source, hbk_selection selection, hbk_error *error) {
    where_source *where = (where_source *)source;
    hbk_want *wants;
    size_t count;
    HBK_TRY(join_wants(where, selection, &wants, &count, error));
    return hbk_source_select(where->inner, wants, count, error);
}

static hbk_status where_next(hbk_source *source, const hbk_table **batch, hbk_error *error) {
    where_source *where = (where_source *)source;
    do {
        HBK_TRY(hbk_source_next(where->inner, batch, error));
        if (!*batch)
            return end(where, error);
        HBK_TRY(filter(where, *batch, error));
    } while (where->batch.rows == 0);
    *batch = &where->batch;
    return HBK_OK;
}

static hbk_status where_read_all(hbk_source *source, hbk_selection selection, hbk_table *table,
                                 hbk_error *error) {
    where_source *where = (where_source *)source;
    hbk_want *wants;
    size_t count;
    hbk_table all;
    HBK_TRY(join_wants(where, selection, &wants, &count, error));
    HBK_TRY(hbk_source_read_all(where->inner, wants, count, &all, error));
    HBK_TRY(filter(where, &all, error));
    *table = where->batch;
    return end(where, error);
}

static void where_close(hbk_source *source) {
    hbk_arena_free(&((where_source *)source)->batch_arena);
}

hbk_status hbk_where_open(const hbk_job *job, hbk_source *inner, const char *condition,
                          hbk_source **source, hbk_error *error) {
    static const hbk_source_methods methods = {where_select, where_next, where_read_all,
                                               where_close};
    hbk_arena arena = {0};
    where_source *where;
    HBK_TRY(HBK_NEW(&arena, where, 1, error));
    *where = (where_source){.source = *inner,
                            .inner = inner,
                            .result = job->result,
                            .condition = condition,
                            .scope = {&where->source.arena}};
    where->source.methods = &methods;
    where->source.arena = arena;
    const hbk_status status = hbk_formula_of_option("--where", condition, HBK_FORMULA_CONDITION,
                                                    &where->scope, &where->formula, error);
    if (status == HBK_OK)
        *source = &where->source;
    else
        hbk_source_close(&where->source);
    return status;
}
