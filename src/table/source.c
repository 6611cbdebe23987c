#include "table/source.h"

#include "table/canonical.h"

#include <stdio.h>

static size_t count_exact(const hbk_source *source, const char *name, size_t *column) {
    size_t matches = 0;
    for (size_t c = 0; c < source->column_count; c++)
        if (source->names[c][0] == name[0] && strcmp(source->names[c], name) == 0 && !matches++)
            *column = c;
    return matches;
}

static size_t count_alike(const hbk_source *source, const char *name, size_t *column) {
    size_t matches = 0;
    hbk_level_buffer buffers[2];
    const hbk_text wanted = hbk_folded(hbk_text_of(name), &buffers[0]);
    for (size_t c = 0; c < source->column_count; c++)
        if (hbk_same_text(hbk_folded(hbk_text_of(source->names[c]), &buffers[1]), wanted) &&
            !matches++)
            *column = c;
    return matches;
}

static hbk_status fail_unknown(const hbk_source *source, const char *name, hbk_error *error) {
    hbk_suggestion suggestion = {.typed = name};
    for (size_t c = 0; c < source->column_count; c++)
        hbk_suggestion_offer(&suggestion, source->names[c]);
    const bool numbered = name[0] == 'c' && name[1] && !name[1 + strspn(name + 1, "0123456789")];
    if (numbered && !source->stored && strcmp(source->names[0], "c1") != 0)
        return HBK_FAIL(error, HBK_BAD_DATA,
                        "%s has no column '%s'; if its first line is a row, add --no-header",
                        source->origin, name);
    if (suggestion.best)
        return HBK_FAIL(error, HBK_BAD_DATA, "%s has no column '%s'; did you mean '%s'?",
                        source->origin, name, suggestion.best);
    enum {
        MOST_LISTED = 8
    };
    char list[400] = "";
    for (size_t c = 0, used = 0; c < HBK_MIN(source->column_count, MOST_LISTED); c++)
        used += (size_t)snprintf(list + used, sizeof list - used, "%s%.40s", c ? ", " : "",
                                 source->names[c]);
    return HBK_FAIL(error, HBK_BAD_DATA, "%s has no column '%s'; it has %s%s", source->origin, name,
                    list, source->column_count > MOST_LISTED ? ", ..." : "");
}

hbk_status hbk_source_find(const hbk_source *source, const char *name, size_t *column,
                           hbk_error *error) {
    size_t matches = count_exact(source, name, column);
    if (!matches)
        matches = count_alike(source, name, column);
    if (matches > 1)
        return HBK_FAIL(error, HBK_BAD_DATA, "%s has %zu columns named '%s'", source->origin,
                        matches, name);
    return matches ? HBK_OK : fail_unknown(source, name, error);
}

hbk_want hbk_source_verbatim(const hbk_source *source, size_t column) {
    return (hbk_want){.name = source->names[column],
                      .type = source->stored ? source->stored[column] : HBK_TEXT,
                      .floats_allowed = true,
                      .exact = true};
}

static hbk_status resolve(hbk_source *source, const hbk_want *wants, size_t count,
                          hbk_selection *selection, hbk_error *error) {
    hbk_want *kept;
    size_t *columns;
    HBK_TRY(HBK_NEW(&source->arena, kept, count, error));
    HBK_TRY(HBK_NEW(&source->arena, columns, count, error));
    for (size_t i = 0; i < count; i++) {
        HBK_TRY(hbk_source_find(source, wants[i].name, &columns[i], error));
        kept[i] = wants[i];
        kept[i].name = source->names[columns[i]];
        if (kept[i].type == HBK_ANY && source->declared)
            kept[i].type = source->declared[columns[i]];
    }
    *selection = (hbk_selection){kept, columns, count};
    return HBK_OK;
}

hbk_status hbk_source_select(hbk_source *source, const hbk_want *wants, size_t count,
                             hbk_error *error) {
    hbk_selection selection;
    HBK_TRY(resolve(source, wants, count, &selection, error));
    for (size_t i = 0; i < count; i++)
        if (selection.wants[i].type == HBK_ANY)
            return HBK_FAIL(error, HBK_BAD_USAGE, "column '%s' needs a type to be read in batches",
                            wants[i].name);
    return source->methods->select(source, selection, error);
}

hbk_status hbk_source_next(hbk_source *source, const hbk_table **batch, hbk_error *error) {
    return source->methods->next(source, batch, error);
}

hbk_status hbk_source_read_all(hbk_source *source, const hbk_want *wants, size_t count,
                               hbk_table *table, hbk_error *error) {
    hbk_selection selection;
    HBK_TRY(resolve(source, wants, count, &selection, error));
    return source->methods->read_all(source, selection, table, error);
}

void hbk_source_close(hbk_source *source) {
    if (!source)
        return;
    if (source->methods && source->methods->close)
        source->methods->close(source);
    hbk_arena_free(&source->arena);
}
