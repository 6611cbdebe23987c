#include "sample/copy.h"

#include <strings.h>

enum {
    ROWS_AT_ONCE = 1 << 16
};

static hbk_status find_or_none(const hbk_source *source, const char *name, size_t *column,
                               hbk_error *error) {
    *column = SIZE_MAX;
    return name ? hbk_source_find(source, name, column, error) : HBK_OK;
}

hbk_status hbk_copy_want(hbk_copy *copy, const hbk_source *source, hbk_scope *scope,
                         hbk_error *error) {
    size_t replaced, dropped;
    HBK_TRY(find_or_none(source, copy->replaces, &replaced, error));
    HBK_TRY(find_or_none(source, copy->dropped, &dropped, error));
    copy->first_column = scope->count;
    HBK_TRY(HBK_RESERVE(scope->arena, scope->wants, scope->capacity,
                        scope->count + source->column_count, error));
    for (size_t c = 0; c < source->column_count; c++) {
        const bool clashes = strcasecmp(source->names[c], copy->added) == 0;
        if (clashes && c != replaced && c != dropped)
            return HBK_FAIL(error, HBK_BAD_DATA,
                            "%s has a column '%s' already; %sgive the new one a name with --into",
                            source->origin, source->names[c],
                            strcmp(copy->added, "weight") == 0 ? "build on it with --weight, or "
                                                               : "");
        if (!clashes && c != dropped)
            scope->wants[scope->count++] = hbk_source_verbatim(source, c);
    }
    return HBK_OK;
}

hbk_table hbk_copied_columns(const hbk_copy *copy, const hbk_table *batch) {
    hbk_table copied = *batch;
    copied.columns += copy->first_column;
    copied.column_count -= copy->first_column;
    return copied;
}

static hbk_status write_piece(const hbk_copy *copy, const hbk_table *copied, const uint32_t *rows,
                              hbk_table piece, hbk_column added, hbk_arena *arena,
                              hbk_error *error) {
    HBK_TRY(HBK_NEW(arena, piece.columns, piece.column_count, error));
    for (size_t c = 0; c < copied->column_count; c++)
        HBK_TRY(hbk_column_take(&copied->columns[c], rows, piece.rows, arena, &piece.columns[c],
                                error));
    piece.columns[copied->column_count] = added;
    return copy->sink->write(copy->sink, &piece, error);
}

hbk_status hbk_copy_write(const hbk_copy *copy, const hbk_table *copied, const uint32_t *rows,
                          double *values, size_t count, hbk_error *error) {
    hbk_status status = HBK_OK;
    /* Even with no rows one piece is written, since it fixes the columns. */
    for (size_t done = 0; copy->sink && status == HBK_OK && (done < count || done == 0);
         done += ROWS_AT_ONCE) {
        hbk_arena arena = {0};
        const hbk_table piece = {HBK_MIN(ROWS_AT_ONCE, count - done), copied->column_count + 1};
        status = write_piece(copy, copied, rows + done, piece,
                             (hbk_column){copy->added, HBK_NUMBER, values + done}, &arena, error);
        hbk_arena_free(&arena);
    }
    return status;
}
