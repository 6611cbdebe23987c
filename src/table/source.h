/* Where rows come from: a file, an Arrow stream, a matrix, or another source.
 *
 * A reader asks for columns by name and says as what type it wants each, so a stream never has to
 * guess a type from its first rows. Only a whole read may leave a type to the data. */
#ifndef HBK_TABLE_SOURCE_H
#define HBK_TABLE_SOURCE_H

#include "table/table.h"

typedef struct hbk_source hbk_source;

/* One column may be wanted more than once, as different types. A category's levels are canonical
 * (trimmed, composed, `12.0` as `12`), and its codes hold from batch to batch. Text is verbatim. */
typedef struct hbk_want {
    const char *name;
    hbk_type type;
    bool floats_allowed;
    bool exact; /* fail rather than round a long integer */

    /* For a category: code against these levels and add none. Other levels become HBK_UNSEEN_CODE,
     * so that memory does not grow with the file. */
    const hbk_dictionary *levels;

    /* For a number: infinity becomes the largest double of its sign, instead of missing. */
    bool saturates;

    /* For a time that meets no date or length of time: plain numbers stay in their own unit. */
    bool only_ordered;
} hbk_want;

enum {
    HBK_UNSEEN_CODE = -2
};

/* `columns[i]` is the source's index of the column that `wants[i]` names. */
typedef struct hbk_selection {
    const hbk_want *wants;
    const size_t *columns;
    size_t count;
} hbk_selection;

typedef struct hbk_source_methods {
    hbk_status (*select)(hbk_source *source, hbk_selection selection, hbk_error *error);
    hbk_status (*next)(hbk_source *source, const hbk_table **batch, hbk_error *error);
    hbk_status (*read_all)(hbk_source *source, hbk_selection selection, hbk_table *table,
                           hbk_error *error);
    void (*close)(hbk_source *source);
} hbk_source_methods;

/* The first member of each kind of source. It is read once: in batches, or whole. */
struct hbk_source {
    const hbk_source_methods *methods;
    const char *origin; /* the file's name, for messages */
    size_t column_count;
    const char *const *names;
    const hbk_type *stored;   /* each column's own type; NULL where all is text, as in a file */
    const hbk_type *declared; /* by `--type`, else HBK_ANY; or NULL */
    hbk_arena arena;          /* freed after `close`, so it may hold the source itself */
};

/* Finds a column by its exact name, or else in another letter case or composition. The error
 * names the file and suggests a column. */
HBK_MUST_USE hbk_status hbk_source_find(const hbk_source *source, const char *name, size_t *column,
                                        hbk_error *error);

/* How to ask for a column that is only to be written out again, so that nothing of it is lost. */
hbk_want hbk_source_verbatim(const hbk_source *source, size_t column);

/* Starts reading batches whose columns are `wants`, in that order. It may be called again between
 * batches; a category that is still wanted keeps its codes. */
HBK_MUST_USE hbk_status hbk_source_select(hbk_source *source, const hbk_want *wants, size_t count,
                                          hbk_error *error);

/* A batch has at least one row and lasts until the next call. NULL at the end. */
HBK_MUST_USE hbk_status hbk_source_next(hbk_source *source, const hbk_table **batch,
                                        hbk_error *error);

/* Reads every row. The table lasts until the source is closed. */
HBK_MUST_USE hbk_status hbk_source_read_all(hbk_source *source, const hbk_want *wants, size_t count,
                                            hbk_table *table, hbk_error *error);

void hbk_source_close(hbk_source *source);

#endif
