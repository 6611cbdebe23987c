/* Tables in memory: Arrow's C interfaces, and plain matrices. */
#ifndef HOLDBACK_DATA_H
#define HOLDBACK_DATA_H

#include <holdback/status.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Arrow's specification fixes these three structs and their guards, so that programs which define
 * them independently agree. */
#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE

#define ARROW_FLAG_DICTIONARY_ORDERED 1
#define ARROW_FLAG_NULLABLE 2
#define ARROW_FLAG_MAP_KEYS_SORTED 4

struct ArrowSchema {
    const char *format;
    const char *name;
    const char *metadata;
    int64_t flags;
    int64_t n_children;
    struct ArrowSchema **children;
    struct ArrowSchema *dictionary;
    void (*release)(struct ArrowSchema *);
    void *private_data;
};

struct ArrowArray {
    int64_t length;
    int64_t null_count;
    int64_t offset;
    int64_t n_buffers;
    int64_t n_children;
    const void **buffers;
    struct ArrowArray **children;
    struct ArrowArray *dictionary;
    void (*release)(struct ArrowArray *);
    void *private_data;
};

#endif

#ifndef ARROW_C_STREAM_INTERFACE
#define ARROW_C_STREAM_INTERFACE

struct ArrowArrayStream {
    int (*get_schema)(struct ArrowArrayStream *, struct ArrowSchema *out);
    int (*get_next)(struct ArrowArrayStream *, struct ArrowArray *out);
    const char *(*get_last_error)(struct ArrowArrayStream *);
    void (*release)(struct ArrowArrayStream *);
    void *private_data;
};

#endif

/* Numbers that stay where they are. NaN is missing. */
typedef struct hbk_matrix {
    const void *values;
    bool is_float32; /* else double */
    size_t rows, columns;
    size_t row_stride, column_stride; /* in elements: `columns` and 1 for a C array */
    const char *const *names;         /* NULL names the columns c1, c2, ... */
    const struct hbk_matrix *beside;  /* more columns of the same rows, such as a label; or NULL */
} hbk_matrix;

#endif
