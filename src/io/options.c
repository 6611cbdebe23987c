#include "io/options.h"

#include <math.h>

#define FIELD(name) offsetof(hbk_read_options, name)

const hbk_option hbk_read_options_declared[] = {
    {"where", HBK_OPTION_TEXT, FIELD(where), "EXPR", "keep only the rows where this holds"},
    {"no-header", HBK_OPTION_FLAG, FIELD(no_header), NULL,
     "the first line is a row; name the columns c1, c2, ..."},
    {"header", HBK_OPTION_FLAG, FIELD(header), NULL,
     "the first line names the columns, even if it looks like a row"},
    {"separator", HBK_OPTION_TEXT, FIELD(separator), "CHAR",
     "one character, 'tab' or 'space'; without it, found from the first lines"},
    {"encoding", HBK_OPTION_TEXT, FIELD(encoding), "NAME",
     "such as windows-1252 or utf-16, for a file that is not UTF-8"},
    {"skip", HBK_OPTION_INTEGER, FIELD(skip), "N", "how many lines come before the table",
     .fallback = "0", .most = INFINITY},
    {"decimal", HBK_OPTION_TEXT, FIELD(decimal), ".|,",
     "the decimal mark; the other one then separates thousands"},
    {"missing", HBK_OPTION_REPEATED, FIELD(missing), "TEXT",
     "a cell that means missing, beside empty, NA, null, ? and the like"},
    {"date-format", HBK_OPTION_TEXT, FIELD(date_format), "FORMAT",
     "such as %d/%m/%Y; for times that are numbers, unix, unix-ms, unix-us, unix-ns or excel"},
    {"type", HBK_OPTION_REPEATED, FIELD(types), "COL=TYPE",
     "read a column as number, category, text or time"},
    {0},
};

hbk_status hbk_read_spelling(const hbk_read_options *options, hbk_spelling *spelling,
                             hbk_error *error) {
    const char *decimal = options->decimal;
    if (decimal && strcmp(decimal, ".") != 0 && strcmp(decimal, ",") != 0)
        return HBK_FAIL(error, HBK_BAD_USAGE, "decimal: '%s' is neither '.' nor ','", decimal);
    const hbk_time_unit *unit = hbk_time_unit_named(options->date_format);
    *spelling = (hbk_spelling){decimal ? decimal[0] : 0, unit ? NULL : options->date_format,
                               options->missing, unit};
    return HBK_OK;
}

static hbk_status declare(hbk_source *source, const char *pair, hbk_type *declared,
                          hbk_error *error) {
    const char *equals = strrchr(pair, '=');
    hbk_type type = HBK_NUMBER;
    while (equals && type <= HBK_TIME && strcmp(equals + 1, hbk_type_name(type)) != 0)
        type++;
    if (!equals || type > HBK_TIME)
        return HBK_FAIL(error, HBK_BAD_USAGE, "type: '%s' is not COL=number|category|text|time",
                        pair);
    const char *name = hbk_arena_text(&source->arena, pair, (size_t)(equals - pair));
    if (!name)
        return HBK_OUT_OF_MEMORY(error);
    size_t column;
    HBK_TRY(hbk_source_find(source, name, &column, error));
    declared[column] = type;
    return HBK_OK;
}

hbk_status hbk_declare_types(const hbk_read_options *options, hbk_source *source,
                             hbk_error *error) {
    hbk_type *declared;
    HBK_TRY(HBK_NEW(&source->arena, declared, source->column_count, error));
    for (size_t c = 0; c < source->column_count; c++)
        declared[c] = HBK_ANY;
    for (size_t i = 0; i < options->types.count; i++)
        HBK_TRY(declare(source, options->types.items[i], declared, error));
    source->declared = declared;
    return HBK_OK;
}
