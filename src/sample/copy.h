/* Writing some rows of a table out again, unchanged but for one new column. */
#ifndef HBK_SAMPLE_COPY_H
#define HBK_SAMPLE_COPY_H

#include "expr/formula.h"
#include "table/sink.h"

/* The entry for `--into`, in the table of a struct with the member `const char *into`. */
#define HBK_INTO(options_type, name)                                                               \
    {                                                                                              \
        "into", HBK_OPTION_TEXT, offsetof(options_type, into), "COL", "the new column's name",     \
            .fallback = (name)                                                                     \
    }

typedef struct hbk_copy {
    const char *added;
    const char *replaces; /* a column that may have the new one's name, or NULL */
    const char *dropped;  /* a column to leave out, or NULL */
    hbk_sink *sink;       /* NULL writes nothing */
    size_t first_column;  /* set by `hbk_copy_want` */
} hbk_copy;

/* Adds the source's columns to the scope, to which nothing more may be added. Fails rather than
 * overwrite a column. */
HBK_MUST_USE hbk_status hbk_copy_want(hbk_copy *copy, const hbk_source *source, hbk_scope *scope,
                                      hbk_error *error);

/* The part of a batch that is to be written. */
hbk_table hbk_copied_columns(const hbk_copy *copy, const hbk_table *batch);

/* Writes the given rows of `copied`, and `values[i]` beside `rows[i]`. */
HBK_MUST_USE hbk_status hbk_copy_write(const hbk_copy *copy, const hbk_table *copied,
                                       const uint32_t *rows, double *values, size_t count,
                                       hbk_error *error);

#endif
